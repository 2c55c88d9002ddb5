// Shifts of a scan's views, on the host: what the sample's own place explains of them, and a first
// guess.
#pragma once

#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {

/// [view, 2]: how far each picture has moved, in rows and in columns.
using ViewShifts = std::vector<double>;

/// Removes the part that a translation of the sample would cause, which no data can tell. It is
/// fitted together with a constant shift in columns, the axis' offset, which stays with
/// `keep_center`. Returns that constant.
double remove_translation(const Geometry& geometry, bool keep_center, ViewShifts& shifts);

/// 1, falling to 0 as a cosine over that share of the length, half of it at each end.
std::vector<float> tukey_window(Index length, double share);

/// Each view's jump from the one before it in `order`, where the magnitudes of their gradients
/// correlate best. The frames [view, row, column] are on the host, and should be small.
ViewShifts jumps_between_neighbours(const View<const float>& frames,
                                    const std::vector<Index>& order, bool along_rows);

/// The views with next to none of the others' contrast, such as dropped frames.
std::vector<Index> blank_views(const View<const float>& frames);

/// Whether the views differ from row to row by more than noise, as those of a rod do not.
bool varies_along_axis(const View<const float>& frames);

ViewShifts scaled_shifts(ViewShifts shifts, double by_row, double by_column);

/// Of their lengths.
double rms_of(const ViewShifts& shifts);

}  // namespace ff::tomo
