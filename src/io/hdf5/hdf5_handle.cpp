#include "src/io/hdf5/hdf5_handle.hpp"

#include <cstdlib>
#include <regex>

namespace ff::io {

void turn_off_hdf5_locks() {
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
}

void quiet_hdf5() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

std::string hdf5_cause() {
  std::string cause = "no reason given";
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  // A failed system call comes with a list of addresses and offsets, of which one part matters.
  std::smatch reason;
  return std::regex_search(cause, reason, std::regex("error message = '([^']*)'")) ? reason.str(1)
                                                                                   : cause;
}

Handle complex_type(const char* real, const char* imaginary) {
  Handle type(H5Tcreate(H5T_COMPOUND, 2 * sizeof(float)));
  H5Tinsert(*type, real, 0, H5T_NATIVE_FLOAT);
  H5Tinsert(*type, imaginary, sizeof(float), H5T_NATIVE_FLOAT);
  return type;
}

Handle dataspace_of(const Shape& shape) {
  const std::vector<hsize_t> lengths(shape.begin(), shape.end());
  return Handle(H5Screate_simple(static_cast<int>(lengths.size()), lengths.data(), nullptr));
}

Shape space_shape(hid_t space) {
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<hsize_t> lengths(std::max(H5Sget_simple_extent_ndims(space), 0));
  H5Sget_simple_extent_dims(space, lengths.data(), nullptr);
  return {lengths.begin(), lengths.end()};
}

Handle select_box(hid_t dataset, const Box& box) {
  return select_box(space_shape(*Handle(H5Dget_space(dataset))), box);
}

Handle select_box(const Shape& shape, const Box& box) {
  Handle space = dataspace_of(shape);
  std::vector<hsize_t> starts;
  std::vector<hsize_t> counts;
  for (const Range& range : box) {
    starts.push_back(range.begin);
    counts.push_back(range.size());
  }
  if (!box.empty()) {
    H5Sselect_hyperslab(*space, H5S_SELECT_SET, starts.data(), nullptr, counts.data(), nullptr);
  }
  return space;
}

}  // namespace ff::io
