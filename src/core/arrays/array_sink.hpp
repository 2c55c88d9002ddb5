// The result of a reconstruction: an array in a file or in the caller's memory, written in boxes.
#pragma once

#include <memory>

#include "kernels/core/array.hpp"

namespace ff {

/// An *item* is one index along the first axis, such as a slice. All calls are collective, and
/// whenever the checkpointer is polled, every item must be either wholly added or untouched.
class ArraySink {
 public:
  virtual ~ArraySink() = default;

  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// Floats in a value: 1 if the array is real, and 2 if it is complex.
  [[nodiscard]] int parts() const { return parts_; }

  /// Starts to store this rank's box, which may be empty. The values may be on either device, and
  /// must be left alone until the next `add` or `wait`.
  virtual void add(const Box& box, const View<const float>& values) = 0;

  virtual void wait() {}

  /// Call it once the next work is queued on a GPU. A sink that cannot write in the background
  /// writes now.
  virtual void catch_up() {}

  /// Returns an object whose destructor ends all use of the added arrays, should an error come
  /// before the last `wait`. Declare it after those arrays.
  [[nodiscard]] virtual std::shared_ptr<void> guard() { return nullptr; }

  /// Whether an earlier run has stored these items.
  [[nodiscard]] virtual bool finished(Range items) const { return items.empty(); }
  [[nodiscard]] virtual Index first_unfinished() const { return 0; }

  /// Throws InputError unless the sink has that shape and that many floats in a value.
  void require(const Shape& shape, int parts) const;

  /// For an array that every rank holds: rank 0 adds it, and waits.
  void add_whole(const View<const float>& values, int rank);

 protected:
  ArraySink(Shape shape, int parts) : shape_(std::move(shape)), parts_(parts) {}

 private:
  Shape shape_;
  int parts_;
};

}  // namespace ff
