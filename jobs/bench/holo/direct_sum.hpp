// A few pixels of a hologram in float64 on the CPU, for benchmarks to check their answers by.
#pragma once

#include "kernels/holo/hogels.hpp"
#include "kernels/holo/transfer.hpp"

namespace ff::holo {

using Exact = std::complex<double>;

struct DirectHologram {
  Rays rays;  ///< in host memory
  HogelMatrix down;
  HogelMatrix across;
  Transfer transfer;  ///< without windows
  Shape padded;       ///< with even sides
};

/// The field at these flat indices, each as a sum of the ray plane times the impulse response.
std::vector<Exact> direct_pixels(const DirectHologram& hologram, const std::vector<Index>& pixels);

/// The same for a ray plane [y, x] that is given.
std::vector<Exact> direct_pixels(const std::vector<Complex>& field, const Shape& shape,
                                 const Transfer& transfer, const Shape& padded,
                                 const std::vector<Index>& pixels);

}  // namespace ff::holo
