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

ProjectionFeed feed_for(const VolumeStream& stream, const std::vector<Range>& passes) {
  const Schedule& schedule = stream.partition.schedule;
  std::vector<Load> loads;
  Index slices = 0;
  for (const Range pass : passes) {
    slices += pass.size();
    for (int piece = 0; piece < schedule.view_pieces; ++piece)
      loads.push_back(schedule.load(stream.geometry, pass, piece));
  }
  return {stream.context, stream.input, stream.geometry, loads,
          slices == stream.geometry.volume[0]};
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
  std::vector<Range> passes = schedule.passes(geometry);
  const Index thickest = ceil_div(schedule.length, schedule.grid.rows);
  const Index part = std::min(thickest, Schedule::part_length(context.device()));
  std::array buffers{slices_for(*this, part),
                     slices_for(*this, passes.size() > 1 || part < thickest ? part : 0)};
  const Array<float> sums = slices_for(*this, schedule.view_pieces > 1 ? thickest : 0);
  const auto writing = result.guard();
  std::erase_if(passes, [&](Range pass) { return result.finished(pass); });
  ProjectionFeed feed = feed_for(*this, passes);

  std::optional<Progress> progress;
  const auto loads = static_cast<double>(std::ssize(passes) * schedule.view_pieces);
  double loads_done = 0;
  for (const Range pass : passes) {
    const Index parts = ceil_div(ceil_div(pass.size(), schedule.grid.rows), part);
    for (int piece = 0; piece < schedule.view_pieces; ++piece, ++loads_done) {
      Share share = schedule.load(geometry, pass, piece)[context.world.rank()];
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
            progress->update(
                (loads_done + (static_cast<double>(number) + done) / static_cast<double>(parts)) /
                loads);
          });
          projector.adjoint(projections, values);
        }
        if (piece > 0) combine(1, sums.part(within), 1, values);
        if (piece + 1 < schedule.view_pieces) {
          copy(values, sums.part(within));
        } else {
          deliver(*this, share.slices, values);
          std::swap(buffers[0], buffers[1]);
        }
        if (pass != passes.back() || piece + 1 < schedule.view_pieces || number + 1 < parts)
          context.checkpoints->poll();
      }
    }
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
    context.console.warn(
        "the checkpoint's {} do not fit in this run's memory at once, so they start again",
        describe_range("slices", pass));
  } else if (!pass.empty()) {
    passes.push_back(pass);
  }
  const Index next = passes.empty() ? result.first_unfinished() : pass.end;
  std::ranges::copy(pieces_of({next, geometry.volume[0]}, schedule.length),
                    std::back_inserter(passes));

  Array<float> written;
  const auto writing = result.guard();
  ProjectionFeed feed = feed_for(*this, passes);
  for (const Range current : passes) {
    pass = current;
    const Share share = schedule.load(geometry, pass)[context.world.rank()];
    Array<float> slab = slices_for(*this, share.slices.size());
    join(solver(share, feed.next(), slab, describe_range("slices", pass)), history);
    result.wait();
    written = std::move(slab);
    deliver(*this, share.slices, written);
  }
  return history;
}

}  // namespace ff::jobs
