#include "src/emc/data/rotation_patches.hpp"

#include <numbers>
#include <numeric>

#include "kernels/emc/softmax.hpp"
#include "src/emc/data/halving.hpp"

namespace ff::emc {

RotationPatches::RotationPatches(const Sampling& sampling, double radius)
    : sampling_(sampling),
      radius_(radius),
      patches_of_mode_(static_cast<int>(ceil_div(std::ssize(sampling.rotations), patch_size))) {
  std::vector<Quaternion> places;
  for (auto [quaternion, weight] : sampling.rotations) {
    if (quaternion[0] < 0) std::ranges::transform(quaternion, quaternion.begin(), std::negate<>());
    places.push_back(quaternion);
  }
  std::vector<int> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  add_node(order, places, 0);

  const auto fill_patch = [&] {
    while (hypotheses_.size() % patch_size != 0)
      hypotheses_.emplace_back(Hypothesis(hypotheses_.back())).weight = 0;
  };
  for (Index mode = 0; mode < sampling.rotating_modes; ++mode) {
    for (const int rotation : order)
      hypotheses_.push_back(sampling.hypothesis(rotation * sampling.rotating_modes + mode));
    fill_patch();
  }
  for (Index number = sampling.count() - sampling.still_modes; number < sampling.count();
       ++number) {
    hypotheses_.push_back(sampling.hypothesis(number));
    fill_patch();
  }
}

Index RotationPatches::count(const Sampling& sampling) {
  return ceil_div(std::ssize(sampling.rotations), patch_size) * sampling.rotating_modes +
         sampling.still_modes;
}

int RotationPatches::add_node(std::span<int> numbers, const std::vector<Quaternion>& places,
                              int first_patch) {
  const auto own = static_cast<int>(nodes_.size());
  nodes_.emplace_back();
  Quaternion sum{1e-9, 0, 0, 0};
  for (const int number : numbers)
    std::ranges::transform(sum, places[number], sum.begin(), std::plus<>());
  Node node{unit(sum), 0, 0, -1, 0};
  if (std::ssize(numbers) <= patch_size) {
    std::ranges::sort(numbers);
    node.patch = first_patch;
    node.reach = radius_;
    for (const int number : numbers)
      node.reach = std::max(node.reach, 1.5 * angle_between(node.middle, places[number]));
  } else {
    const Index half =
        halve(numbers, patch_size, [&](int number) -> const Quaternion& { return places[number]; });
    add_node(numbers.first(half), places, first_patch);
    node.second =
        add_node(numbers.subspan(half), places, first_patch + static_cast<int>(half / patch_size));
    for (const Node& below : std::span(nodes_).subspan(own + 1)) {
      if (below.patch >= 0)
        node.reach = std::max(node.reach, below.reach + angle_between(node.middle, below.middle));
    }
  }
  node.least_closeness = node.reach < std::numbers::pi ? std::cos(node.reach / 2) : 0;
  nodes_[own] = node;
  return own;
}

// It moves the centres that are near the node to the front, which leaves its parent's in place.
void RotationPatches::collect(int node, std::span<Quaternion> centres, int offset,
                              std::vector<int>& found) const {
  const Node& own = nodes_[node];
  const auto is_near = [&](const Quaternion& centre) {
    return closeness(centre, own.middle) >= own.least_closeness;
  };
  if (own.patch >= 0) {
    if (std::ranges::any_of(centres, is_near)) found.push_back(offset + own.patch);
    return;
  }
  centres = {centres.begin(), std::partition(centres.begin(), centres.end(), is_near)};
  if (centres.empty()) return;
  collect(node + 1, centres, offset, found);
  collect(own.second, centres, offset, found);
}

std::vector<int> RotationPatches::near(const Sampling& listed, std::span<const int> numbers) const {
  const Index modes = sampling_.rotating_modes;
  std::vector<int> found;
  std::vector<Quaternion> centres;
  for (int mode = 0; mode < modes; ++mode) {
    centres.clear();
    for (const int number : numbers) {
      if (number < 0 || number >= std::ssize(listed.rotations) * modes || number % modes != mode)
        continue;
      for (const Quaternion& element : sampling_.symmetry)
        centres.push_back(compose(listed.rotations[number / modes].quaternion, element));
    }
    const std::size_t before = found.size();
    collect(0, centres, mode * patches_of_mode_, found);
    // A user's fine rotations may leave a gap where the coarse ones have none.
    if (centres.empty() || found.size() > before) continue;
    const auto nearest = std::ranges::max_element(nodes_, {}, [&](const Node& node) {
      return node.patch < 0 ? -1 : closeness(centres[0], node.middle);
    });
    found.push_back(mode * patches_of_mode_ + nearest->patch);
  }
  for (int still = 0; still < sampling_.still_modes; ++still)
    found.push_back(static_cast<int>(modes) * patches_of_mode_ + still);
  return found;
}

}  // namespace ff::emc
