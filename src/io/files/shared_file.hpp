// Files of 32-bit words that many ranks and threads write at once, and their checksums.
#pragma once

#include <optional>

#include "kernels/core/background_copy.hpp"
#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// The sum over the data's words w of (w + 1) ((2 i + 3) mod 2^32), modulo 2^64, where i is the
/// word's index, counted from `first`. So the checksums of parts add up, in any order. An
/// incomplete last word is padded with zeros.
std::uint64_t checksum(Index first, const void* data, Index bytes);

/// Failures throw InputError. Offsets count bytes.
class SharedFile {
 public:
  enum class Mode : std::uint8_t { read, update, create };

  SharedFile(Path path, Mode mode);
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile();

  [[nodiscard]] Index size() const;
  void resize(Index bytes) const;

  /// Takes room on the disk for those bytes, and leaves what they hold.
  void reserve(Index offset, Index bytes) const;

  /// The same where the file system can do that without writing, which is safe beside other
  /// writers.
  void reserve_at_once(Index offset, Index bytes) const;

  void write(Index offset, const void* data, Index bytes) const;
  void read(Index offset, void* data, Index bytes) const;
  [[nodiscard]] std::string read(Index offset, Index bytes) const;

  /// The checksum of `bytes` from the offset on, whose first word has the index `first`.
  [[nodiscard]] std::uint64_t checksum_of(Index offset, Index bytes, Index first = 0) const;

  /// Returns once all that was written is on the disk.
  void sync() const;

  /// Network file systems may report a failed write only here.
  void close();

 private:
  Path path_;
  int descriptor_;
};

/// Arrays go to and from such a file in blocks of up to this many words.
constexpr Index block_words = Index{1} << 22;

/// Calls visit(the number of its first word in the whole, block of `part`) for contiguous blocks.
template <class T, class Visit>
void for_each_word_block(const Shape& whole, const Box& box, const View<T>& part, Visit visit) {
  ensure(element_count(shape_of(box)) == part.size(), "a part must have its box's size");
  for_each_run(whole, box, [&](const Box& run, Index in_whole, Index in_part) {
    for (const Range block : split_range({0, element_count(shape_of(run))}, block_words))
      visit(in_whole + block.begin, part.flat().part(block.shifted(in_part)));
  });
}

/// Brings blocks from any device to the host, for one thread. Their kernels must have finished.
class BlockFetcher {
 public:
  BlockFetcher(Index most_words, Device device);

  /// Valid until the next call.
  [[nodiscard]] const float* on_host(const View<const float>& block) const;

 private:
  std::optional<HostBuffer> buffer_;
};

}  // namespace ff::io
