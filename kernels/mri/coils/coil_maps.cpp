#include "kernels/mri/coils/coil_maps.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::nufft {

void coil_power(const View<const Complex>& maps, const View<float>& power) {
  for_each(power.device(), power.size(),
           loops::CoilPower{cx(maps), maps.extent(0), power.size(), power.data()});
}

void scale_samples(const View<const Complex>& factors, const View<Complex>& samples) {
  for_each(samples.device(), samples.size(),
           loops::ScaleSample{cx(factors), factors.size(), cx(samples)});
}

void draw_ring_of_coils(Index coils, Range own, const View<Complex>& maps) {
  const Index nz = maps.extent(1);
  std::vector<loops::RingCoil> ring;
  for (Index coil = 0; coil < coils; ++coil) {
    const double turns = static_cast<double>(coil) / static_cast<double>(coils);
    const double height = coil % 2 == 0 ? 0.25 : -0.25;
    ring.push_back({std::cos(2 * M_PI * turns) / 2, std::sin(2 * M_PI * turns) / 2,
                    nz == 1 ? 0 : height, turns});
  }
  const Array<loops::RingCoil> places = upload(ring, maps.device());
  for_each(
      maps.device(), nz * maps.extent(2) * maps.extent(3),
      loops::DrawCoils{places.data(), coils, own, nz, maps.extent(2), maps.extent(3), cx(maps)});
}

}  // namespace ff::nufft
