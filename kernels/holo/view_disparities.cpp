#include "kernels/holo/view_disparities.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff::holo {

void fit_map(const MapFit& fit, const View<const float>& stored, const View<float>& fitted) {
  ensure(stored.size() == Index{fit.down.stored} * fit.across.stored &&
             fitted.size() == Index{fit.down.pixels} * fit.across.pixels,
         "maps must have the sizes of their fit");
  for_each(fitted.device(), fitted.size(), loops::FitMap{fit, stored.data(), fitted.data()});
}

void move_map(const View<const float>& map, float v, float u, const ViewDisparities& format,
              const View<int>& scratch, const View<std::int16_t>& moved) {
  ensure(scratch.size() == map.size() && moved.size() == map.size(), "maps must have one size");
  const loops::MovingMap moving{map.data(),
                                static_cast<int>(map.extent(0)),
                                static_cast<int>(map.extent(1)),
                                -v * format.aspect,
                                -u,
                                format.unit,
                                scratch.data()};
  zero_bytes(scratch.data(), map.device(), scratch.bytes());
  for_each(map.device(), map.size(), loops::LandValues{moving});
  for_each(map.device(), map.size(), loops::FillHoles{moving, moved.data()});
}

}  // namespace ff::holo
