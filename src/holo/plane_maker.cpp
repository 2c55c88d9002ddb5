#include "src/holo/plane_maker.hpp"

namespace ff::holo {

PlaneMaker::PlaneMaker(const Plan& plan, const ViewSamples& views,
                       const View<const float>& disparity, Device device)
    : plan_(plan), views_(views) {
  if (plan.optics.method == Method::hogels) {
    by_hogels_.emplace(plan.optics, device);
    return;
  }
  if (plan.needs_view_maps() && plan.share.size() > 0)
    maps_ = plan.scene_depth().of_each_view(disparity);
  by_overlap_.emplace(plan.optics, plan.phases(), device);
}

void PlaneMaker::make(Index own, const View<Complex>& field) {
  const Rays rays = plan_.rays(views_, own);
  const Index channel = plan_.share.channel(own);
  if (by_hogels_) by_hogels_->make(rays, channel, field);
  if (by_overlap_) by_overlap_->make(plan_.fitted(rays), maps_.disparities, channel, field);
}

PlaneStream::PlaneStream(const Run& run, const Plan& plan, const View<const float>& disparity)
    : views_(plan.load_views(run)), maker_(plan, views_, disparity, run.device()) {
  for (Index i = 0; i < std::min<Index>(plan.share.size(), 2); ++i)
    fields_.at(i) = Array<Complex>(plan.optics.plane(), run.device());
}

View<const Complex> PlaneStream::plane(Index own) {
  const Array<Complex>& field = fields_.at(own % 2);
  if (std::exchange(held_.at(own % 2), own) != own) maker_.make(own, field);
  return field;
}

}  // namespace ff::holo
