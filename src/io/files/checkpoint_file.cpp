#include "src/io/files/checkpoint_file.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "kernels/core/device.hpp"

namespace ff::io {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CheckpointEntry, offset, bytes, checksum)

namespace {

constexpr std::string_view checkpoint_title = "fourfold checkpoint, format 1  \n";

/// The file's last bytes.
struct Footer {
  Index index_offset;
  std::uint64_t index_checksum;
};

/// A complex vector has two words for each of its space's elements.
Space in_words(Space space, const View<float>& part) {
  const auto elements = static_cast<double>(element_count(space.shape));
  const Index words =
      space.holders.allreduce(static_cast<double>(part.size()) - elements) > 0 ? 2 : 1;
  space.whole.push_back(words);
  space.box.push_back({0, words});
  return space;
}

}  // namespace

CheckpointWriter::CheckpointWriter(Communicator ranks, const Path& path)
    : ranks_(std::move(ranks)), end_(std::ssize(checkpoint_title)) {
  if (ranks_.rank() == 0) {
    attempt([&] {
      file_.emplace(path, SharedFile::Mode::create).write(0, checkpoint_title.data(), end_);
    });
  }
  ranks_.barrier();
  if (ranks_.rank() != 0) attempt([&] { file_.emplace(path, SharedFile::Mode::update); });
}

// A rank that fails goes on with the collective calls, so that the job can outlive a full disk.
void CheckpointWriter::attempt(const std::function<void()>& write) {
  try {
    if (failure_.empty()) write();
  } catch (const InputError& error) {
    failure_ = error.what();
  }
}

CheckpointEntry& CheckpointWriter::add(const std::string& name, Index bytes) {
  const auto [entry, is_new] =
      entries_.try_emplace(section + "/" + name, CheckpointEntry{end_, bytes, 0});
  ensure(is_new, "each piece of state needs a name of its own");
  end_ += bytes;
  return entry->second;
}

void CheckpointWriter::array(const std::string& name, const View<float>& part, const Space& space) {
  const Space words = in_words(space, part);
  CheckpointEntry& entry = add(name, 4 * element_count(words.whole));
  if (space.holders.min(ranks_.rank()) > 0) return;  // other ranks hold the same
  synchronize(part.device());
  attempt([&] {
    const BlockFetcher fetcher(part.size(), part.device());
    for_each_word_block(words.whole, words.box, part, [&](Index first, const View<float>& block) {
      const float* const values = fetcher.on_host(block);
      entry.checksum += checksum(first, values, block.bytes());
      file_->write(entry.offset + 4 * first, values, block.bytes());
    });
  });
}

void CheckpointWriter::bytes(const std::string& name, std::string& content) {
  CheckpointEntry& entry =
      add(name, static_cast<Index>(ranks_.broadcast(static_cast<double>(content.size()))));
  if (ranks_.rank() > 0) return;
  entry.checksum = checksum(0, content.data(), entry.bytes);
  attempt([&] { file_->write(entry.offset, content.data(), entry.bytes); });
}

std::optional<std::string> CheckpointWriter::finish() {
  std::vector<std::uint64_t> sums;
  sums.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) sums.push_back(entry.checksum);
  sums = ranks_.allreduce_wrapping(sums);
  auto sum = sums.begin();
  for (auto& [name, entry] : entries_) entry.checksum = *sum++;
  attempt([&] {
    if (ranks_.rank() == 0) {
      const std::string index = nlohmann::json(entries_).dump();
      const Footer footer{end_, checksum(0, index.data(), std::ssize(index))};
      file_->write(end_, index.data(), std::ssize(index));
      file_->write(end_ + std::ssize(index), &footer, sizeof footer);
    }
    file_->sync();
  });
  for (const std::string& failure : ranks_.allgather_text(failure_)) {
    if (!failure.empty()) return failure;
  }
  return std::nullopt;
}

CheckpointReader::CheckpointReader(const Path& path)
    : path_(path), file_(path, SharedFile::Mode::read) {
  constexpr Index longest_index = Index{1} << 24;
  const Index index_end = file_.size() - Index{sizeof(Footer)};
  if (index_end < std::ssize(checkpoint_title)) refuse_damage("it is cut short");
  if (file_.read(0, checkpoint_title.size()) != checkpoint_title)
    refuse_damage("it does not begin as this release's checkpoints do");
  Footer footer{};
  file_.read(index_end, &footer, sizeof footer);
  if (footer.index_offset < std::max<Index>(index_end - longest_index, 0) ||
      footer.index_offset > index_end)
    refuse_damage("its end is missing");
  const std::string index = file_.read(footer.index_offset, index_end - footer.index_offset);
  if (checksum(0, index.data(), std::ssize(index)) != footer.index_checksum)
    refuse_damage("its index fails its checksum");
  try {
    // The library would cast any real number to an integer; without it, its entry is incomplete.
    const auto keep = [](int, auto, const nlohmann::json& value) {
      return !value.is_number_float();
    };
    nlohmann::json::parse(index, keep).get_to(entries_);
  } catch (const nlohmann::json::exception&) {
    refuse_damage("its index cannot be read");
  }
  for (const auto& [name, entry] : entries_) {
    if (std::min(entry.offset, entry.bytes) < 0 || entry.bytes > footer.index_offset - entry.offset)
      refuse_damage(fmt::format("\"{}\" lies outside it", name));
  }
}

void CheckpointReader::refuse_damage(const std::string& finding) const {
  throw InputError(
      fmt::format("the checkpoint {} is damaged: {}.\nPut a sound copy in its place, or drop "
                  "--resume to start afresh.",
                  path_.string(), finding));
}

bool CheckpointReader::has_section(const std::string& name) const {
  const auto next = entries_.lower_bound(name + "/");
  return next != entries_.end() && next->first.starts_with(name + "/");
}

const CheckpointEntry& CheckpointReader::find(const std::string& name) const {
  const auto entry = entries_.find(section + "/" + name);
  if (entry == entries_.end()) refuse_damage(fmt::format("it lacks \"{}/{}\"", section, name));
  return entry->second;
}

void CheckpointReader::verify(const std::string& name, std::uint64_t checksum) const {
  if (checksum != find(name).checksum)
    refuse_damage(fmt::format("\"{}/{}\" fails its checksum", section, name));
}

void CheckpointReader::array(const std::string& name, const View<float>& part, const Space& space) {
  const Space words = in_words(space, part);
  const CheckpointEntry& entry = find(name);
  if (entry.bytes != 4 * element_count(words.whole))
    refuse_damage(fmt::format("\"{}/{}\" has another size than this job's", section, name));
  std::uint64_t sum = 0;
  std::vector<float> values;
  for_each_word_block(words.whole, words.box, part, [&](Index first, const View<float>& block) {
    values.resize(block.size());
    file_.read(entry.offset + 4 * first, values.data(), block.bytes());
    sum += checksum(first, values.data(), block.bytes());
    copy(view_of(values), block);
  });
  verify(name, space.holders.allreduce_wrapping({sum})[0]);
}

void CheckpointReader::bytes(const std::string& name, std::string& content) {
  content = file_.read(find(name).offset, find(name).bytes);
  verify(name, checksum(0, content.data(), std::ssize(content)));
}

}  // namespace ff::io
