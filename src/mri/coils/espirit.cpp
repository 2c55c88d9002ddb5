#include "src/mri/coils/espirit.hpp"

#include <numbers>

#include "kernels/core/matrix.hpp"
#include "kernels/mri/coils/coil_maps.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/core/quantile.hpp"

namespace ff::mri {
namespace {

constexpr Index most_piece_values = Index{1} << 24;
constexpr Index most_round_values = Index{1} << 22;

nufft::Sides as_sides(const Shape& shape) {
  return {static_cast<int>(shape[0]), static_cast<int>(shape[1]), static_cast<int>(shape[2])};
}

nufft::Patches widest_patches(const Shape& image, const EspiritSettings& settings) {
  Shape region = image;
  for (Index& side : region) side = std::min(side, settings.region);
  return patches_for(image, region, settings);
}

/// The rows of a slice that a rank takes at once. All ranks' vectors are gathered after each round.
Index rows_at_once(const Shape& image, Index coils, Index sets, int ranks) {
  const Index row_vectors = image[2] * coils;
  const Index rows = std::min({most_piece_values / (row_vectors * leading_coils(coils)),
                               most_round_values / (row_vectors * sets * ranks),
                               ceil_div(image[0] * image[1], ranks)});
  const Index pieces = ceil_div(image[1], std::clamp<Index>(rows, 1, image[1]));
  // Within a single slice, the last round should keep all ranks busy too.
  return ceil_div(image[1], image[0] == 1 ? ceil_div(pieces, ranks) * ranks : pieces);
}

/// [pixel, frequency]: exp(2 pi i sign f n / side), times Hann's window over the f if `tapered`.
Array<Complex> waves(Index side, Index frequencies, Device device, int sign = 1,
                     bool tapered = false) {
  std::vector<Cx> values;
  values.reserve(side * frequencies);
  for (Index n = -(side / 2); n < side - side / 2; ++n) {
    for (Index i = 0; i < frequencies; ++i) {
      const Index f = i - frequencies / 2;
      const double window = std::sin(std::numbers::pi * static_cast<double>(i + 1) /
                                     static_cast<double>(frequencies + 1));
      values.push_back(static_cast<float>(tapered ? window * window : 1) *
                       turn(static_cast<double>(sign * f * n) / static_cast<double>(side)));
    }
  }
  Array<Complex> array({side, frequencies}, device);
  copy_bytes(values.data(), Device::cpu, array.data(), device, array.bytes());
  return array;
}

/// The power from which a voxel surely holds signal: well above the background's noise and
/// streaks, and the window's ringing, or else at a tenth of the largest amplitude.
double sure_power(const std::vector<float>& powers) {
  const double most = std::ranges::max(powers);
  return std::clamp(30 * quantile(powers, 0.1), 1e-5 * most, 1e-2 * most);
}

/// The coils at low resolution.
struct CoarseImages {
  explicit CoarseImages(const Centres& centres);

  Array<Complex> images;  ///< [coil, voxel], of the strongest centre
  Array<float> power;     ///< [z, y, x]: their sum of squares, over its sure_power
};

CoarseImages::CoarseImages(const Centres& centres) {
  const Array<Complex>& centre = *std::ranges::max_element(
      centres, {}, [](const Array<Complex>& one) { return dot(as_floats(one), as_floats(one)); });
  const Device device = centre.device();
  const Index coils = centre.extent(0);
  const Shape region(centre.shape().begin() + 1, centre.shape().end());
  Shape coarse = region;
  for (Index& side : coarse) side = side == 1 ? 1 : 2 * side;
  const auto along = [&](std::size_t axis, int sign) {
    return waves(coarse[axis], region[axis], device, sign, true);
  };
  const Array<Complex> planes({coils * coarse[0], region[1], region[2]}, device);
  const Array<Complex> lines({coils * coarse[0] * coarse[1], region[2]}, device);
  images = Array<Complex>({coils, element_count(coarse)}, device);
  power = Array<float>(coarse, device);
  multiply_each(along(0, 1), centre.reshaped({coils, region[0], region[1] * region[2]}), planes);
  multiply_each(along(1, 1), planes, lines);
  multiply({lines}, adjoint_of(along(2, -1)), images);
  nufft::coil_power(images, power);
  const double sure = sure_power(download(power));
  if (sure > 0) axpby(static_cast<float>(1 / sure), power, 0, power);
}

/// Rows of one slice.
struct Piece {
  Index z;
  Range rows;
};

/// Sums the Fourier series of the voxels' matrices, along one axis after another.
class VoxelMatrices {
 public:
  VoxelMatrices(Array<Complex> terms, nufft::Sides lags, const Shape& image, Index rows)
      : terms_(std::move(terms)),
        along_z_(waves(image[0], lags.slow, terms_.device())),
        along_y_(waves(image[1], lags.middle, terms_.device())),
        along_x_(waves(image[2], lags.fast, terms_.device())),
        slice_terms_({lags.middle, lags.fast * terms_.extent(1) * terms_.extent(2)},
                     terms_.device()),
        row_terms_({rows, lags.fast, terms_.extent(1) * terms_.extent(2)}, terms_.device()),
        matrices_({rows * image[2], terms_.extent(1), terms_.extent(2)}, terms_.device()) {}

