#include "src/core/arrays/chunk_store.hpp"

#include <cstring>

#include "kernels/core/boxes.hpp"
#include "src/core/arrays/threads.hpp"

namespace ff {
namespace {

/// Extends a box by one that goes on from it along one axis.
bool extend(Box& box, const Box& next) {
  const auto [own, other] = std::ranges::mismatch(box, next);
  if (own == box.end() || own->end != other->begin || !std::equal(own + 1, box.end(), other + 1))
    return false;
  own->end = other->end;
  return true;
}

ChunkStore::Part* part_around(ChunkStore::Chunk& chunk, const Box& box) {
  const auto found = std::ranges::find_if(
      chunk.parts, [&](const ChunkStore::Part& part) { return encloses(part.values.box, box); });
  return found == chunk.parts.end() ? nullptr : &*found;
}

}  // namespace

Index Cover::cost(const PackedRead& read) const {
  const auto known = boxes.find(read.array->name());
  const bool covered =
      known != boxes.end() &&
      std::ranges::any_of(known->second, [&](const Box& box) { return encloses(box, read.box); });
  return covered ? 0 : volume_of(read.box) * read.array->type().bytes;
}

void Cover::add(const PackedRead& read) {
  const Index more = cost(read);
  if (more == 0) return;
  bytes += more;
  std::vector<Box>& own = boxes[read.array->name()];
  if (own.empty() || !extend(own.back(), read.box)) own.push_back(read.box);
}

std::vector<Box> Cover::parts_of(const PackedArray& array, Index chunk) const {
  std::vector<Box> parts;
  const auto known = boxes.find(array.name());
  if (known == boxes.end()) return parts;
  const Box whole = array.box_of(chunk);
  for (const Box& box : known->second) {
    if (!overlap(box, whole)) continue;
    Box part = overlap_of(box, whole);
    if (std::ranges::none_of(parts, [&](const Box& other) { return encloses(other, part); }))
      parts.push_back(std::move(part));
  }
  return parts;
}

ChunkStore::ChunkStore(std::span<const PackedRead> reads, bool rehearsal) : rehearsal_(rehearsal) {
  for (const PackedRead& read : reads) cover_.add(read);
  for (const auto& [array, box] : reads) {
    auto& places = places_[array->name()];
    for (const Index number : array->chunks_in(box)) {
      const auto [place, is_new] = places.try_emplace(number, chunks_.size());
      if (is_new) {
        chunks_.push_back({array, number, {}});
        for (Box& part : cover_.parts_of(*array, number))
          chunks_.back().parts.push_back({{std::move(part), nullptr}});
      }
      const Box wanted = overlap_of(array->box_of(number), box);
      part_around(chunks_[place->second], wanted)->unread += volume_of(wanted);
    }
  }
}

ChunkStore::Chunk* ChunkStore::find(const std::string& array, Index chunk) {
  const auto places = places_.find(array);
  if (places == places_.end()) return nullptr;
  const auto place = places->second.find(chunk);
  return place == places->second.end() ? nullptr : &chunks_[place->second];
}

Index ChunkStore::usual_batch(const PackedArray& array) {
  constexpr Index least_bytes = Index{1} << 20;  // for each thread
  return array.most_workers() * ceil_div(least_bytes, array.chunk_bytes());
}

std::optional<Unpacked> ChunkStore::take(const PackedArray& array, Index chunk, const Box& part) {
  Chunk* const found = find(array.name(), chunk);
  Part* const kept = found != nullptr ? part_around(*found, part) : nullptr;
  if (kept == nullptr || kept->unread <= 0) return std::nullopt;
  if (!found->unpacked) {
    std::vector<Chunk*> batch;
    Index room = usual_batch(array) * array.chunk_bytes();
    for (Chunk& next : std::span(chunks_).subspan(found - chunks_.data())) {
      if (next.unpacked) continue;
      room -= next.array->chunk_bytes();
      if (room < 0) break;
      batch.push_back(&next);
    }
    unpack(batch);
  }
  kept->unread -= volume_of(part);
  if (kept->unread > 0) return kept->values;
  held_ -= volume_of(kept->values.box) * array.type().bytes;
  return Unpacked{kept->values.box, std::move(kept->values.bytes)};
}

void ChunkStore::count_as_held(Chunk& chunk) {
  chunk.unpacked = true;
  for (const Part& part : chunk.parts)
    held_ += volume_of(part.values.box) * chunk.array->type().bytes;
  peak_ = std::max(peak_, held_);
}

std::vector<Unpacked> ChunkStore::unpack(const std::vector<Chunk*>& chunks, bool whole) {
  Index workers = std::ssize(chunks);
  Index largest = 0;
  for (Chunk* const chunk : chunks) {
    count_as_held(*chunk);
    workers = std::min(workers, chunk->array->most_workers());
    largest = std::max(largest, chunk->array->chunk_bytes());
  }
  constexpr Index working_copies = 3;  // packed, shuffled and plain
  peak_ = std::max(peak_, held_ + working_copies * workers * largest);
  std::vector<Unpacked> wholes(whole ? chunks.size() : 0);
  if (rehearsal_) return wholes;
  const auto work = [&](Index i) {
    const PackedArray& array = *chunks[i]->array;
    const Unpacked values = array.unpack(chunks[i]->number);
    for (Part& part : chunks[i]->parts) {
      if (part.values.box == values.box) {
        part.values = values;
        continue;
      }
      part.values = Unpacked::room_for(part.values.box, array.type().bytes);
      values.copy_part(part.values.box, array.type().bytes, part.values.bytes.get());
    }
    if (whole) wholes[i] = values;
  };
  try {
    in_parallel(std::ssize(chunks), work, workers);
  } catch (...) {
    for (Chunk* const chunk : chunks) chunk->unpacked = false;  // other threads may still read
    throw;
  }
  return wholes;
}

const char* ChunkStore::fill(Chunk& chunk, const char* values) {
  count_as_held(chunk);
  if (rehearsal_) return values;
  const int value_bytes = chunk.array->type().bytes;
  for (Part& part : chunk.parts) {
    part.values = Unpacked::room_for(part.values.box, value_bytes);
    const Index bytes = volume_of(part.values.box) * value_bytes;
    std::memcpy(part.values.bytes.get(), values, bytes);
    values += bytes;
  }
  return values;
}

}  // namespace ff
