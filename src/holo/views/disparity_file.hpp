// A user's disparities: one map [y, x] for the middle view, or one for each view [v, u, y, x]. They
// are in stored pixels per stored step, and positive when near.
#pragma once

#include "kernels/solve/vector_ops.hpp"
#include "src/holo/views/light_field.hpp"
#include "src/holo/views/picture.hpp"

namespace ff::holo {

/// From the 2nd to the 98th percentile; nothing without values.
std::optional<Bounds> range_of_disparities(const std::vector<float>& disparities);

class DisparityFile {
 public:
  /// Reads the middle map. Throws InputError unless the shape suits the views.
  DisparityFile(Source maps, const LightField& views);

  [[nodiscard]] bool has_each_view() const { return maps_->shape().size() == 4; }

  /// Values that are not finite are filled in from their neighbours.
  [[nodiscard]] const Picture& middle() const { return middle_; }
  [[nodiscard]] Picture of_view(Index stored_number) const;

  [[nodiscard]] std::optional<Bounds> range() const { return range_of_disparities(middle_.values); }

  /// `found` is the views' own map, with NaN where they do not tell, and `unit` the disparity that
  /// moved it by a pixel. Returns whether this one is its negative or is the same, if either.
  [[nodiscard]] std::optional<bool> is_opposite(const Picture& found, double unit) const;

  /// Throws InputError if this holds distances, and warns if it is otherwise unlike `found`, which
  /// may be empty.
  void check(const Log& log, const Picture& found, double unit) const;

 private:
  Source maps_;
  Shape grid_;
  Picture middle_;
};

}  // namespace ff::holo