  /// [voxel, coil, leading coil], until the next call.
  [[nodiscard]] View<const Complex> of(const Piece& piece) const {
    const View<Complex> row_terms = row_terms_.part({0, piece.rows.size()});
    const View<Complex> matrices = matrices_.part({0, piece.rows.size() * along_x_.extent(0)});
    multiply({along_z_.part({piece.z, piece.z + 1})},
             {terms_.reshaped({along_z_.extent(1), slice_terms_.size()})}, slice_terms_);
    multiply({along_y_.part(piece.rows)}, {slice_terms_}, row_terms);
    multiply_each(along_x_, row_terms, matrices);
    return matrices;
  }

 private:
  Array<Complex> terms_;
  Array<Complex> along_z_;
  Array<Complex> along_y_;
  Array<Complex> along_x_;
  Array<Complex> slice_terms_;
  Array<Complex> row_terms_;
  Array<Complex> matrices_;
};

Array<Complex> product_of(const Factor& a, const Factor& b, const Shape& shape) {
  Array<Complex> product(shape, a.matrix.device());
  multiply(a, b, product);
  return product;
}

}  // namespace

void espirit(const Centres& centres, const EspiritSettings& settings, const MapMatrices& matrices,
             const Communicator& ranks, const View<Complex>& maps,
             const std::function<void(double)>& progress) {
  const Device device = maps.device();
  const Shape image(maps.shape().end() - 3, maps.shape().end());
  const Shape& shape = centres.at(0).shape();
  const Index coils = shape[0];
  const Index sets = maps.shape().size() == 5 ? maps.extent(1) : 1;
  const Array<Complex> rotation = principal_components(centres);
  Centres components;
  for (const Array<Complex>& centre : centres)
    components.push_back(
        product_of({rotation}, {centre.reshaped({coils, centre.size() / coils})}, shape));
  const Array<Complex> metric =
      product_of({matrices.metric}, adjoint_of(rotation), matrices.metric.shape());
  const Array<Complex> outputs =
      product_of({matrices.outputs}, adjoint_of(rotation), matrices.outputs.shape());
  const CoarseImages coarse(components);
  const nufft::Crop crop{static_cast<float>(settings.crop), coarse.power.data(),
                         cx(View<const Complex>(coarse.images)), as_sides(coarse.power.shape()),
                         as_sides(image)};
  const nufft::Patches patches = patches_for(image, {shape.begin() + 1, shape.end()}, settings);
  const Index rows = rows_at_once(image, coils, sets, ranks.size());
  const VoxelMatrices series(fourier_terms(components, patches, settings.threshold, ranks),
                             patches.lags(), image, rows);

  std::vector<Piece> pieces;
  for (Index z = 0; z < image[0]; ++z) {
    for (const Range some : split_range({0, image[1]}, rows)) pieces.push_back({z, some});
  }
  const Array<Complex> gathered =
      zeros<Complex>({ranks.size(), rows * image[2] * sets, coils}, device);
  const Array<Complex> products(
      {std::max(metric.extent(0), outputs.extent(0)) * gathered.extent(1)}, device);
  const auto voxels_of = [&](Index number) { return pieces[number].rows.size() * image[2]; };
  const auto first_of = [&](Index number) {
    return (pieces[number].z * image[1] + pieces[number].rows.begin) * image[2];
  };
  const auto vectors_of = [&](Index number) {
    return gathered.part(Range{0, 1}.shifted(number % ranks.size()))
        .reshaped({voxels_of(number) * sets, coils});
  };
  for (const Range round : split_range({0, std::ssize(pieces)}, ranks.size())) {
    if (const Index own = round.begin + ranks.rank(); own < round.end) {
      const View<Complex> vectors = vectors_of(own);
      const View<Complex> measures = products.reshaped({metric.extent(0), vectors.extent(0)});
      top_eigenvectors(series.of(pieces[own]), crop, first_of(own),
                       vectors.reshaped({voxels_of(own), sets, coils}));
      multiply({metric}, adjoint_of(vectors), measures);
      nufft::normalize_vectors(measures, vectors);
    }
    ranks.allgather(as_floats(gathered));
    for (Index number = round.begin; number < round.end; ++number) {
      const View<Complex> values = products.reshaped({outputs.extent(0), voxels_of(number), sets});
      multiply({outputs}, adjoint_of(vectors_of(number)), values);
      nufft::place_maps(values, first_of(number), maps);
    }
    progress(static_cast<double>(round.end) / static_cast<double>(pieces.size()));
  }
}

Index espirit_order(const Shape& image, Index coils, const EspiritSettings& settings) {
  return leading_coils(coils) * widest_patches(image, settings).size.count();
}

Index espirit_bytes(const Shape& image, Index coils, Index channels, Index sets,
                    const EspiritSettings& settings) {
  const nufft::Patches patches = widest_patches(image, settings);
  const Index pairs = coils * leading_coils(coils);
  const Index rows = rows_at_once(image, coils, sets, 1);
  const Index search = rows * (image[2] + patches.lags().fast) * pairs +
                       rows * image[2] * sets * channels +
                       std::min(2 * element_count(image) * sets * coils,
                                std::max(most_round_values, rows * image[2] * sets * coils));
  const Index region = patches.region.count();
  const Index low_resolution = 6 * coils * region;
  const Index lasting =
      2 * patches.lags().count() * pairs + (10 * coils + 4) * region + 3 * channels * coils;
  constexpr Index value = sizeof(Complex);
  return std::max({fourier_terms_bytes(patches, coils), search * value, low_resolution * value}) +
         lasting * value;
}

}  // namespace ff::mri
