// Arrays that a file stores in compressed chunks, each of which can only be unpacked whole.
#pragma once

#include <optional>

#include "src/core/arrays/number_type.hpp"

namespace ff {

/// A box's values, row-major and of their array's stored type.
struct Unpacked {
  Box box;
  std::shared_ptr<char> bytes;  ///< not set where the values do not matter

  /// Allocates room for a box, and leaves its values uninitialised.
  static Unpacked room_for(Box box, int value_bytes);

  /// Copies a part of the box to `to`, which has room for just that part.
  void copy_part(const Box& part, int value_bytes, char* to) const;
};

/// A cache of unpacked chunks for reads that it knows of in advance. ReadPlan implements it.
class ChunkKeeper {
 public:
  virtual ~ChunkKeeper() = default;

  /// Returns a box of values that contains `part` of that chunk, or nothing for an unexpected read.
  virtual std::optional<Unpacked> take(const PackedArray& array, Index chunk, const Box& part) = 0;
};

/// A read that no keeper expects unpacks every chunk that it touches, and keeps nothing. Chunks are
/// numbered row-major.
class PackedArray : public ArraySource {
 public:
  [[nodiscard]] NumberType type() const { return type_; }
  [[nodiscard]] Index chunk_bytes() const { return element_count(chunk_) * type_.bytes; }

  /// A chunk's box, which may reach beyond the array.
  [[nodiscard]] Box box_of(Index chunk) const;
  [[nodiscard]] std::vector<Index> chunks_in(const Box& box) const;

  /// Returns a box of values that contains all of the chunk that lies inside the array. Several
  /// threads may call it at once, on behalf of one that holds the library_lock.
  [[nodiscard]] virtual Unpacked unpack(Index chunk) const = 0;

  /// The most threads that should unpack at once.
  [[nodiscard]] virtual Index most_workers() const;

  void locate(const Box& box, const Located& visit) const override { visit(*this, box); }

  /// The caches that a read asks, in this order. Change the list under the library_lock.
  mutable std::vector<ChunkKeeper*> keepers;

 protected:
  void read_stored(const Box& box, Destination to) const override;

  Shape chunk_;
  NumberType type_;
};

}  // namespace ff
