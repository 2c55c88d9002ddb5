#include "kernels/holo/hogels.hpp"

#include <array>

#include "kernels/core/elementwise.hpp"
#include "kernels/core/vector_widths.hpp"

namespace ff::holo {
namespace {

constexpr int strip_hogels = 16;

/// One ray of neighbouring hogels, as vectors.
struct Strip {
  std::array<float, strip_hogels> re;
  std::array<float, strip_hogels> im;
};

/// Multiplies `size` strips that lie `step` apart by a matrix.
FF_FOR_EACH_VECTOR_WIDTH void multiply_strips(const Cx* matrix, int size, Index step,
                                              const Strip* in, Strip* out) {
  const Index pitch = HogelMatrix::pitch(size);
  for (int output = 0; output < size; ++output) {
    Strip sum{};
    for (int input = 0; input < size; ++input) {
      const Cx factor = matrix[input * pitch + output];
      const Strip& term = in[input * step];
#pragma omp simd
      for (int x = 0; x < strip_hogels; ++x) {
        sum.re[x] += factor.re * term.re[x] - factor.im * term.im[x];
        sum.im[x] += factor.re * term.im[x] + factor.im * term.re[x];
      }
    }
    out[output * step] = sum;
  }
}

FF_FOR_EACH_VECTOR_WIDTH void load_strips(const Rays& rays, int y, int left, Strip* strips) {
  for (int view = 0; view < rays.hogels.views(); ++view) {
    for (int x = 0; x < strip_hogels; x += Rays::together) {
      Cx values[Rays::together];
      rays.load(view, y, left + x, values);
      for (int i = 0; i < Rays::together; ++i) {
        strips[view].re[x + i] = values[i].re;
        strips[view].im[x + i] = values[i].im;
      }
    }
  }
}

void transform_hogel_row(const HogelPass& pass, int y) {
  const Hogels& hogels = pass.rays.hogels;
  std::vector<Strip> strips(hogels.views());
  std::vector<Strip> halfway(hogels.views());
  for (int left = 0; left < hogels.width; left += strip_hogels) {
    const auto for_each_pixel = [&](auto visit) {
      for (int v = 0; v < hogels.down; ++v) {
        Index at = (Index{y} * hogels.down + v) * hogels.columns() + Index{left} * hogels.across;
        for (int x = 0; x < std::min(strip_hogels, hogels.width - left); ++x) {
          for (int u = 0; u < hogels.across; ++u) {
            Strip& strip = strips[v * hogels.across + u];
            visit(at++, strip.re[x], strip.im[x]);
          }
        }
      }
    };
    if (pass.input == nullptr) {
      load_strips(pass.rays, y, left, strips.data());
    } else {
      for_each_pixel([&](Index at, float& re, float& im) {
        re = pass.input[at].re;
        im = pass.input[at].im;
      });
    }
    for (int first = 0; first < hogels.views(); first += hogels.across) {
      multiply_strips(pass.across, hogels.across, 1, &strips[first], &halfway[first]);
    }
    for (int j = 0; j < hogels.across; ++j) {
      multiply_strips(pass.down, hogels.down, hogels.across, &halfway[j], &strips[j]);
    }
    for_each_pixel([&](Index at, float re, float im) { pass.plane[at] = {re, im}; });
  }
}

void run_hogel_pass(Cpu, const HogelPass& pass) {
  for_each(Cpu{}, pass.rays.hogels.height,
           [&](Index y) { transform_hogel_row(pass, static_cast<int>(y)); });
}

void run_hogel_pass(const Rays& rays, const Cx* input, const HogelMatrices& matrices,
                    const View<Complex>& plane) {
  ensure(plane.size() == element_count(rays.hogels.plane()), "a plane must hold its hogels");
  const HogelPass pass{rays, input, matrices.down.data(), matrices.across.data(), cx(plane)};
  dispatch(plane.device(), [&](auto backend) { run_hogel_pass(backend, pass); });
}

}  // namespace

HogelMatrix::HogelMatrix(const std::vector<Complex>& entries, int size, Device device) {
  std::vector<Complex> stored(Index{size} * pitch(size));
  for (Index output = 0; output < size; ++output) {
    for (Index input = 0; input < size; ++input) {
      stored[input * pitch(size) + output] = entries.at(output * size + input);
    }
  }
  entries_ = upload(stored, device);
}

void transform_hogels(const Rays& rays, const HogelMatrices& matrices, const View<Complex>& plane) {
  run_hogel_pass(rays, nullptr, matrices, plane);
}

void transform_hogels(const Hogels& hogels, const View<const Complex>& input,
                      const HogelMatrices& matrices, const View<Complex>& plane) {
  run_hogel_pass({hogels}, cx(input), matrices, plane);
}

}  // namespace ff::holo
