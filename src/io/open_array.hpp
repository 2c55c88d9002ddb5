// Opening an array by the name that a user gives it.
#pragma once

#include <optional>

#include "src/io/raw/named_array.hpp"

namespace ff::io {

/// An array's name: "file.h5:/group/dataset", or a file alone. BART's "name", "name.cfl" and
/// "name.hdr" all mean name.cfl, or name.hdr if only that exists.
struct ArrayName {
  explicit ArrayName(const std::string& name);

  Path file;
  std::string dataset;  ///< empty, or from its leading slash
};

/// Opens an array. Except for BART's files and old MRC, the content tells the format: HDF5, .npy,
/// .npz, a MAT-file, TIFF, MRC, PFM or a text table. A file of named arrays needs no name if it has
/// one of the `usual` ones, or only one. A folder or a pattern stands for its TIFF files.
Source open_array(const std::string& name, const std::vector<std::string>& usual = {});

/// Whether the file begins as .npy, .npz, a MAT-file of level 5, TIFF or MRC does, or is packed
/// whole. Readers with formats of their own leave those to open_array.
bool is_array_file(const Path& path);

/// The arrays of an .npz file or a MAT-file of level 5; none for any other file.
std::vector<NamedArray> named_arrays(const Path& path);

/// The file and the dataset of an array in HDF5.
std::optional<ArrayName> hdf5_name_of(const ArraySource& array);

}  // namespace ff::io
