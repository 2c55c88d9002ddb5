#include "src/tomo/align/flow_field.hpp"

#include "kernels/core/elementwise.hpp"
#include "src/core/blur.hpp"

namespace ff::tomo {
namespace {

constexpr Index voxels_per_node = 4;

double ratio_of(Index a, Index b) {
  return static_cast<double>(a) / static_cast<double>(b);
}

}  // namespace

FlowField::FlowField(Index keys, const Shape& volume) : volume_(volume), shape_{3} {
  for (const Index side : volume) shape_.push_back(ceil_div(side, voxels_per_node));
  keys_.assign(keys, std::vector<float>(element_count(shape_)));
}

FlowField::FlowField(const KeyFields& fields, const Shape& their_volume, const Shape& volume)
    : FlowField(fields.shape[0], volume) {
  const Field field(fields.view(), their_volume);
  const Index nodes = element_count(shape_) / 3;
  const auto place = [&](Index node, std::size_t axis) {
    const auto index = static_cast<double>(node % shape_[axis + 1]);
    return static_cast<float>((index + 0.5) * ratio_of(their_volume[axis], shape_[axis + 1]) - 0.5);
  };
  for_each(Cpu{}, std::ssize(keys_) * nodes, [&](Index i) {
    const Index node = i % nodes;
    const Shift shift =
        FieldReader(field, {static_cast<int>(i / nodes), 0})
            .at(place(node, 2), place(node / shape_[3], 1), place(node / shape_[3] / shape_[2], 0));
    const std::array parts{shift.x, shift.y, shift.z};
    for (Index part = 0; part < 3; ++part) {
      keys_[i / nodes][part * nodes + node] =
          parts.at(part) * static_cast<float>(ratio_of(volume[2 - part], their_volume[2 - part]));
    }
  });
}

KeyFields FlowField::keys() const {
  const Index nodes = element_count(shape_) / 3;
  std::vector<Shift> shifts;
  shifts.reserve(keys_.size() * nodes);
  for (const std::vector<float>& key : keys_) {
    for (Index i = 0; i < nodes; ++i)
      shifts.push_back({key[i], key[nodes + i], key[2 * nodes + i]});
  }
  return {{std::ssize(keys_), shape_[1], shape_[2], shape_[3]}, std::move(shifts)};
}

void FlowField::smooth(double voxels, std::vector<float>& values) const {
  for (std::size_t axis = 3; axis > 0; --axis)
    values = blurred(values, shape_, axis, voxels * ratio_of(shape_[axis], volume_[axis - 1]));
}

float FlowField::steepness(const std::vector<float>& key) const {
  std::vector<float> sums(key.size());
  for_each(Cpu{}, std::ssize(key), [&](Index i) {
    Index stride = 1;
    for (std::size_t axis = 3; axis > 0; stride *= shape_[axis--]) {
      const Index at = i / stride % shape_[axis];
      const float change = std::max(std::abs(key[i] - key[at > 0 ? i - stride : i]),
                                    std::abs(key[i] - key[at + 1 < shape_[axis] ? i + stride : i]));
      sums[i] += change * static_cast<float>(ratio_of(shape_[axis], volume_[axis - 1]));
    }
  });
  return std::ranges::max(sums);
}

// d = -S(e g) / (S(g^2) + 0.05 mean S(g^2)) for each component. The keys are then smoothed,
// weighted by the edges, which carries them into the air, where they would otherwise fold.
FlowField::Step FlowField::step(std::vector<float> squares,
                                std::vector<std::vector<float>> products, double smoothing) {
  const std::size_t nodes = squares.size() / 3;
  smooth(smoothing, squares);
  const double mean =
      std::reduce(squares.begin(), squares.end(), 0.0) / static_cast<double>(squares.size());
  if (!(mean > 0)) return {};
  std::vector<float> weights(squares.size());
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const std::size_t node = i % nodes;
    weights[i] = static_cast<float>(
        (squares[node] + squares[nodes + node] + squares[2 * nodes + node]) / (3 * mean) + 1e-6);
  }
  std::vector<float> weights_around = weights;
  smooth(voxels_per_node, weights_around);
  for (std::vector<float>& flow : products) {
    smooth(smoothing, flow);
    for (std::size_t i = 0; i < flow.size(); ++i)
      flow[i] = static_cast<float>(std::clamp(-flow[i] / (squares[i] + 0.05 * mean), -1.0, 1.0));
  }
  Step sums{};
  for (std::size_t key = 1; key < keys_.size(); ++key) {
    std::vector<float> next = keys_[key];
    for (std::size_t i = 0; i < next.size(); ++i)
      next[i] = weights[i] * (next[i] + products[key][i] - products[0][i]);
    smooth(voxels_per_node, next);
    std::ranges::transform(next, weights_around, next.begin(), std::divides());
    constexpr float steepest = 0.7F;
    while (steepness(next) > steepest) smooth(voxels_per_node, next);
    for (std::size_t i = 0; i < next.size(); ++i) {
      sums.change += weights[i] * std::pow(next[i] - keys_[key][i], 2);
      sums.size += weights[i] * std::pow(next[i], 2);
    }
    keys_[key] = std::move(next);
  }
  const auto count = static_cast<double>(nodes * (keys_.size() - 1));
  return {std::sqrt(sums.change / count), std::sqrt(sums.size / count)};
}

}  // namespace ff::tomo
