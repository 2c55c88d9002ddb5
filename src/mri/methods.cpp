#include "src/mri/methods.hpp"

#include "src/mri/cg_sense.hpp"
#include "src/solve/fista.hpp"
#include "src/solve/low_rank.hpp"

namespace ff::mri {
namespace {

/// Merges an axis of images [frame, set, z, y, x] into the one before it.
Space with_four_axes(Space images, std::size_t axis) {
  const Index length = images.whole[axis];
  const auto place = static_cast<Index>(axis);
  images.box[axis - 1] = {images.box[axis - 1].begin * length, images.box[axis - 1].end * length};
  images.whole[axis - 1] *= length;
  images.box.erase(images.box.begin() + place);
  images.whole.erase(images.whole.begin() + place);
  images.shape = shape_of(images.box);
  return images;
}

std::unique_ptr<Penalty> wavelet_penalty(const Space& images, const MethodSettings& settings) {
  return std::make_unique<WaveletSparsity>(
      with_four_axes(images, 1),
      WaveletSparsity::Settings{
          {1, 2, 3}, *settings.shifts, static_cast<std::uint64_t>(settings.seed)});
}

std::unique_ptr<Penalty> temporal_variation(const Space& images, const MethodSettings& settings) {
  return std::make_unique<TotalVariation>(
      with_four_axes(images, 2),
      TotalVariation::Settings{.axes = {0}, .periodic = *settings.cyclic});
}

LocallyLowRank::Settings blocks_of(const MethodSettings& settings) {
  return {*settings.block, *settings.shifts, static_cast<std::uint64_t>(settings.seed)};
}

std::unique_ptr<Penalty> low_rank_penalty(const Space& images, const MethodSettings& settings) {
  return std::make_unique<LocallyLowRank>(images, blocks_of(settings));
}

}  // namespace

std::unique_ptr<Penalty> spatial_variation(const Space& images, const MethodSettings&) {
  return std::make_unique<TotalVariation>(with_four_axes(images, 1),
                                          TotalVariation::Settings{.axes = {1, 2, 3}});
}

// FISTA starts from CG's image, so a penalised method needs the arrays of whichever takes more.
const std::vector<Method>& methods() {
  static const std::vector<Method> table{
      {.name = "gridding"},
      {.name = "cg", .iterations = 100, .arrays = CgSense::arrays},
      {.name = "wavelet",
       .iterations = 200,
       .shifts = true,
       .arrays = std::max(CgSense::arrays, Fista::arrays),
       .lambda_per_noise = 0.9,
       .penalty = wavelet_penalty},
      {.name = "tv",
       .iterations = 200,
       .arrays = std::max(CgSense::arrays, Fista::arrays + TotalVariation::arrays(3)),
       .lambda_per_noise = 0.45,
       .penalty = spatial_variation},
      // Nothing but the ridge holds the mean over time where k-space is not sampled.
      {.name = "temporal-tv",
       .iterations = 200,
       .joins_frames = true,
       .arrays = std::max(Cg::arrays, Fista::arrays + TotalVariation::arrays(1)),
       .lambda_per_noise = 0.45,
       .ridge = 3e-4,
       .penalty = temporal_variation},
      {.name = "llr",
       .iterations = 200,
       .shifts = true,
       .blocks = true,
       .joins_frames = true,
       .arrays = std::max(CgSense::arrays, Fista::arrays),
       .lambda_per_noise = 0.45,
       .penalty = low_rank_penalty}};
  return table;
}

void MethodSettings::declare(Options& options) {
  options.heading("Method");
  options
      .add("method", name,
           "The method; cg is CG-SENSE, wavelet is L1-wavelet, and llr is locally low rank")
      .one_of(names_in(methods()));
  options
      .add("iterations", iterations, "Steps to take at most (default: 100 for cg, otherwise 200)")
      .within(1, 1e7);
  options.add("lambda", lambda, "The penalty's weight (default: from the noise)").within(0, 1e300);
  options
      .add("lambda-relative", lambda_relative,
           "The same, over the largest eigenvalue of A^H A for cg, and otherwise over max |A^H y|")
      .within(0, 1e3);
  options.add("shifts", shifts, "Move the wavelets or blocks at random in each step (default: on)");
  options.heading("Time");
  options.add("cyclic", cyclic,
              "temporal-tv joins the last frame to the first (default: along phase)");
  options.add("block", block, "The side of llr's blocks, in pixels (default: 8)").within(1, 64);
  options
      .add("ridge", ridge,
           "The weight of |x|^2 / 2 (default: 3e-4 of the largest eigenvalue for temporal-tv, and "
           "0 for llr)")
      .within(0, 1e300);
  options.add("lambda-space", lambda_space, "Add total variation in space, with this weight")
      .within(0, 1e300);
}

void MethodSettings::complete(bool has_basis) {
  const bool joins = method().joins_frames;
  refuse_idle({{"iterations", iterations && !iterates()},
               {"lambda", lambda && !iterates()},
               {"lambda-relative", lambda_relative && !iterates()},
               {"shifts", shifts && !method().shifts},
               {"cyclic", cyclic && !has_ends()},
               {"block", block && !method().blocks},
               {"ridge", ridge && !joins},
               {"lambda-space", lambda_space && !joins},
               {"basis", has_basis && (!iterates() || has_ends())}},
              "on " + name, "use another --method");
  refuse_idle({{"ridge", ridge && has_basis}, {"lambda-space", lambda_space && has_basis}},
              "beside --basis", "drop that");
  refuse_rivals({{"lambda", lambda.has_value()}, {"lambda-relative", lambda_relative.has_value()}},
                "the penalty's weight");
  if (iterates()) iterations = iterations.value_or(method().iterations);
  if (method().shifts) shifts = shifts.value_or(true);
  if (method().blocks) block = block.value_or(8);
}

// The largest singular value of m x n numbers of noise is about sqrt(m) + sqrt(n) deviations.
double MethodSettings::lambda_per_noise(Index frames, const Shape& image) const {
  if (!block) return method().lambda_per_noise;
  const auto pixels = static_cast<double>(LocallyLowRank::pixels(image, *block));
  return method().lambda_per_noise * (std::sqrt(pixels) + std::sqrt(static_cast<double>(frames))) /
         2;
}

Index MethodSettings::bytes_per_frame(const Shape& frame) const {
  return method().arrays * element_count(frame) * Index{sizeof(Complex)} +
         (block ? LocallyLowRank::bytes_per_frame(frame, blocks_of(*this)) : 0);
}

}  // namespace ff::mri
