#include "jobs/tomo/projection_feed.hpp"

namespace ff::jobs {

ProjectionFeed::ProjectionFeed(const Context& context, const ScanInput& input,
                               const tomo::Geometry& geometry, const std::vector<Load>& loads,
                               bool whole)
    : context_(context), input_(input), whole_(whole) {
  const int rank = context.world.rank();
  Index most_values = 0;
  for (const Load& load : loads) {
    readers_.push_back(input.reader(geometry, load));
    most_values = std::max(most_values, element_count(shape_of(readers_.back().box_in_file(rank))));
  }
  if (loads.size() < 2 || !reads_ahead(input)) return;
  ahead_.emplace(input.scan().projections, most_values, context.device());
  ahead_->start(readers_[0].box_in_file(rank));
}

Array<float> ProjectionFeed::next() {
  tomo::CorrectedShare share;
  {
    std::optional<Progress> progress;
    if (readers_.size() == 1) progress.emplace(context_.console, "reading");
    share = readers_.at(taken_++).read(
        context_.world, context_.device(),
        [&](double done) {
          if (progress) progress->update(done);
        },
        ahead_ ? ahead_->finish() : View<const float>());
  }
  faults_.add(share.faults);
  dead_columns_ += share.dead_columns;
  if (taken_ == readers_.size()) {
    input_.report(faults_, dead_columns_, whole_);
  } else if (ahead_) {
    ahead_->start(readers_[taken_].box_in_file(context_.world.rank()));
  }
  return std::move(share.projections);
}

}  // namespace ff::jobs
