// Arrays that a file stores in chunks, which can only be unpacked whole.
#pragma once

#include <optional>

#include "src/core/arrays/number_type.hpp"

namespace ff {

/// A box's values, row-major and of their array's stored type.
struct Unpacked {
  Box box;
  std::shared_ptr<char> bytes;  ///< not set where the values do not matter

  /// With values that are not yet set.
  static Unpacked room_for(Box box, int value_bytes);

  /// Copies a part of the box to `to`, which has room for just that part.
  void copy_part(const Box& part, int value_bytes, char* to) const;
};

/// Keeps parts of chunks for the reads that it knows of.
class ChunkKeeper {
 public:
  virtual ~ChunkKeeper() = default;

  /// Values that enclose that part of that chunk, or none where the read was not expected.
  virtual std::optional<Unpacked> take(const PackedArray& array, Index chunk, const Box& part) = 0;
};

/// A read that no keeper expects unpacks every chunk that it touches, and keeps nothing. Chunks are
/// numbered row-major.
class PackedArray : public ArraySource {
 public:
  [[nodiscard]] NumberType type() const { return type_; }
  [[nodiscard]] Index chunk_bytes() const { return element_count(chunk_) * type_.bytes; }

  /// It may reach beyond the array.
  [[nodiscard]] Box box_of(Index chunk) const;
  [[nodiscard]] std::vector<Index> chunks_in(const Box& box) const;

  /// Values that enclose the array's part of that chunk. Threads may call it at once, on behalf of
  /// one that holds the library_lock.
  [[nodiscard]] virtual Unpacked unpack(Index chunk) const = 0;

  /// How many threads should do so.
  [[nodiscard]] virtual Index most_workers() const;

  void locate(const Box& box, const Located& visit) const override { visit(*this, box); }

  /// They are asked in this order. Change them under the library_lock.
  mutable std::vector<ChunkKeeper*> keepers;

 protected:
  void read_stored(const Box& box, Destination to) const override;

  Shape chunk_;
  NumberType type_;
};

}  // namespace ff
