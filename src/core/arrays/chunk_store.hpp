// A cache for the parts of compressed chunks that planned reads will need. It holds each part from
// its unpacking until its last read.
#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "src/core/arrays/packed_array.hpp"

namespace ff {

/// A read of a packed array.
struct PackedRead {
  const PackedArray* array;
  Box box;
};

/// A short list of boxes for each array, by name, such that every added read lies within one box.
struct Cover {
  /// The bytes that the read would add.
  [[nodiscard]] Index cost(const PackedRead& read) const;
  void add(const PackedRead& read);

  /// The parts of a chunk that the boxes cover.
  [[nodiscard]] std::vector<Box> parts_of(const PackedArray& array, Index chunk) const;

  std::map<std::string, std::vector<Box>> boxes;
  Index bytes = 0;
};

class ChunkStore {
 public:
  struct Part {
    Unpacked values;
    Index unread = 0;  ///< values still to be read, counted once for each read
  };

  struct Chunk {
    const PackedArray* array;
    Index number;
    std::vector<Part> parts;
    bool unpacked = false;
  };

  /// The reads are in the order in which they will come. A rehearsal only counts the bytes.
  ChunkStore(std::span<const PackedRead> reads, bool rehearsal);

  /// As ChunkKeeper::take. If the chunk must be unpacked, spare threads unpack the next ones too.
  std::optional<Unpacked> take(const PackedArray& array, Index chunk, const Box& part);

  /// Fills the parts of those chunks on all threads, and returns the chunks whole if asked to.
  std::vector<Unpacked> unpack(const std::vector<Chunk*>& chunks, bool whole = false);

  /// Fills a chunk's parts from a buffer that holds them end to end. Returns the end of their
  /// values.
  const char* fill(Chunk& chunk, const char* values);

  /// How many of that array's chunks are best unpacked together.
  static Index usual_batch(const PackedArray& array);

  /// Null where no read needs it.
  [[nodiscard]] Chunk* find(const std::string& array, Index chunk);

  [[nodiscard]] std::vector<Chunk>& chunks() { return chunks_; }
  [[nodiscard]] const Cover& cover() const { return cover_; }
  [[nodiscard]] bool is_rehearsal() const { return rehearsal_; }

  /// The most host memory that it has taken, with that of the threads which unpack.
  [[nodiscard]] Index peak_bytes() const { return peak_; }

 private:
  void count_as_held(Chunk& chunk);

  Cover cover_;
  std::vector<Chunk> chunks_;  ///< in the order of their first use
  std::map<std::string, std::unordered_map<Index, std::size_t>> places_;
  bool rehearsal_;
  Index held_ = 0;
  Index peak_ = 0;
};

}  // namespace ff
