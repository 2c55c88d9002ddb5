// Arrays whose readouts do not run along their last axis, as [sample, spoke] from MATLAB.
#pragma once

#include "src/mri/scan/scan.hpp"

namespace ff::mri {

/// The axis of the sample_shape that the readouts run along, if that is clearly not the last.
/// Spokes and arms are turned copies of each other, so |k| changes only along them.
std::optional<std::size_t> misplaced_readout_axis(const Scan& scan);

/// Moves that axis of a plain array and its trajectory to the end, and records it in the scan.
void put_readouts_last(Scan& scan);

/// For a table whose rows have that shape.
void move_axis_last(const Shape& rows, std::size_t axis, SampleTable& table);

}  // namespace ff::mri
