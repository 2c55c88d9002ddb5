#include "jobs/tomo/projection_feed.hpp"

#include "jobs/host_plan.hpp"
#include "kernels/core/boxes.hpp"

namespace ff::jobs {
namespace {

using Readers = std::vector<tomo::ShareReader>;

Readers readers_of(const ScanInput& input, const tomo::Geometry& geometry,
                   const std::vector<Shares>& loads) {
  Readers readers;
  readers.reserve(loads.size());
  for (const Shares& load : loads) readers.push_back(input.reader(geometry, load));
  return readers;
}

/// The most values that are read ahead at once; none where the loads are not.
std::optional<Index> values_ahead(const ScanInput& input, const Readers& readers, int rank) {
  if (readers.size() < 2 || !ProjectionFeed::reads_ahead(input)) return std::nullopt;
  Index most = 0;
  for (const tomo::ShareReader& reader : readers)
    most = std::max(most, volume_of(reader.box_in_file(rank)));
  return most;
}

std::vector<io::Reads> stages_of(const ScanInput& input, const Readers& readers, int rank) {
  const bool fetched = values_ahead(input, readers, rank).has_value();
  std::vector<io::Reads> stages;
  stages.reserve(readers.size());
  for (const tomo::ShareReader& reader : readers) stages.push_back(reader.reads(rank, fetched));
  return stages;
}

}  // namespace

ProjectionFeed::ProjectionFeed(const Context& context, const ScanInput& input,
                               const tomo::Geometry& geometry, const std::vector<Shares>& loads,
                               bool whole)
    : context_(context),
      input_(input),
      whole_(whole),
      readers_(readers_of(input, geometry, loads)),
      plan_(stages_of(input, readers_, context.world.rank()), context.world) {
  const int rank = context.world.rank();
  const std::optional<Index> most_values = values_ahead(input, readers_, rank);
  if (!most_values) return;
  ahead_.emplace(input.scan().projections, *most_values, context.device());
  plan_.begin(0);
  ahead_->start(readers_[0].box_in_file(rank));
}

void ProjectionFeed::count_host_memory(const Context& context, const ScanInput& input,
                                       const tomo::Geometry& geometry,
                                       const std::vector<Shares>& loads) {
  const int rank = context.world.rank();
  const Readers readers = readers_of(input, geometry, loads);
  HostPlan& host = *context.host;
  host.chunks += io::ReadPlan::bytes(stages_of(input, readers, rank), context.world);
  host.add_passing(readers[0].passing_bytes(rank));
  if (context.device() == Device::cpu) return;
  host.locked += readers[0].locked_bytes(rank) +
                 std::min(values_ahead(input, readers, rank).value_or(0), io::transfer_values) *
                     Index{sizeof(float)};
}

Array<float> ProjectionFeed::next() {
  tomo::CorrectedShare share;
  {
    std::optional<Progress> progress;
    if (readers_.size() == 1) progress.emplace(context_.console, "reading");
    plan_.begin(taken_);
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
    plan_.begin(taken_);
    ahead_->start(readers_[taken_].box_in_file(context_.world.rank()));
  }
  return std::move(share.projections);
}

}  // namespace ff::jobs
