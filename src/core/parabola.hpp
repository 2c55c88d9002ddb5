#pragma once

namespace ff {

/// Where the parabola through three evenly spaced values turns, in steps from the middle one. The
/// arguments say by how much its neighbours are worse than that. 0 where it has no best place.
inline double parabola_vertex(double before, double after) {
  return before + after > 0 ? (before - after) / (2 * (before + after)) : 0;
}

}  // namespace ff
