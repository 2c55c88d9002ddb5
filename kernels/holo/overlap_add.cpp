#include "kernels/holo/overlap_add.hpp"

#include <map>

#include "kernels/core/elementwise.hpp"
#include "kernels/core/vector_widths.hpp"

namespace ff::holo {
namespace {

/// So many rows that their sums fill a GPU, and stay in its cache.
Index band_rows(const Shape& plane, int view_rows) {
  constexpr Index band_values = Index{5} << 20;
  return std::clamp<Index>(band_values / (plane[1] * view_rows), 1, plane[0]);
}

Array<Cx> taps_of(const RayWindow& window, Device device) {
  std::vector<Cx> taps;
  for (int view = 0; view < window.views; ++view) {
    for (int t = -window.reach(); t <= window.reach(); ++t) {
      const std::complex<double> tap = window.at(t, view);
      taps.push_back({static_cast<float>(tap.real()), static_cast<float>(tap.imag())});
    }
  }
  return upload(taps, device);
}

/// The mean intensity that rays of amplitude 1 give along one axis, at a disparity d.
double brightness(const RayWindow& window, RayPhases phases, double d) {
  if (phases == RayPhases::per_ray) return window.views * window.energy();
  std::map<int, std::complex<double>> of_point;
  for (int view = 0; view < window.views; ++view) {
    const double k = window.steps(view);
    const auto middle = static_cast<int>(std::lround(-d * k));
    for (int x = middle - window.reach() - 1; x <= middle + window.reach() + 1; ++x) {
      // Smooth phases add up over all points too.
      of_point[phases == RayPhases::smooth ? 0 : x] +=
          std::polar(window.weight(x + d * k), 2 * M_PI * window.step * k * (x + d * k / 2));
    }
  }
  double sum = 0;
  for (const auto& [x, wave] : of_point) sum += std::norm(wave);
  return sum;
}

/// Beyond a disparity of the window's width, a point's rays no longer overlap.
std::vector<Cx> gains_of(const OverlapAdd::Optics& optics, RayPhases phases) {
  const double aspect = optics.across.period / optics.down.period;  // of the pixels: y over x
  const double farthest = phases == RayPhases::per_point ? optics.across.period + 1 : 0;
  std::vector<Cx> gains(std::lround(farthest * PixelRays::gains_per_pixel) + 1);
  for (std::size_t i = 0; i < gains.size(); ++i) {
    const double d = static_cast<double>(i) / PixelRays::gains_per_pixel;
    gains[i].re = static_cast<float>(1 / std::sqrt(brightness(optics.down, phases, d / aspect) *
                                                   brightness(optics.across, phases, d)));
    if (i > 0) gains[i - 1].im = gains[i].re - gains[i - 1].re;
  }
  return gains;
}

/// -(z / lambda) (1 / cos(theta) - 1), for the z of one pixel of disparity.
std::vector<float> bends_of(const OverlapAdd::Optics& optics) {
  std::vector<float> bends;
  for (int v = 0; v < optics.down.views; ++v) {
    for (int u = 0; u < optics.across.views; ++u) {
      const double sine =
          optics.sine_step * std::hypot(optics.down.steps(v), optics.across.steps(u));
      bends.push_back(
          static_cast<float>(sine < 1 ? -optics.waves * (1 / std::sqrt(1 - sine * sine) - 1) : 0));
    }
  }
  return bends;
}

/// Turns a line of moduli and turns into real and imaginary parts, and adds it, convolved with the
/// taps, to the sums. The line has `reach` zeros at each end.
FF_WHOLE_FOR_EACH_VECTOR_WIDTH void add_line(const Cx* taps, int reach, Index width, float* re,
                                             float* im, float* sum_re, float* sum_im) {
#pragma omp simd
  for (Index x = reach; x < width + reach; ++x) {
    const Cx ray = re[x] * quick_turn(im[x]);
    re[x] = ray.re;
    im[x] = ray.im;
  }
  for (int tap = 0; tap <= 2 * reach; ++tap) {
    const Cx factor = taps[2 * reach - tap];
#pragma omp simd
    for (Index x = 0; x < width; ++x) {
      sum_re[x] += factor.re * re[x + tap] - factor.im * im[x + tap];
      sum_im[x] += factor.re * im[x + tap] + factor.im * re[x + tap];
    }
  }
}

FF_WHOLE_FOR_EACH_VECTOR_WIDTH void sum_row(const RowSums& pass, Index line) {
  const PixelRays rays = pass.rays;
  const int width = rays.views.across.pixels;
  const int reach = pass.across.reach;
  const int y = pass.first_row + static_cast<int>(line / rays.views.down.views);
  const auto v = static_cast<int>(line % rays.views.down.views);
  std::vector<float> re(width + 2 * reach);
  std::vector<float> im(re.size());
  std::vector<float> sum_re(width);
  std::vector<float> sum_im(width);
  for (int u = 0; u < rays.views.across.views; ++u) {
    for (int x = 0; x < width; ++x) {
      const PixelRays::Polar ray = rays.at(v, u, y, x);
      re[reach + x] = ray.modulus;
      im[reach + x] = ray.turns;
    }
    add_line(pass.across.taps + Index{u} * pass.across.count(), reach, width, re.data(), im.data(),
             sum_re.data(), sum_im.data());
  }
  for (int x = 0; x < width; ++x) pass.sums[line * width + x] = {sum_re[x], sum_im[x]};
}

void sum_rows(Cpu, const RowSums& pass) {
  for_each(Cpu{}, Index{pass.rows} * pass.rays.views.down.views,
           [&](Index line) { sum_row(pass, line); });
}

}  // namespace

OverlapAdd::Scratch::Scratch(const Shape& plane, int view_rows, Device device)
    : words(plane, device), sums({band_rows(plane, view_rows), view_rows, plane[1]}, device) {}

Index OverlapAdd::Scratch::bytes(const Shape& plane, int view_rows) {
  return plane[1] * (plane[0] * Index{sizeof(std::uint32_t)} +
                     band_rows(plane, view_rows) * view_rows * Index{sizeof(Cx)});
}

OverlapAdd::OverlapAdd(const Optics& optics, RayPhases phases, Device device)
    : optics_(optics),
      phases_(phases),
      down_(taps_of(optics.down, device)),
      across_(taps_of(optics.across, device)),
      bends_(upload(bends_of(optics), device)),
      gains_(upload(gains_of(optics, phases), device)) {}

void OverlapAdd::apply(const FittedViews& views, const ViewDisparities& disparities,
                       const Scratch& scratch, const View<Complex>& field) const {
  const Device device = field.device();
  ensure(field.shape() == views.plane(), "the views must be fitted to the field");
  if (phases_ != RayPhases::smooth) {
    for_each(device, field.size(),
             loops::DrawWords{views.rays.seed, views.rays.stream, scratch.words.data()});
  }
  zero_bytes(field.data(), device, field.bytes());
  const PixelRays rays{views,
                       phases_,
                       disparities,
                       scratch.words.data(),
                       bends_.data(),
                       gains_.data(),
                       static_cast<int>(gains_.size()) - 1,
                       static_cast<float>(optics_.down.step),
                       static_cast<float>(optics_.across.step)};
  const WindowTaps down{down_.data(), optics_.down.reach()};
  for (const Range rows : split_range({0, field.extent(0)}, scratch.sums.extent(0))) {
    const RowSums band{rays,
                       {across_.data(), optics_.across.reach()},
                       static_cast<int>(rows.begin),
                       static_cast<int>(rows.size()),
                       scratch.sums.data()};
    dispatch(device, [&](auto backend) { sum_rows(backend, band); });
    for_each(
        device,
        ceil_div(rows.size() + down.count() - 1, loops::SumColumns::together) * field.extent(1),
        loops::SumColumns{band, down, cx(field)});
  }
}

}  // namespace ff::holo
