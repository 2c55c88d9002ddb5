#include "src/mri/coils/espirit.hpp"

#include "kernels/core/matrix.hpp"
#include "kernels/mri/coils/calibration.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff::mri {
namespace {

using nufft::Patches;
using nufft::Sides;

/// An axis that the region covers wholly is periodic, so patches may start anywhere along it.
Patches patches_for(const Shape& image, const EspiritSettings& settings) {
  Patches patches{};
  const Index* side = image.data();
  for (const auto axis : {&Sides::slow, &Sides::middle, &Sides::fast}) {
    const auto region = static_cast<int>(std::min(*side, settings.region));
    const auto size = static_cast<int>(std::min<Index>(region, settings.kernel));
    patches.region.*axis = region;
    patches.size.*axis = size;
    patches.starts.*axis = region == *side++ ? region : region - size + 1;
  }
  return patches;
}

/// The rows of the image whose matrices are held at once.
Index rows_at_once(const Shape& image, Index coils) {
  constexpr Index most_values = Index{1} << 24;
  return std::clamp<Index>(most_values / (image[2] * coils * (coils + 2)), 1, image[1]);
}

/// The sum over the centres of H H^H, where H has a column for each patch.
Array<Complex> patch_covariance(const std::vector<Array<Complex>>& centres,
                                const Patches& patches) {
  const Device device = centres.at(0).device();
  const Index order = centres[0].extent(0) * patches.size.count();
  const Array<Complex> matrix({order, patches.starts.count()}, device);
  const Array<Complex> term({order, order}, device);
  Array<Complex> sum = zeros<Complex>({order, order}, device);
  for (const Array<Complex>& centre : centres) {
    gather_patches(patches, centre, matrix);
    multiply({matrix}, adjoint_of(matrix), term);
    axpby(1, as_floats(term), 1, as_floats(sum));
  }
  return sum;
}

/// The Fourier coefficients [lag z, y, x; coil; coil] of the voxel-wise matrix whose top
/// eigenvector is the maps. They sum the projector onto the patches' signal subspace over pairs of
/// points with the same offset (lag).
Array<Complex> fourier_terms(const std::vector<Array<Complex>>& centres, const Patches& patches,
                             double threshold) {
  const Array<Complex> vectors = patch_covariance(centres, patches);
  const Device device = vectors.device();
  const Index coils = centres[0].extent(0);
  const Index order = vectors.extent(0);
  const std::vector<float> values = diagonalize(vectors);
  const double least = std::max(threshold * values.back(), 0.0);
  const View<Complex> signal =
      vectors.part({std::upper_bound(values.begin(), values.end(), least) - values.begin(), order});
  const Array<Complex> projector({order, order}, device);
  multiply(adjoint_of(signal), {signal}, projector);
  Array<Complex> terms({patches.lags().count(), coils, coils}, device);
  sum_lags(patches, projector, terms);
  return terms;
}

/// The first principal component. A large element is made real, so that no library's choice of
/// phase shows in the maps.
Array<Complex> strongest_mix(const std::vector<Array<Complex>>& centres, Sides region) {
  const Array<Complex> vectors = patch_covariance(centres, {region, {1, 1, 1}, region});
  const Index coils = vectors.extent(0);
  diagonalize(vectors);
  std::vector<Complex> mix = download(vectors.part({coils - 1, coils}));
  const Complex large = *std::find_if(mix.begin(), mix.end(), [&](Complex value) {
    return std::norm(value) * static_cast<float>(coils) >= 0.5F;
  });
  for (Complex& value : mix) value = conj(value) * large / std::abs(large);
  return upload(mix, vectors.device());
}

/// [pixel, lag]: exp(2 pi i lag n / side).
Array<Complex> waves(Index side, Index lags, Device device) {
  std::vector<Cx> values;
  for (Index n = -(side / 2); n < side - side / 2; ++n) {
    for (Index lag = -(lags / 2); lag <= lags / 2; ++lag) {
      values.push_back(turn(static_cast<double>(lag * n) / static_cast<double>(side)));
    }
  }
  Array<Complex> array({side, lags}, device);
  copy_bytes(values.data(), Device::cpu, array.data(), device, array.bytes());
  return array;
}

}  // namespace

void espirit(const std::vector<Array<Complex>>& centres, const EspiritSettings& settings,
             const View<const Complex>& metric, const View<const Complex>& outputs,
             const View<Complex>& maps, const std::function<void(double)>& progress) {
  const Device device = maps.device();
  const Shape image(maps.shape().begin() + 1, maps.shape().end());
  const Index coils = centres.at(0).extent(0);
  const Index pairs = coils * coils;
  const Patches patches = patches_for(image, settings);
  const Sides lags = patches.lags();
  const Array<Complex> terms = fourier_terms(centres, patches, settings.threshold);
  const Array<Complex> start = strongest_mix(centres, patches.region);
  const nufft::EigenvectorSearch search{start, metric, outputs, static_cast<float>(settings.crop)};

  // The series is summed along one axis after another, for a few rows of one slice at a time.
  const Index rows = rows_at_once(image, coils);
  const Array<Complex> along_z = waves(image[0], lags.slow, device);
  const Array<Complex> along_y = waves(image[1], lags.middle, device);
  const Array<Complex> along_x = waves(image[2], lags.fast, device);
  const Array<Complex> slice_terms({lags.middle, lags.fast * pairs}, device);
  const Array<Complex> row_terms({rows, lags.fast, pairs}, device);
  const Array<Complex> matrices({rows * image[2], coils, coils}, device);
  const Array<Complex> work({rows * image[2], 2, coils}, device);
  for (Index z = 0; z < image[0]; ++z) {
    multiply({along_z.part({z, z + 1})}, {terms.reshaped({lags.slow, slice_terms.size()})},
             slice_terms);
    for (const Range some : split_range({0, image[1]}, rows)) {
      const View<Complex> these = matrices.part({0, some.size() * image[2]});
      multiply({along_y.part(some)}, {slice_terms}, row_terms.part({0, some.size()}));
      multiply_each(along_x, row_terms.part({0, some.size()}), these);
      top_eigenvectors(these, search, work, (z * image[1] + some.begin) * image[2], maps);
      progress(static_cast<double>(z * image[1] + some.end) /
               static_cast<double>(image[0] * image[1]));
    }
  }
}

Index espirit_order(const Shape& image, Index coils, const EspiritSettings& settings) {
  return coils * patches_for(image, settings).size.count();
}

Index espirit_bytes(const Shape& image, Index coils, const EspiritSettings& settings) {
  const Patches patches = patches_for(image, settings);
  const Index order = espirit_order(image, coils, settings);
  const Index subspace = order * (order + std::max(patches.starts.count() + order, 4 * order));
  const Index search =
      rows_at_once(image, coils) * (image[2] + patches.lags().fast) * coils * (coils + 2);
  return (std::max(subspace, search) + 2 * patches.lags().count() * coils * coils) *
         Index{sizeof(Complex)};
}

}  // namespace ff::mri
