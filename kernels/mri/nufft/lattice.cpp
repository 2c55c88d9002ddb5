#include "kernels/mri/nufft/lattice.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/core/sort.hpp"

namespace ff::nufft {
namespace {

class LatticeGridding final : public Gridding {
 public:
  LatticeGridding(const Grid& grid, const View<const KPoint>& trajectory)
      : cell_count_(grid.cells().count()),
        cells_({trajectory.size()}, trajectory.device()),
        samples_({trajectory.size()}, trajectory.device()) {
    const auto side = [&](std::size_t axis) { return static_cast<int>(grid.image()[axis]); };
    for_each(cells_.device(), cells_.size(),
             loops::FindCell{
                 trajectory.data(), {side(0), side(1), side(2)}, cells_.data(), samples_.data()});
    sort_by_key(cells_, samples_,
                static_cast<int>(std::bit_width(static_cast<std::uint64_t>(cell_count_))));
  }

  void interpolate(const View<const Complex>& grid, const View<const float>& weights,
                   const View<Complex>& samples) const override {
    for_each(grid.device(), cells_.size(),
             loops::ReadCell{sorted(samples.extent(0)), cx(grid), weights.data(), cx(samples)});
  }

  void spread(const View<const Complex>& samples, const View<const float>& weights,
              const View<Complex>& grid) const override {
    const loops::SortedSamples order = sorted(samples.extent(0));
    zero_bytes(grid.data(), grid.device(),
               cell_count_ * order.cell_values * Index{sizeof(Complex)});
    for_each(grid.device(), cells_.size(),
             loops::WriteCell{order, cx(samples), weights.data(), cx(grid)});
  }

 private:
  [[nodiscard]] loops::SortedSamples sorted(Index coils) const {
    return {cells_.data(), samples_.data(), cells_.size(), coils,
            padded_coil_batch(cells_.device(), coils)};
  }

  Index cell_count_;
  Array<std::uint64_t> cells_;
  Array<std::uint32_t> samples_;
};

}  // namespace

std::unique_ptr<Gridding> plan_lattice(const Grid& grid, const View<const KPoint>& trajectory) {
  return std::make_unique<LatticeGridding>(grid, trajectory);
}

}  // namespace ff::nufft
