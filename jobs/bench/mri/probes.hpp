// White input for MRI's benchmarks, and their answers at sampled outputs.
#pragma once

#include "comm/communicator.hpp"
#include "jobs/bench/mri/direct_sum.hpp"

namespace ff::jobs {

/// exp(2 pi i U), with U from the SplitMix64 generator, as the peers were given it.
Complex white_at(std::uint64_t stream, Index number);

/// Those from value `first` on.
Array<Complex> white(const Shape& shape, std::uint64_t stream, Device device, Index first = 0);

std::vector<Index> probes_among(Index count);

/// The values at the probes of each run of `length`.
nufft::ExactValues probed(const View<const Complex>& result, Index length);

/// That of an image which should be the adjoint of all ranks' samples. Collective.
double adjoint_error(const Communicator& ranks, const View<const Complex>& image,
                     const View<const nufft::KPoint>& trajectory, const View<const Complex>& maps,
                     const View<const Complex>& samples);

/// The largest of the ranks' errors. Collective.
double worst_error(const Communicator& ranks, double own);

}  // namespace ff::jobs
