#include "src/mri/specimen.hpp"

#include "kernels/core/ellipsoids.hpp"

namespace ff::mri {

Array<Complex> draw_specimen(const Shape& shape, Device device) {
  const Array<float> values(shape, device);
  // The specimen is taller than the volume that it is made for, and MRI has no part outside.
  draw_ellipsoids(specimen({ceil_div(shape[0], 2), shape[1], shape[2]}, 1), Profile::solid,
                  -0.5F * static_cast<float>(shape[0] - 1), values);
  const std::vector<float> real = download(values);
  return upload(std::vector<Complex>(real.begin(), real.end()), device);
}

}  // namespace ff::mri
