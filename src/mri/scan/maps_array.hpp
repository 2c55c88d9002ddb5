#pragma once

#include "src/core/arrays/rearranged.hpp"

namespace ff::mri {

/// An array of coil maps: [coil, y, x], [coil, z, y, x], [slice, coil, z, y, x] or [slice, set,
/// coil, z, y, x]. BART has its sets along dimension 4.
class MapsArray {
 public:
  /// An array of three axes is [coil, y, x] if `flat`, and otherwise one coil's volume.
  MapsArray(const Source& array, bool flat);

  [[nodiscard]] const std::string& name() const { return array_->name(); }
  [[nodiscard]] Index slices() const { return section_count(array_->shape(), 4) / stored_sets_; }
  [[nodiscard]] Index sets() const { return sets_; }
  [[nodiscard]] Index coils() const { return of_slice(0)[0]->shape()[0]; }
  [[nodiscard]] Shape image() const;

  /// Passes over the other sets, with a warning.
  void keep_first_set();

  /// [coil, z, y, x] for each set. Maps of one slice serve all.
  [[nodiscard]] std::vector<Source> of_slice(Index number) const;

 private:
  Source array_;
  Index stored_sets_ = 1;
  Index sets_;
};

}  // namespace ff::mri
