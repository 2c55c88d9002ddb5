// A scan's views in coarse bins, for the searches that go from coarse pixels to fine. Ranks divide
// the views.
#pragma once

#include "src/core/run.hpp"
#include "src/tomo/prepare/scan_input.hpp"

namespace ff::tomo {

/// The largest power of two that leaves that many columns, or else 1.
Index bin_leaving(const Geometry& geometry, Index columns);

/// Throws InputError unless it is a power of two that leaves 8 columns.
void check_bin(std::string_view option, Index bin, const Geometry& geometry);

/// The window that bins columns by `bin`, and rows as far as 8 or more remain.
Window binned_by(const Geometry& geometry, Index bin);

Range views_of(const Geometry& geometry, int ranks, int rank);

/// This rank's views in that bin, in a unit near their magnitude. Collective.
Array<float> load_views(const Run& run, const ScanInput& input, const Geometry& geometry,
                        Index bin);

/// The device memory that loading takes beside its result.
Index loading_bytes(const ScanInput& input, const Geometry& geometry, Index bin, int ranks,
                    int rank);

/// From one window's bins to those of another; nothing where they are the same.
Array<float> coarser_views(const View<const float>& views, const Window& from, const Window& to);

}  // namespace ff::tomo
