// How tomography's arrays are described in a result.
#pragma once

#include "src/core/arrays/dataset_writer.hpp"
#include "src/tomo/trial_centers.hpp"

namespace ff::tomo {

Attributes volume_attributes(const Scan& scan, const Geometry& geometry, const std::string& units);

/// Writes /vectors and, for a scan given by angles, /angles as they are used, and what write_axis
/// does.
void write_geometry(DatasetWriter& file, const ScanGeometry& geometry,
                    const std::vector<double>& degrees, const GeometrySettings& settings);

/// Writes /center, /roll and /direction, for a detector of that many columns.
void write_axis(DatasetWriter& file, const GeometrySettings& settings, Index columns);

void write_fields(DatasetWriter& file, const KeyFields& fields);

/// Also takes the beam's shape from their attributes, where no setting gives it.
void use_vectors(const Source& vectors, GeometrySettings& settings);

/// Warns where a volume's attributes give other voxels than the geometry gives it.
void check_voxels(const Log& log, const ArraySource& volume, const Geometry& geometry);

/// Those of /volume, or of /trials.
Attributes volume_attributes(const Plan& plan);
Attributes volume_attributes(const TrialPlan& plan);

/// All that a result holds beside those.
void write_result(DatasetWriter& file, const Plan& plan, const Result& result);
void write_result(DatasetWriter& file, const TrialPlan& plan);

/// All that `tomo align` finds.
void write_result(DatasetWriter& file, const AlignPlan& plan, const Alignment& alignment);

}  // namespace ff::tomo
