#include "kernels/mri/nufft/footprints.hpp"

#include <bit>

#include "kernels/core/elementwise.hpp"
#include "kernels/core/sort.hpp"
#include "kernels/mri/nufft/gridding.hpp"

namespace ff::nufft {

SortedFootprints sort_footprints(const Grid& grid, const View<const KPoint>& trajectory, int bin) {
  const Device device = trajectory.device();
  const Index count = trajectory.size();
  ensure(count <= most_samples, "samples are numbered in 32 bits");
  const Grouping grouping{grid.cells(), bin};
  const loops::Locate locate{trajectory.data(), grid.cells(), grid.width()};
  const Array<std::uint64_t> keys({count}, device);
  const Array<std::uint32_t> samples({count}, device);
  for_each(device, count, loops::MakeKey{locate, grouping, keys.data(), samples.data()});
  const auto group_bits =
      static_cast<int>(std::bit_width(static_cast<std::uint64_t>(grouping.groups())));
  sort_by_key(keys, samples, group_bits + grouping.inner_bits());

  Array<Footprint> footprints({count}, device);
  for_each(device, count, loops::MakeFootprint{locate, samples.data(), footprints.data()});
  const Array<int> starts({grouping.groups() + 1}, device);
  for_each(
      device, starts.size(),
      loops::FindGroup{keys.data(), static_cast<int>(count), grouping.inner_bits(), starts.data()});
  return {std::move(footprints), download(starts)};
}

}  // namespace ff::nufft
