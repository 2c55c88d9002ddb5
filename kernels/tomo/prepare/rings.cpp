#include "kernels/tomo/prepare/rings.hpp"

#include <bit>

#include "kernels/core/elementwise.hpp"
#include "kernels/core/sort.hpp"
#include "kernels/tomo/prepare/line_integrals.hpp"

namespace ff::tomo {
namespace {

Index rows_per_sort(const Shape& projections) {
  constexpr Index usual_values = Index{1} << 23;
  return std::min(projections[1], ceil_div(usual_values, projections[0] * projections[2]));
}

loops::Sinograms from_row(Index row, const View<float>& projections) {
  const Index columns = projections.extent(2);
  return {projections.data() + row * columns, projections.extent(0),
          projections.extent(1) * columns, columns};
}

Index bridge_dead_columns(const View<float>& projections) {
  const Device device = projections.device();
  const loops::Sinograms all = from_row(0, projections);
  const Array<float> changes({all.view_stride}, device);
  for_each(device, changes.size(), loops::SumChanges{all, changes.data()});
  const auto dead =
      static_cast<Index>(sum_over(device, changes.size(), loops::MarkDead{all, changes.data()}));
  if (dead > 0) bridge_non_finite(0, projections);
  return dead;
}

}  // namespace

Index remove_rings(int window, const View<float>& projections) {
  ensure(window % 2 == 1 && window <= widest_ring_window, "a ring window is odd, and not too wide");
  if (projections.size() == 0) return 0;
  const Index dead = bridge_dead_columns(projections);
  const Device device = projections.device();
  const Index batch = rows_per_sort(projections.shape());
  const Array<std::uint64_t> keys({batch * projections.extent(2), projections.extent(0)}, device);
  const Array<std::uint32_t> views(keys.shape(), device);
  for (const Range rows : split_range({0, projections.extent(1)}, batch)) {
    const loops::Sinograms data = from_row(rows.begin, projections);
    const Range pixels{0, rows.size() * data.columns};
    const Index count = pixels.end * data.views;
    for_each(device, count, loops::MakeKey{data, keys.data(), views.data()});
    sort_by_key(keys.part(pixels), views.part(pixels),
                32 + static_cast<int>(std::bit_width(static_cast<std::uint64_t>(pixels.end - 1))));
    for_each(device, count, loops::StoreMedian{data, window, keys.data(), views.data()});
  }
  return dead;
}

Index ring_removal_bytes(const Shape& projections) {
  constexpr Index copies = 3;  // the sort makes two
  return copies * Index{sizeof(std::uint64_t) + sizeof(std::uint32_t)} * projections[0] *
         rows_per_sort(projections) * projections[2];
}

}  // namespace ff::tomo
