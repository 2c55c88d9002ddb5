#include "kernels/solve/vector_ops.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff {
namespace {

template <class First, class... Others>
Index common_size(const First& first, const Others&... others) {
  ensure(((others.size() == first.size() && others.device() == first.device()) && ...),
         "elementwise arithmetic needs arrays of one size on one device");
  return first.size();
}

loops::CgElements elements_of(const CgVectors& v) {
  return {v.solution.data(), v.residual.data(), v.direction.data(), v.product.data(), v.lambda};
}

}  // namespace

void fill(const View<float>& x, float value) {
  for_each(x.device(), x.size(), loops::Fill{x.data(), value});
}

void axpby(float a, const View<const float>& x, float b, const View<float>& y) {
  for_each(y.device(), common_size(x, y), loops::Axpby{a, x.data(), b, y.data()});
}

double axpby_and_square(float a, const View<const float>& x, float b, const View<float>& y) {
  return sum_over(y.device(), common_size(x, y), loops::AxpbyAndSquare{{a, x.data(), b, y.data()}});
}

void apply_mask(const View<const float>& mask, const View<float>& y) {
  if (!mask.given()) return;
  for_each(y.device(), common_size(mask, y), loops::Multiply{mask.data(), y.data()});
}

double dot(const View<const float>& x, const View<const float>& y) {
  return sum_over(y.device(), common_size(x, y), loops::Dot{x.data(), y.data()});
}

std::vector<double> cg_products(const CgVectors& v) {
  const Index count = common_size(v.solution, v.residual, v.direction, v.product);
  const Sums<5> sums = sum_over(v.solution.device(), count, loops::CgProducts{elements_of(v)});
  return {std::begin(sums.at), std::end(sums.at)};
}

void cg_advance(const CgVectors& v, float length, float kept) {
  for_each(v.solution.device(), common_size(v.solution, v.residual, v.direction, v.product),
           loops::CgAdvance{elements_of(v), length, kept});
}

void invert_above(float threshold, float scale, const View<float>& x) {
  for_each(x.device(), x.size(), loops::InvertAbove{threshold, scale, x.data()});
}

Sums<2> weigh_residual(const View<const float>& data, const View<const float>& weights,
                       const View<float>& y) {
  return sum_over(y.device(), common_size(data, weights, y),
                  loops::WeighResidual{data.data(), weights.data(), y.data()});
}

void add_weighted(float gain, const View<const float>& weights, const View<const float>& step,
                  Bounds bounds, float lead, const View<float>& x, const View<float>& y) {
  for_each(x.device(), common_size(weights, step, x, y),
           loops::AddWeighted{gain, weights.data(), step.data(), bounds, lead, x.data(), y.data()});
}

void root_of_weights(bool of_attenuation, const View<float>& x) {
  for_each(x.device(), x.size(), loops::RootOfWeight{of_attenuation, x.data()});
}

// A GPU's threads read side by side, and the CPU's each a stretch of their own.
float largest_magnitude(const View<const float>& x, int parts) {
  constexpr Index most_calls = Index{1} << 16;
  const Index values = x.size() / parts;
  if (values == 0) return 0;
  const Index calls = std::min(ceil_div(values, 1024), most_calls);
  const Index count = ceil_div(values, calls);
  const bool on_cpu = x.device() == Device::cpu;
  const Array<float> largest({calls}, x.device());
  for_each(x.device(), calls,
           loops::LargestOfSome{x.data(), values, parts, count, on_cpu ? count : 1,
                                on_cpu ? 1 : calls, largest.data()});
  return std::ranges::max(download(largest));
}

void clamp(Bounds bounds, const View<float>& x) {
  for_each(x.device(), x.size(), loops::Clamp{bounds, x.data()});
}

Index limit_step(Bounds bounds, const View<const float>& x, const View<float>& step) {
  return static_cast<Index>(
      sum_over(x.device(), common_size(x, step), loops::LimitStep{bounds, x.data(), step.data()}));
}

void drop_blocked(Bounds bounds, const View<const float>& x, const View<float>& direction) {
  for_each(x.device(), common_size(x, direction),
           loops::DropBlocked{bounds, x.data(), direction.data()});
}

Index zero_non_finite(const View<float>& x) {
  return static_cast<Index>(sum_over(x.device(), x.size(), loops::ZeroNonFinite{x.data()}));
}

void add_noise(float deviation, std::uint64_t seed, std::uint64_t stream, const View<float>& x) {
  for_each(x.device(), x.size(), loops::AddNoise{deviation, seed, stream, x.data()});
}

void binarize(const View<float>& x) {
  for_each(x.device(), x.size(), loops::Binarize{x.data()});
}

}  // namespace ff
