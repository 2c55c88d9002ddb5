// Scans that bring no trajectory: their samples lie on lines of a lattice.
#pragma once

#include "src/mri/scan/scan.hpp"

namespace ff::mri {

/// Whether it has no trajectory, and no header that names another kind.
bool is_cartesian(const Scan& scan);

/// Leaves a scan that has a trajectory as it is, and otherwise gives each readout its place on the
/// lattice. Arrays have k = 0 at floor(N / 2). Throws InputError unless the scan is Cartesian.
void complete_trajectory(Scan& scan);

/// The value of a counter, such as the line, at which k = 0 along an axis of `count` points. That
/// is `stated`, unless a converter has left it at 0. Throws InputError where the readouts pass the
/// axis.
Index find_middle(const Scan& scan, Index Readout::* counter, Index stated, Index count);

/// Throws InputError where the `energies` of the samples of a series, from an array, are like those
/// of spokes or spiral arms, whose trajectory the user forgot.
void check_looks_cartesian(const Scan& scan, const std::vector<float>& energies);

}  // namespace ff::mri
