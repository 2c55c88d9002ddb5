// How MRI's arrays are described in a result.
#pragma once

#include "src/core/arrays/dataset_writer.hpp"
#include "src/mri/maps.hpp"
#include "src/mri/reconstruct.hpp"

namespace ff::mri {

/// A result's complex main array, and with several sets of maps the one that it is made from.
struct SetDatasets {
  struct One {
    std::string name;
    Shape shape;
    Attributes attributes;
  };

  One main;
  std::optional<One> sets{};  ///< with a second axis for them
};

/// /image and /set_images.
SetDatasets image_datasets(const ScanInput& input, Index sets);

/// /maps and /map_sets.
SetDatasets maps_datasets(const MapsPlan& plan);

/// Where there are sets, writes the main array: the combined images, or the first set of maps.
void write_from_sets(DatasetWriter& file, const SetDatasets& datasets);

/// All that a result holds beside the array that was computed.
void write_result(DatasetWriter& file, const Plan& plan, const SeriesHistory& histories);
void write_result(DatasetWriter& file, const MapsPlan& plan);

/// Gives the settings those maps, or null. If they are a result of `mri maps`, the settings that
/// are not set take its shape, its padding and its delays.
void use_maps(const Source& maps, ScanSettings& settings);

/// The axes, and the voxel's size where it is known.
Attributes image_attributes(const std::string& axes, const ImageGeometry& geometry);

void write_series(DatasetWriter& file, const Scan& scan);

}  // namespace ff::mri
