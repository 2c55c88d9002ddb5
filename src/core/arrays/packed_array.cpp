#include "src/core/arrays/packed_array.hpp"

#include <cstring>

#include "kernels/core/boxes.hpp"
#include "kernels/core/device.hpp"
#include "src/core/arrays/threads.hpp"

namespace ff {
namespace {

void convert_part(NumberType type, const Unpacked& from, const Box& box, Destination to) {
  const CommonLines lines(overlap_of(from.box, box), from.box, box, task_values);
  const Index together = ceil_div(task_values, lines.length());
  in_parallel(ceil_div(lines.count(), together), [&](Index task) {
    for (Index line = task * together; line < std::min(lines.count(), (task + 1) * together);
         ++line) {
      const auto [stored, wanted] = lines.offsets(line);
      convert_numbers(type, from.bytes.get() + stored * type.bytes, lines.length(), to, wanted);
    }
  });
}

}  // namespace

Unpacked Unpacked::room_for(Box box, int value_bytes) {
  void* const memory = operator new(volume_of(box) * value_bytes);
  return {std::move(box), {static_cast<char*>(memory), [](char* own) { operator delete(own); }}};
}

void Unpacked::copy_part(const Box& part, int value_bytes, char* to) const {
  const CommonLines lines(part, box, part, volume_of(part));
  for (Index line = 0; line < lines.count(); ++line) {
    const auto [own, other] = lines.offsets(line);
    std::memcpy(to + other * value_bytes, bytes.get() + own * value_bytes,
                lines.length() * value_bytes);
  }
}

Box PackedArray::box_of(Index chunk) const {
  Box box(chunk_.size());
  for (std::size_t axis = chunk_.size(); axis-- > 0;) {
    const Index along = ceil_div(shape()[axis], chunk_[axis]);
    box[axis] = Range{0, chunk_[axis]}.shifted(chunk % along * chunk_[axis]);
    chunk /= along;
  }
  return box;
}

std::vector<Index> PackedArray::chunks_in(const Box& box) const {
  std::vector<Index> chunks{0};
  for (std::size_t axis = 0; axis < chunk_.size(); ++axis) {
    const Index along = ceil_div(shape()[axis], chunk_[axis]);
    for (const Index outer : std::exchange(chunks, {})) {
      for (Index i = box[axis].begin / chunk_[axis]; i * chunk_[axis] < box[axis].end; ++i)
        chunks.push_back(outer * along + i);
    }
  }
  return chunks;
}

Index PackedArray::most_workers() const {
  constexpr Index most_bytes_at_once = Index{1} << 28;
  return std::clamp<Index>(most_bytes_at_once / chunk_bytes(), 1, cpu_threads());
}

void PackedArray::read_stored(const Box& box, Destination to) const {
  std::vector<Unpacked> kept;
  std::vector<Index> others;
  for (const Index chunk : chunks_in(box)) {
    const Box part = overlap_of(box_of(chunk), box);
    std::optional<Unpacked> found;
    for (auto keeper = keepers.begin(); !found && keeper != keepers.end(); ++keeper)
      found = (*keeper)->take(*this, chunk, part);
    if (found) {
      kept.push_back(std::move(*found));
    } else {
      others.push_back(chunk);
    }
  }
  // Threads divide the parts where there are enough, and otherwise each part's lines.
  in_parallel(
      std::ssize(kept), [&](Index i) { convert_part(type_, kept[i], box, to); },
      std::ssize(kept) < cpu_threads() ? 1 : cpu_threads());
  in_parallel(
      std::ssize(others), [&](Index i) { convert_part(type_, unpack(others[i]), box, to); },
      most_workers());
}

}  // namespace ff
