#include "kernels/holo/hogels.hpp"

#include <array>

#include "kernels/core/elementwise.hpp"
#include "kernels/core/vector_widths.hpp"

namespace ff::holo {
namespace {

constexpr int strip_hogels = 16;

/// One view's ray in 16 neighbouring hogels, laid out for SIMD.
struct Strip {
  std::array<float, strip_hogels> re;
  std::array<float, strip_hogels> im;
};

[[gnu::always_inline]] inline void scale_strip(Cx factor, Strip& strip) {
#pragma omp simd
  for (int x = 0; x < strip_hogels; ++x) {
    const float re = strip.re[x];
    strip.re[x] = factor.re * re - factor.im * strip.im[x];
    strip.im[x] = factor.re * strip.im[x] + factor.im * re;
  }
}

FF_FOR_EACH_VECTOR_WIDTH void scale_strips(const Cx* factors, int count, Strip* strips) {
  for (int i = 0; i < count; ++i) scale_strip(factors[i], strips[i]);
}

/// Multiplies strips that lie `step` apart by a matrix.
FF_FOR_EACH_VECTOR_WIDTH void multiply_strips(HogelFactors matrix, Index step, const Strip* in,
                                              Strip* out) {
  const Index last = matrix.size - 1;
  for (int j = 0; j < matrix.half(); ++j) {
    Strip even{};
    Strip odd{};
    for (Index u = 0; u < matrix.half(); ++u) {
      const Cx wave = matrix.waves[u * matrix.pitch() + j];
      const Strip& low = in[u * step];
      const Strip& high = in[(last - u) * step];
#pragma omp simd
      for (int x = 0; x < strip_hogels; ++x) {
        even.re[x] += wave.re * (low.re[x] + high.re[x]);
        even.im[x] += wave.re * (low.im[x] + high.im[x]);
        odd.re[x] += wave.im * (low.re[x] - high.re[x]);
        odd.im[x] += wave.im * (low.im[x] - high.im[x]);
      }
    }
    for (const float sign : {1.0F, -1.0F}) {
      const Index output = sign > 0 ? j : last - j;
      Strip& result = out[output * step];
#pragma omp simd
      for (int x = 0; x < strip_hogels; ++x) {
        result.re[x] = even.re[x] - sign * odd.im[x];
        result.im[x] = even.im[x] + sign * odd.re[x];
      }
      scale_strip(matrix.after[output], result);
    }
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
    if (!pass.in_place) {
      load_strips(pass.rays, y, left, strips.data());
    } else {
      for_each_pixel([&](Index at, float& re, float& im) {
        re = pass.plane[at].re;
        im = pass.plane[at].im;
      });
    }
    scale_strips(pass.before, hogels.views(), strips.data());
    for (int first = 0; first < hogels.views(); first += hogels.across) {
      multiply_strips(pass.across, 1, &strips[first], &halfway[first]);
    }
    for (int j = 0; j < hogels.across; ++j) {
      multiply_strips(pass.down, hogels.across, &halfway[j], &strips[j]);
    }
    for_each_pixel([&](Index at, float re, float im) { pass.plane[at] = {re, im}; });
  }
}

void run_hogel_pass(Cpu, const HogelPass& pass) {
  for_each(Cpu{}, pass.rays.hogels.height,
           [&](Index y) { transform_hogel_row(pass, static_cast<int>(y)); });
}

double from_middle(const HogelMatrix& matrix, double index) {
  return index - 0.5 * (matrix.size - 1);
}

double turns_before(const HogelMatrix& matrix, int u) {
  return -matrix.step * from_middle(matrix, u) * from_middle(matrix, matrix.output_origin);
}

}  // namespace

HogelTransform::HogelTransform(const HogelMatrix& down, const HogelMatrix& across, Device device) {
  std::vector<Cx> before;
  for (int v = 0; v < down.size; ++v) {
    for (int u = 0; u < across.size; ++u) {
      before.push_back(turn(turns_before(down, v) + turns_before(across, u)));
    }
  }
  before_ = tables_.emplace_back(upload(before, device)).data();
  down_ = factors_of(down, device);
  across_ = factors_of(across, device);
}

HogelFactors HogelTransform::factors_of(const HogelMatrix& matrix, Device device) {
  HogelFactors factors{matrix.size, nullptr, nullptr};
  std::vector<Cx> values;
  for (int u = 0; u < factors.half(); ++u) {
    const float share = 2 * u + 1 == matrix.size ? 0.5 : 1;  // the middle is its own mirror image
    for (int j = 0; j < factors.pitch(); ++j) {
      values.push_back(share * turn(matrix.step * from_middle(matrix, u) * from_middle(matrix, j)));
    }
  }
  for (int j = 0; j < matrix.size; ++j) {
    const double turns =
        matrix.step * from_middle(matrix, matrix.input_origin) * (matrix.output_origin - j);
    values.push_back(static_cast<float>(matrix.gain) * turn(turns));
  }
  factors.waves = tables_.emplace_back(upload(values, device)).data();
  factors.after = factors.waves + Index{factors.half()} * factors.pitch();
  return factors;
}

void HogelTransform::apply(const Rays& rays, const View<Complex>& plane) const {
  run(rays, false, plane);
}

void HogelTransform::apply(const Hogels& hogels, const View<Complex>& plane) const {
  run({hogels}, true, plane);
}

void HogelTransform::run(const Rays& rays, bool in_place, const View<Complex>& plane) const {
  ensure(plane.size() == element_count(rays.hogels.plane()), "a plane must hold its hogels");
  const HogelPass pass{rays, in_place, before_, down_, across_, cx(plane)};
  dispatch(plane.device(), [&](auto backend) { run_hogel_pass(backend, pass); });
}

}  // namespace ff::holo
