// holo.Propagator and holo.Synthesis
#include "api/c/operators/operator.hpp"
#include "kernels/core/permute.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/core/length.hpp"
#include "src/holo/optics_settings.hpp"
#include "src/holo/synthesis.hpp"

namespace ff::api {
namespace {

/// Reads the shape, the mode and the lengths, beside any options that are declared already. It
/// returns the distances, and leaves the optics' own at the first.
std::vector<double> read_optics(Keywords& keywords, Options& options, holo::Optics& optics) {
  holo::LightSettings light;
  Shape shape;
  options.add("shape", shape, "the picture's sides")
      .shown_as("Y,X")
      .length({2})
      .within(1, holo::longest_side)
      .required();
  options.add("mode", optics.mode, holo::mode_names(), "");
  light.declare(options, "0mm");
  keywords.apply(options);
  light.complete(false, optics);
  optics.hogels.height = static_cast<int>(shape[0]);
  optics.hogels.width = static_cast<int>(shape[1]);
  holo::default_lengths(light.distance, {0});
  std::vector<double> distances = parse_lengths(
      light.distance, "--distance", holo::distance_range.least, holo::distance_range.most);
  optics.distance = distances[0];
  return distances;
}

class PropagatorOperator final : public Operator {
 public:
  explicit PropagatorOperator(Keywords& keywords) {
    Options options;
    distances_ = read_optics(keywords, options, optics_);
    complex = true;
    range = domain = {optics_.channels(), optics_.hogels.height, optics_.hogels.width};
    if (distances_.size() > 1) range.insert(range.begin(), std::ssize(distances_));
  }

  void forward(const GivenItems& x, const Items& y) override {
    for (Index plane = 0; plane < std::ssize(distances_); ++plane) {
      const Items own = y.flat().part(Range{0, x.size()}.shifted(plane * x.size()));
      copy(x, own);
      propagate(plane, false, own);
    }
  }

  void adjoint(const GivenItems& y, const Items& x) override {
    for (Index plane = 0; plane < std::ssize(distances_); ++plane) {
      const Items own = plane == 0 ? x : scratch_.get(0, x.shape());
      copy(y.flat().part(Range{0, x.size()}.shifted(plane * x.size())), own);
      propagate(plane, true, own);
      if (plane > 0) axpby(1, own, 1, x);
    }
  }

 private:
  void propagate(Index plane, bool back, const Items& fields) {
    holo::Optics optics = optics_;
    optics.distance = distances_[plane];
    holo::Passage& passage = passages_.try_emplace(plane, optics, fields.device()).first->second;
    const Items channels = fields.reshaped({optics.channels(), fields.size() / optics.channels()});
    for (Index channel = 0; channel < optics.channels(); ++channel)
      passage.propagate(channel, back, item_of<Complex>(channels, channel, optics.plane()));
  }

  holo::Optics optics_;
  std::vector<double> distances_;
  std::map<Index, holo::Passage> passages_;
  Scratch scratch_;
};

class SynthesisOperator final : public Operator {
 public:
  explicit SynthesisOperator(Keywords& keywords) {
    Shape grid;
    Options options;
    options.add("grid", grid, "the views")
        .shown_as("ROWS,COLUMNS")
        .length({2})
        .within(1, holo::most_views_per_axis)
        .required();
    if (read_optics(keywords, options, optics_).size() > 1)
      throw InputError("--distance of holo.Synthesis takes one length.");
    holo::Hogels& hogels = optics_.hogels;
    hogels.down = static_cast<int>(grid[0]);
    hogels.across = static_cast<int>(grid[1]);
    if (hogels.views() > holo::most_views ||
        std::ranges::max(hogels.plane()) > holo::longest_side) {
      throw InputError(fmt::format(
          "--grid and --shape give {} views and a hologram of {}, over the limits of {} and {} a "
          "side.",
          hogels.views(), describe_shape(hogels.plane()), holo::most_views, holo::longest_side));
    }
    complex = true;
    domain = {optics_.channels(), hogels.down, hogels.across, hogels.height, hogels.width};
    range = {optics_.channels(), hogels.rows(), hogels.columns()};
  }

  void forward(const GivenItems& x, const Items& y) override {
    for (Index channel = 0; channel < optics_.channels(); ++channel) {
      const View<Complex> plane = item_of<Complex>(by_channel(y), channel, optics_.plane());
      permute(item_of<const Complex>(by_channel(x), channel, {domain.begin() + 1, domain.end()}),
              {2, 0, 3, 1}, plane);
      synthesis(y.device()).forward(channel, plane);
    }
  }

  void adjoint(const GivenItems& y, const Items& x) override {
    const Items room = scratch_.get(0, {1, y.size() / optics_.channels()});
    for (Index channel = 0; channel < optics_.channels(); ++channel) {
      copy(by_channel(y).part({channel, channel + 1}), room);
      synthesis(y.device()).adjoint(channel, item_of<Complex>(room, 0, optics_.plane()));
      permute(item_of<const Complex>(room, 0, {domain[3], domain[1], domain[4], domain[2]}),
              {1, 3, 0, 2}, item_of<Complex>(by_channel(x), channel, optics_.plane()));
    }
  }

 private:
  template <class Float>
  [[nodiscard]] View<Float> by_channel(const View<Float>& item) const {
    return item.reshaped({optics_.channels(), item.size() / optics_.channels()});
  }

  holo::Synthesis& synthesis(Device device) {
    return synthesis_ ? *synthesis_ : synthesis_.emplace(optics_, device);
  }

  holo::Optics optics_;
  std::optional<holo::Synthesis> synthesis_;
  Scratch scratch_;
};

}  // namespace

std::unique_ptr<Operator> make_propagator(const Run&, Keywords& keywords, const Operator*) {
  return std::make_unique<PropagatorOperator>(keywords);
}

std::unique_ptr<Operator> make_synthesis(const Run&, Keywords& keywords, const Operator*) {
  return std::make_unique<SynthesisOperator>(keywords);
}

}  // namespace ff::api
