#include "src/solve/penalties.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "kernels/core/random.hpp"

namespace ff {
namespace {

/// Ranks may split the axes before `first_whole`.
Voxels voxels_of(const Space& images, const std::vector<int>& axes, int first_whole = 0) {
  const Voxels voxels(images.shape, images.parts, axes);
  ensure(std::ranges::none_of(
             axes, [&](int axis) { return axis >= first_whole && images.is_split(axis); }),
         "a penalty has no halos along that axis");
  return voxels;
}

/// Keeps the names of several penalties apart.
class NumberedState final : public State {
 public:
  NumberedState(State& state, std::size_t number)
      : state_(state), suffix_(fmt::format(" {}", number)) {}

  void array(const std::string& name, const View<float>& part, const Space& space) override {
    state_.array(name + suffix_, part, space);
  }
  void bytes(const std::string& name, std::string& content) override {
    state_.bytes(name + suffix_, content);
  }

 private:
  State& state_;
  std::string suffix_;
};

}  // namespace

TotalVariation::TotalVariation(const Space& images, Settings settings)
    : settings_(std::move(settings)),
      voxels_(voxels_of(images, settings_.axes, 1)),
      fields_(images.repeated(std::ssize(settings_.axes))),
      field_(fields_.make_vector()),
      estimate_(images.make_vector()) {
  voxels_.periodic = settings_.periodic;
  voxels_.is_split = voxels_.components[0] != Voxels::uncoupled && images.whole[0] > 1 &&
                     images.holders.max(images.is_split(0) ? 1 : 0) > 0;
  if (voxels_.is_split) halo_.emplace(images, settings_.periodic);
  fill(field_, 0);
}

void TotalVariation::subtract_divergence_from(const View<const float>& image,
                                              const View<float>& result) const {
  const Range along_first = Range{0, 1}.shifted(voxels_.components[0]);
  subtract_divergence(voxels_, image, field_,
                      halo_ ? halo_->after(field_.part(along_first)) : View<const float>(),
                      settings_.mask, settings_.bounds, result);
}

void TotalVariation::prox(float weight, const View<float>& image) {
  const auto axes =
      std::ranges::count_if(settings_.axes, [&](int axis) { return voxels_.couples(axis); });
  const float step = 0.25F / static_cast<float>(std::max<Index>(axes, 1));  // 1 / |D|^2
  if (axes == 1 && voxels_.couples(0) && voxels_.parts == 2 && !voxels_.periodic && !halo_) {
    const Shape frames{voxels_.sides[0], voxels_.strides[0]};
    const View<float> in_time = field_.part(Range{0, 1}.shifted(voxels_.components[0]));
    return smooth_in_time(step, weight, floats_as<Complex>(in_time, frames),
                          floats_as<Complex>(image, frames));
  }
  for (int i = 0; i < dual_steps; ++i) {
    subtract_divergence_from(image, estimate_);
    add_gradient(voxels_, estimate_, halo_ ? halo_->before(estimate_) : View<const float>(), step,
                 weight, field_);
  }
  subtract_divergence_from(image, image);
}

WaveletSparsity::WaveletSparsity(const Space& images, Settings settings)
    : settings_(std::move(settings)), voxels_(voxels_of(images, settings_.axes)) {}

Lattice WaveletSparsity::next_lattice() {
  Lattice lattice;
  if (!settings_.shifts) return lattice;
  const RandomWords words = random_words(settings_.seed, 0, calls_++);
  const std::array shifts{words.a, words.b, words.c, words.d};
  for (const int axis : settings_.axes)
    lattice.origin[axis] = shifts.at(voxels_.components[axis]) % voxels_.sides[axis];
  return lattice;
}

// The four taps are (cos 15 cos 60, cos 15 sin 60, sin 15 sin 60, -sin 15 cos 60) in degrees, so
// two reflections of pairs apply them in place, and leave the smooth part at every other point.
void WaveletSparsity::prox(float weight, const View<float>& image) {
  constexpr Index fewest_points = 16;  // that a level after the first still halves
  Lattice lattice = next_lattice();
  const auto is_long = [&](int axis) { return lattice.points(voxels_, axis) >= fewest_points; };
  std::vector<std::pair<Lattice, Reflection>> passes;
  for (int level = 0; level == 0 || std::ranges::any_of(settings_.axes, is_long); ++level) {
    Lattice coarser = lattice;
    for (const int axis : settings_.axes) {
      if (lattice.points(voxels_, axis) < (level == 0 ? 4 : fewest_points)) continue;
      passes.emplace_back(lattice, Reflection{axis, 1, 0.5F, 0.8660254038F});
      passes.emplace_back(lattice, Reflection{axis, 3, 0.9659258263F, 0.2588190451F});
      coarser.spacing[axis] *= 2;
    }
    lattice = coarser;
  }
  for (const auto& [points, pairs] : passes) reflect_pairs(voxels_, points, pairs, image);
  soft_threshold(voxels_, lattice, weight, image);
  std::reverse(passes.begin(), passes.end());
  for (const auto& [points, pairs] : passes) reflect_pairs(voxels_, points, pairs, image);
}

void PenaltySum::add(double weight, std::unique_ptr<Penalty> penalty) {
  terms_.push_back(
      {weight, std::move(penalty), terms_.empty() ? Array<float>() : space_.make_vector()});
  if (terms_.size() > 1) fill(terms_.back().taken, 0);
}

void PenaltySum::prox(float weight, const View<float>& image) {
  for (const Term& term : terms_) {
    if (term.taken.given()) axpby(-1, term.taken, 1, image);
  }
  for (const Term& term : terms_) {
    if (term.taken.given()) {
      axpby(1, term.taken, 1, image);
      copy(image, term.taken);
    }
    term.penalty->prox(static_cast<float>(weight * term.weight), image);
    if (term.taken.given()) axpby(-1, image, 1, term.taken);
  }
}

void PenaltySum::visit(State& state) {
  for (std::size_t i = 0; i < terms_.size(); ++i) {
    NumberedState own(state, i);
    terms_[i].penalty->visit(own);
    if (i > 0) own.array("taken", terms_[i].taken, space_);
  }
}

}  // namespace ff
