#include "jobs/tomo/streaming.hpp"

#include <cmath>

namespace ff::jobs {

using namespace tomo;

namespace {

/// Ranks with the same slab each write a share of it.
void deliver(const VolumeStream& stream, Range slices, const View<float>& values) {
  stream.finish(slices, values);
  const Communicator& same_slab = stream.partition.grid.row;
  const Range own = share_of(slices, same_slab.size(), same_slab.rank());
  stream.result.add(volume_box(stream.geometry, {{}, {}, own}),
                    values.part(own.shifted(-slices.begin)));
}

Array<float> slices_for(const VolumeStream& stream, Index count) {
  return {{count, stream.geometry.volume[1], stream.geometry.volume[2]}, stream.context.device()};
}

/// The first pass lacks the views before `first_view`.
std::vector<Pass> portions_of(const VolumeStream& stream, const std::vector<Range>& passes,
                              Index first_view = 0) {
  std::vector<Pass> portions;
  for (const Range pass : passes) {
    for (const Range view_range :
         stream.partition.schedule.view_ranges(stream.geometry, std::exchange(first_view, 0)))
      portions.push_back({view_range, pass});
  }
  return portions;
}

ProjectionFeed feed_for(const VolumeStream& stream, const std::vector<Pass>& portions) {
  std::vector<Shares> loads;
  Index pairs = 0;
  for (const auto& [views, slices] : portions) {
    pairs += views.size() * slices.size();
    loads.push_back(stream.partition.schedule.shares(stream.geometry, slices, views));
  }
  return {stream.context, stream.input, stream.geometry, loads,
          pairs == std::ssize(stream.geometry.views) * stream.geometry.volume[0]};
}

void warn_of_restart(const VolumeStream& stream, Range pass) {
  stream.context.console.warn(
      "the checkpoint's {} do not suit this run's memory plan, so they start again",
      describe_range("slices", pass));
}

/// A pass that takes its views in pieces.
struct PartialSums {
  /// A pass that this run has no room for is dropped.
  void visit(const VolumeStream& stream, State& state) {
    state.value("first slice", pass.begin);
    state.value("end", pass.end);
    state.value("views", views);
    if (views == 0) return;
    const Schedule& schedule = stream.partition.schedule;
    if (schedule.view_range_count == 1 || pass.size() > schedule.length) {
      warn_of_restart(stream, pass);
      views = 0;
      return;
    }
    const Range slab = schedule.shares(stream.geometry, pass)[stream.context.world.rank()].slices;
    const View<float> part = values.part({0, slab.size()});
    state.array("sums", part,
                Space::stacked(part.shape(), part.device(), stream.partition.grid.column));
  }

  Array<float> values;  ///< of this rank's slab
  Range pass{};
  Index views = 0;  ///< that are summed; 0 between passes
};

std::vector<Pass> portions_left(const VolumeStream& stream, const PartialSums& sums) {
  std::vector<Range> passes =
      split_range({sums.views > 0 ? sums.pass.end : 0, stream.geometry.volume[0]},
                  stream.partition.schedule.length);
  std::erase_if(passes, [&](Range pass) { return stream.result.finished(pass); });
  if (sums.views > 0) passes.insert(passes.begin(), sums.pass);
  return portions_of(stream, passes, sums.views);
}

/// Passes share no data, so their residuals add as squares.
void join(const History& pass, History& all) {
  all.residuals.resize(pass.residuals.size());
  all.seconds.resize(pass.seconds.size());
  for (std::size_t step = 0; step < pass.residuals.size(); ++step) {
    all.residuals[step] = std::hypot(all.residuals[step], pass.residuals[step]);
    all.seconds[step] += pass.seconds[step];
  }
}

}  // namespace

void VolumeStream::back_project(const std::string& name, const Geometry& seen,
                                ProjectorSettings kernels, const Filter& filter) const {
  const Schedule& schedule = partition.schedule;
  const Index thickest = ceil_div(schedule.length, schedule.grid.rows);
  const Index part = std::min(thickest, Schedule::chunk_length(context.device()));
  const bool many_parts = schedule.length < geometry.volume[0] || part < thickest;
  std::array buffers{slices_for(*this, part), slices_for(*this, many_parts ? part : 0)};
  PartialSums sums{slices_for(*this, schedule.view_range_count > 1 ? thickest : 0)};
  fill(sums.values, 0);
  const auto kept =
      context.checkpoints->keep("partial sums", [&](State& state) { sums.visit(*this, state); });
  const auto writing = result.guard();
  const std::vector<Pass> portions = portions_left(*this, sums);
  ProjectionFeed feed = feed_for(*this, portions);

  std::optional<Progress> progress;
  for (std::size_t load = 0; load < portions.size(); ++load) {
    const Range views = portions[load].views;
    const Range pass = portions[load].slices;
    const bool completes = views.end == std::ssize(geometry.views);
    const Index parts = ceil_div(ceil_div(pass.size(), schedule.grid.rows), part);
    Share share = schedule.shares(geometry, pass, views)[context.world.rank()];
    const Range slab = share.slices;
    const Array<float> projections = filter(share, feed.next());
    if (!progress) progress.emplace(context.console, name);
    for (Index number = 0; number < parts; ++number) {
      Range within{std::min(number * part, slab.size()),
                   std::min((number + 1) * part, slab.size())};
      if (result.finished(within.shifted(slab.begin))) within.end = within.begin;
      share.slices = within.shifted(slab.begin);
      const View<float> values = buffers[0].part({0, within.size()});
      if (!within.empty()) {
        Projector projector(seen, share, partition.grid, kernels);
        projector.watch([&](double done) {
          const double of_load = (static_cast<double>(number) + done) / static_cast<double>(parts);
          progress->update((static_cast<double>(load) + of_load) /
                           static_cast<double>(portions.size()));
        });
        projector.adjoint(projections, values);
      }
      if (views.begin > 0) axpby(1, sums.values.part(within), 1, values);
      if (completes) {
        deliver(*this, share.slices, values);
        std::swap(buffers[0], buffers[1]);
        // The sums stay as they are only during a pass's last piece.
        if (number + 1 < parts) context.checkpoints->poll();
      } else {
        copy(values, sums.values.part(within));
      }
    }
    sums.pass = pass;
    sums.views = completes ? 0 : views.end;
    if (load + 1 < portions.size()) context.checkpoints->poll();
  }
}

History VolumeStream::solve(const Solver& solver) const {
  const Schedule& schedule = partition.schedule;
  History history;
  Range pass;
  const auto kept = context.checkpoints->keep("passes", [&](State& state) {
    state.value("first slice", pass.begin);
    state.value("end", pass.end);
    history.visit(state);
  });
  std::vector<Range> passes;
  if (pass.size() > schedule.length) {
    warn_of_restart(*this, pass);
  } else if (!pass.empty()) {
    passes.push_back(pass);
  }
  const Index next = passes.empty() ? result.first_unfinished() : pass.end;
  std::ranges::copy(split_range({next, geometry.volume[0]}, schedule.length),
                    std::back_inserter(passes));

  Array<float> written;
  const auto writing = result.guard();
  ProjectionFeed feed = feed_for(*this, portions_of(*this, passes));
  for (const Range current : passes) {
    pass = current;
    const Share share = schedule.shares(geometry, pass)[context.world.rank()];
    Array<float> slab = slices_for(*this, share.slices.size());
    join(solver(share, feed.next(), slab, describe_range("slices", pass)), history);
    result.wait();
    written = std::move(slab);
    deliver(*this, share.slices, written);
  }
  return history;
}

}  // namespace ff::jobs
