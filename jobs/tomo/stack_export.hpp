// What --export does with a .tif or an .mrc name.
#pragma once

#include "jobs/output/outputs.hpp"
#include "src/io/tiff/tiff_writer.hpp"

namespace ff::jobs {

struct StackExport {
  std::optional<int> bits;
  std::vector<double> range;

  void declare(Options& options);

  /// The array, with TIFF and MRC among its formats. Throws InputError where these options have no
  /// effect.
  [[nodiscard]] MainArray main_array(const Log& log, const OutputSettings& output,
                                     std::string dataset, Shape shape,
                                     Attributes attributes = {}) const;
};

/// From the attributes of a result's array. Its voxel_size allows for bins and magnification.
io::VoxelScale voxel_scale_of(const ArraySource& volume);

}  // namespace ff::jobs
