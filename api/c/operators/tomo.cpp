// tomo.Projector
#include "api/c/deformation.hpp"
#include "api/c/operators/operator.hpp"
#include "kernels/core/permute.hpp"
#include "src/tomo/project.hpp"

namespace ff::api {
namespace {

/// Where view, row and column stand among the named axes.
std::vector<int> places_of_axes(const std::string& axes) {
  const Source probe = memory_source("the projections", nullptr, {}, {1, 2, 3}, Device::cpu);
  const Shape lengths = tomo::as_projections(probe, axes)->shape();
  return {static_cast<int>(lengths[0]) - 1, static_cast<int>(lengths[1]) - 1,
          static_cast<int>(lengths[2]) - 1};
}

bool has_no_views(Keywords& keywords) {
  return keywords.is_empty("angles") || keywords.is_empty("vectors");
}

class ProjectorOperator final : public Operator {
 public:
  ProjectorOperator(const Run& run, Keywords& keywords) : grid_(run.ranks, {}) {
    tomo::ProjectSettings settings = read(keywords);
    const bool flat = domain.size() == 2;
    if (settings.detector.size() + 1 != domain.size()) {
      throw InputError(
          fmt::format("--shape has {} sides, and --detector {}.\nGive Z,Y,X with ROWS,COLUMNS, or "
                      "Y,X with a number of columns.",
                      domain.size(), settings.detector.size()));
    }
    if (flat) settings.detector.insert(settings.detector.begin(), 1);
    const std::vector<int> places = places_of_axes(settings.axes);
    if (has_no_views(keywords)) {
      set_range({0, settings.detector[0], settings.detector[1]}, places);
      return;
    }
    const Shape volume{flat ? 1 : domain[0], domain[domain.size() - 2], domain.back()};
    geometry_ =
        settings.geometry.around(volume, degrees_to_project(run.log, settings), settings.detector)
            .used;
    geometry_.deformation = settings.deform.load(run, geometry_, !settings.matched);
    kernels_ = settings.compute.projector(
        run, settings.matched ? tomo::BackProjection::matched : tomo::BackProjection::voxel_driven,
        true);
    set_range(geometry_.projections(), places);
    if (flat && is_about_z(geometry_) && tomo::RowMap(geometry_).aligned() &&
        tomo::RowMap(geometry_).slices_touching({0, 1}) == Range{0, 1})
      stack_as_planes(run.device(), places);
  }

  void forward(const GivenItems& x, const Items& y) override {
    tomo::Projector& projector = projector_for(x.extent(0));
    const Shape& shape = projector.range().shape;
    const Items made = is_reordered(shape) ? scratch_.get(0, shape) : y.reshaped(shape);
    projector.forward(x.reshaped(projector.domain().shape), made);
    if (is_reordered(shape)) permute<float>(made, order_, y);
  }

  void adjoint(const GivenItems& y, const Items& x) override {
    tomo::Projector& projector = projector_for(y.extent(0));
    const Shape& shape = projector.range().shape;
    GivenItems given = y.reshaped(shape);
    if (is_reordered(shape)) {
      const Items ordered = scratch_.get(0, shape);
      permute<float>(y.reshaped({shape[order_[0]], shape[order_[1]], shape[order_[2]]}), places_,
                     ordered);
      given = ordered;
    }
    projector.adjoint(given, x.reshaped(projector.domain().shape));
  }

  void normal(const GivenItems& x, const Items& z) override {
    tomo::Projector& projector = projector_for(x.extent(0));
    const Items between = scratch_.get(0, projector.range().shape);
    projector.forward(x.reshaped(projector.domain().shape), between);
    projector.adjoint(between, z.reshaped(projector.domain().shape));
  }

 private:
  tomo::ProjectSettings read(Keywords& keywords) {
    tomo::ProjectSettings settings;
    settings.matched = true;
    const auto of_views = [&](const std::string& name) {
      return keywords.is_empty(name) && has_no_views(keywords) ? nullptr : keywords.source(name);
    };
    settings.angles.list = of_views("angles");
    settings.geometry.vectors = of_views("vectors");
    settings.geometry.shifts = of_views("shifts");
    settings.deform = deformation_in(keywords);
    Options all;
    settings.declare(all);
    Options options;
    options.add("shape", domain, "the volume's sides")
        .shown_as("[Z,]Y,X")
        .length({2, 3})
        .within(1, tomo::longest_side)
        .required();
    options.add("detector", settings.detector, "its pixels")
        .shown_as("[ROWS,]COLUMNS")
        .length({1, 2})
        .within(1, tomo::longest_side)
        .required();
    options.adopt(all, {"detector", "scale", "split"});
    keywords.apply(options);
    return settings;
  }

  void set_range(const Shape& projections, const std::vector<int>& places) {
    places_ = places;
    range.resize(3);
    for (int axis = 0; axis < 3; ++axis) {
      order_[places[axis]] = axis;
      range[places[axis]] = projections[axis];
    }
    if (domain.size() == 2) range.erase(range.begin() + places[1]);
  }

  /// A batch of slices becomes a volume whose slices each have their own row.
  void stack_as_planes(Device device, const std::vector<int>& places) {
    set_range(geometry_.projections(),
              places[0] < places[2] ? std::vector{1, 0, 2} : std::vector{2, 0, 1});
    together = tomo::planes_per_pass(device);
    geometry_.voxel.z = 1;
    geometry_.center.z = 0;
    for (tomo::ViewVectors& view : geometry_.views) {
      view.middle.z = 0;
      view.v = {0, 0, 1};
    }
  }

  /// Whether the caller's axes put the values in another order than the projector's.
  [[nodiscard]] bool is_reordered(const Shape& projections) const {
    std::vector<int> moving = order_;
    std::erase_if(moving, [&](int axis) { return projections[axis] == 1; });
    return !std::ranges::is_sorted(moving);
  }

  tomo::Projector& projector_for(Index items) {
    std::unique_ptr<tomo::Projector>& projector = projectors_[items];
    if (projector) return *projector;
    tomo::Geometry geometry = geometry_;
    if (items > 1) geometry.volume[0] = geometry.rows = items;
    const tomo::Share all{
        {0, std::ssize(geometry.views)}, {0, geometry.rows}, {0, geometry.volume[0]}};
    projector = std::make_unique<tomo::Projector>(geometry, all, grid_, kernels_);
    return *projector;
  }

  RankGrid grid_;
  tomo::Geometry geometry_;
  tomo::ProjectorSettings kernels_;
  std::vector<int> order_{0, 1, 2};  ///< which of view, row and column each of the caller's axes is
  std::vector<int> places_{0, 1, 2};                              ///< the inverse of that
  std::map<Index, std::unique_ptr<tomo::Projector>> projectors_;  ///< by their number of items
  Scratch scratch_;
};

}  // namespace

std::unique_ptr<Operator> make_projector(const Run& run, Keywords& keywords, const Operator*) {
  return std::make_unique<ProjectorOperator>(run, keywords);
}

}  // namespace ff::api
