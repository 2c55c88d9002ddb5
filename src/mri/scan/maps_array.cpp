#include "src/mri/scan/maps_array.hpp"

#include <fmt/format.h>

namespace ff::mri {

MapsArray::MapsArray(const Source& array, bool flat) : array_(array) {
  const Shape& shape = array->shape();
  if (array->info().from_bart) {
    const auto dimension = [&](std::size_t number) {
      return number < shape.size() ? shape[shape.size() - 1 - number] : 1;
    };
    stored_sets_ = dimension(4);
    if (section_count(shape, 4) != stored_sets_ * dimension(13)) {
      throw InputError(
          fmt::format("{} varies along another dimension than space, coil, map set and slice (0 to "
                      "4, and 13).\nPick one index of it, as with bart slice.",
                      name()));
    }
  } else if (shape.size() == 3 && flat) {
    array_ = with_axes(array, {0, new_axis, 1, 2});
  } else if (shape.size() == 6) {
    stored_sets_ = shape[1];
  }
  sets_ = stored_sets_;
}

void MapsArray::keep_first_set() {
  if (std::exchange(sets_, 1) > 1)
    warn_once(fmt::format("{} has {} sets of maps; only the first is used", name(), stored_sets_));
}

Shape MapsArray::image() const {
  return section_of(array_, 3, 0)->shape();
}

std::vector<Source> MapsArray::of_slice(Index number) const {
  std::vector<Source> sets(sets_);
  for (Index set = 0; set < sets_; ++set)
    sets[set] = section_of(array_, 4, number % slices() * stored_sets_ + set);
  return sets;
}

}  // namespace ff::mri
