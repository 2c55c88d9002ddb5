#include "kernels/emc/compress.hpp"

#include "kernels/core/device.hpp"
#include "kernels/core/elementwise.hpp"
#include "kernels/core/rows.hpp"

namespace ff::emc {

std::vector<int> shell_order_of(const std::vector<Pixel>& pixels) {
  constexpr float thickness = 2;
  const auto shell_of = [&](int number) {
    const auto [x, y, z] = pixels[number].position;
    return std::floor(std::hypot(x, y, z) / thickness);
  };
  std::vector<int> order(pixels.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int number) { return std::pair(shell_of(number), number); });
  return order;
}

Index Merger::spares_for(Device device, ModelGrid grid, Index modes) {
  const Index most = (Index{1} << 28) / (modes * grid.voxels());  // 2 GB
  if (device == Device::cpu) return std::clamp<Index>(most, 1, cpu_threads()) - 1;
  constexpr int corners = loops::FoldCorners::corners;
  return most >= corners && grid.depth > 1 && !grid.nearest ? corners : 0;
}

Merger::Merger(Device device, ModelGrid grid, Index modes, Index spares)
    : grid_(grid),
      sums_({modes * grid.voxels()}, device),
      spares_({spares, sums_.size()}, device) {}

void Merger::clear() const {
  zero_bytes(sums_.data(), sums_.device(), sums_.bytes());
  zero_bytes(spares_.data(), spares_.device(), spares_.bytes());
}

void Merger::add(const Compression& c) const {
  const Device device = sums_.device();
  const Index hypotheses = c.hypotheses.size();
  const auto into = [&](const View<Merged>& target) {
    return loops::Compress{grid_,
                           c.pooling,
                           c.pixels.data(),
                           static_cast<int>(c.pixels.size()),
                           c.hypotheses.data(),
                           c.symmetry.data(),
                           static_cast<int>(c.symmetry.size()),
                           c.sums.data(),
                           c.sums.extent(1),
                           c.evidence.data(),
                           c.gains,
                           c.share,
                           target.data()};
  };
  dispatch(device, [&]<class Backend>(Backend backend) {
    if constexpr (std::is_same_v<Backend, Cpu>) {
      const Index copies = spares_.extent(0) + 1;
      for_each(backend, copies, [&](Index copy) {
        const loops::Compress own = into(copy == 0 ? sums() : spares_.part({copy - 1, copy}));
        for (Index hypothesis = copy; hypothesis < hypotheses; hypothesis += copies)
          own(hypothesis, TeamOfOne{});
      });
    } else if (spares_.size() == 0) {
      for_each_row(device, hypotheses, into(sums_));
    } else if (hypotheses > 0) {
      compress_to_cells(backend, into(spares_), c.shell_order.data(), hypotheses);
    }
  });
}

void Merger::fold() const {
  const Index voxels = sums_.size();
  if (spares_.size() == 0) return;
  if (sums_.device() != Device::cpu)
    return for_each(sums_.device(), voxels,
                    loops::FoldCorners{grid_, spares_.data(), sums_.data()});
  for_each(Cpu{}, voxels, [&](Index i) {
    for (Index place = i; place < spares_.size(); place += voxels)
      loops::Compress::add(sums_.data()[i], spares_.data()[place].value,
                           spares_.data()[place].weight);
  });
}

double divide(ModelGrid grid, bool friedel, const View<const Merged>& merged,
              const View<float>& model) {
  return sum_over(model.device(), model.size(),
                  loops::Divide{grid, friedel, merged.data(), model.data()});
}

double advance(const View<const float>& next, float gain, float alpha, const View<float>& model) {
  return sum_over(model.device(), model.size(),
                  loops::Advance{next.data(), gain, alpha, model.data()});
}

}  // namespace ff::emc
