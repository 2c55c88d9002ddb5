#include "src/tomo/prepare/projection_feed.hpp"

#include "kernels/core/boxes.hpp"
#include "src/core/host_plan.hpp"

namespace ff::tomo {
namespace {

using Readers = std::vector<ShareReader>;

Readers readers_of(const ScanInput& input, const Geometry& geometry,
                   const std::vector<Shares>& passes) {
  Readers readers;
  readers.reserve(passes.size());
  for (const Shares& shares : passes) readers.push_back(input.reader(geometry, shares));
  return readers;
}

/// The most values that are read ahead at once; nothing if passes are not read ahead.
std::optional<Index> values_ahead(const ScanInput& input, const Readers& readers, int rank) {
  if (readers.size() < 2 || !ProjectionFeed::reads_ahead(input)) return std::nullopt;
  Index most = 0;
  for (const ShareReader& reader : readers)
    most = std::max(most, volume_of(reader.box_in_file(rank)));
  return most;
}

std::vector<Reads> stages_of(const ScanInput& input, const Readers& readers, int rank) {
  const bool fetched = values_ahead(input, readers, rank).has_value();
  std::vector<Reads> stages;
  stages.reserve(readers.size());
  for (const ShareReader& reader : readers) stages.push_back(reader.reads(rank, fetched));
  return stages;
}

}  // namespace

ProjectionFeed::ProjectionFeed(const Run& run, const ScanInput& input, const Geometry& geometry,
                               const std::vector<Shares>& passes, Device device, bool whole)
    : run_(run),
      input_(input),
      device_(device),
      whole_(whole),
      readers_(readers_of(input, geometry, passes)),
      plan_(stages_of(input, readers_, run.ranks.rank()), run.ranks) {
  const int rank = run.ranks.rank();
  const std::optional<Index> most_values = values_ahead(input, readers_, rank);
  if (!most_values) return;
  ahead_.emplace(input.scan().projections, *most_values, device);
  plan_.begin(0);
  ahead_->start(readers_[0].box_in_file(rank));
}

void ProjectionFeed::count_host_memory(const Run& run, const ScanInput& input,
                                       const Geometry& geometry,
                                       const std::vector<Shares>& passes) {
  const int rank = run.ranks.rank();
  const Readers readers = readers_of(input, geometry, passes);
  HostPlan& host = *run.host;
  host.chunks += ReadPlan::bytes(stages_of(input, readers, rank), run.ranks);
  host.add_passing(readers[0].passing_bytes(rank));
  if (run.device() == Device::cpu) return;
  host.locked += readers[0].locked_bytes(rank) +
                 std::min(values_ahead(input, readers, rank).value_or(0), transfer_values) *
                     Index{sizeof(float)};
}

Array<float> ProjectionFeed::next() {
  CorrectedShare share;
  {
    std::optional<Progress> progress;
    if (readers_.size() == 1) progress.emplace(run_.log, "reading");
    plan_.begin(taken_);
    share = readers_.at(taken_++).read(
        run_.ranks, device_,
        [&](double done) {
          if (progress) progress->update(done);
        },
        ahead_ ? ahead_->finish() : View<const float>());
  }
  faults_.add(share.faults);
  dead_columns_ += share.dead_columns;
  if (taken_ == readers_.size()) {
    input_.report(run_, faults_, dead_columns_, whole_);
  } else if (ahead_) {
    plan_.begin(taken_);
    ahead_->start(readers_[taken_].box_in_file(run_.ranks.rank()));
  }
  return std::move(share.projections);
}

}  // namespace ff::tomo
