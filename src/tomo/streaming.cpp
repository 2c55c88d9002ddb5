#include "src/tomo/streaming.hpp"

#include <cmath>

namespace ff::tomo {

namespace {

/// Ranks with the same slices each write a share of them.
void deliver(const VolumeStream& stream, Range slices, const View<float>& values,
             bool is_own_piece = false) {
  stream.finish(slices, values);
  const Communicator& same_slab = stream.partition.grid.row;
  const Range own = is_own_piece ? slices : share_of(slices, same_slab.size(), same_slab.rank());
  stream.result.add(volume_box(stream.geometry, {{}, {}, own}),
                    values.part(own.shifted(-slices.begin)));
}

Device device_of(const VolumeStream& stream) {
  return stream.partition.schedule.staging ? Device::cpu : stream.run.device();
}

Array<float> slices_for(const VolumeStream& stream, Index count) {
  return {{count, stream.geometry.volume[1], stream.geometry.volume[2]}, device_of(stream)};
}

/// The first pass lacks the views before `first_view`.
std::vector<Pass> passes_over(const VolumeStream& stream, const std::vector<Range>& slice_ranges,
                              Index first_view = 0) {
  std::vector<Pass> passes;
  for (const Range pass : slice_ranges) {
    for (const Range view_range :
         stream.partition.schedule.view_ranges(stream.geometry, std::exchange(first_view, 0)))
      passes.push_back({view_range, pass});
  }
  return passes;
}

ProjectionFeed feed_for(const VolumeStream& stream, const std::vector<Pass>& passes) {
  std::vector<Shares> shares;
  Index pairs = 0;
  for (const auto& [views, slices] : passes) {
    pairs += views.size() * slices.size();
    shares.push_back(stream.partition.schedule.shares(stream.geometry, slices, views));
  }
  return {
      stream.run,        stream.input,
      stream.geometry,   shares,
      device_of(stream), pairs == std::ssize(stream.geometry.views) * stream.geometry.volume[0]};
}

void warn_of_restart(const VolumeStream& stream, Range pass) {
  stream.run.log.warn("the checkpoint's {} do not suit this run's memory plan, so they start again",
                      describe_range("slices", pass));
}

/// The back-projection so far of a range of slices whose views come in several passes.
struct PartialSums {
  /// Saved sums that do not suit this run's schedule are dropped.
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
    const Range slab = schedule.shares(stream.geometry, pass)[stream.run.ranks.rank()].slices;
    const View<float> own = values.part({0, slab.size()});
    state.array("sums", own,
                Space::stacked(own.shape(), own.device(), stream.partition.grid.column));
  }

  Array<float> values;  ///< of this rank's slab
  Range pass{};
  Index views = 0;  ///< how many are summed so far; 0 between ranges of slices
};

std::vector<Pass> passes_left(const VolumeStream& stream, const PartialSums& sums) {
  std::vector<Range> slice_ranges =
      split_range({sums.views > 0 ? sums.pass.end : 0, stream.geometry.volume[0]},
                  stream.partition.schedule.length);
  std::erase_if(slice_ranges, [&](Range pass) { return stream.result.finished(pass); });
  if (sums.views > 0) slice_ranges.insert(slice_ranges.begin(), sums.pass);
  return passes_over(stream, slice_ranges, sums.views);
}

/// Passes share no data, so their residuals add as squares.
void join(const History& pass, History& all) {
  all.residuals.resize(std::max(all.residuals.size(), pass.residuals.size()));
  all.seconds.resize(all.residuals.size());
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
  const Index chunk = std::min(thickest, Schedule::chunk_length(run.device()));
  const bool many_chunks = schedule.length < geometry.volume[0] || chunk < thickest;
  std::array buffers{slices_for(*this, chunk), slices_for(*this, many_chunks ? chunk : 0)};
  PartialSums sums{slices_for(*this, schedule.view_range_count > 1 ? thickest : 0)};
  fill(sums.values, 0);
  const auto kept =
      run.checkpoints->keep("partial sums", [&](State& state) { sums.visit(*this, state); });
  const auto writing = result.guard();
  const std::vector<Pass> passes = passes_left(*this, sums);
  ProjectionFeed feed = feed_for(*this, passes);

  std::optional<Progress> progress;
  for (std::size_t taken = 0; taken < passes.size(); ++taken) {
    const Range views = passes[taken].views;
    const Range pass = passes[taken].slices;
    const bool completes = views.end == std::ssize(geometry.views);
    const Index chunks = ceil_div(ceil_div(pass.size(), schedule.grid.rows), chunk);
    Share share = schedule.shares(geometry, pass, views)[run.ranks.rank()];
    const Range slab = share.slices;
    const Array<float> projections = filter(share, feed.next());
    if (!progress) progress.emplace(run.log, name);
    for (Index number = 0; number < chunks; ++number) {
      Range within{std::min(number * chunk, slab.size()),
                   std::min((number + 1) * chunk, slab.size())};
      if (result.finished(within.shifted(slab.begin))) within.end = within.begin;
      share.slices = within.shifted(slab.begin);
      const View<float> values = buffers[0].part({0, within.size()});
      std::optional<Projector> projector;
      if (!within.empty()) {
        projector.emplace(seen, share, partition.grid, kernels).watch([&](double done) {
          const double of_pass = (static_cast<double>(number) + done) / static_cast<double>(chunks);
          progress->update((static_cast<double>(taken) + of_pass) /
                           static_cast<double>(passes.size()));
        });
        projector->adjoint(projections, values);
      }
      result.catch_up();
      projector.reset();
      if (views.begin > 0) axpby(1, sums.values.part(within), 1, values);
      if (completes) {
        deliver(*this, share.slices, values);
        std::swap(buffers[0], buffers[1]);
        // A checkpoint within a pass is consistent only in the last range of views, which leaves
        // the sums unchanged.
        if (number + 1 < chunks) run.checkpoints->poll();
      } else {
        copy(values, sums.values.part(within));
      }
    }
    sums.pass = pass;
    sums.views = completes ? 0 : views.end;
    if (taken + 1 < passes.size()) run.checkpoints->poll();
  }
  result.wait();
}

History VolumeStream::solve(const Solver& solver) const {
  const Schedule& schedule = partition.schedule;
  History history;
  Range pass;
  const auto kept = run.checkpoints->keep("passes", [&](State& state) {
    state.value("first slice", pass.begin);
    state.value("end", pass.end);
    history.visit(state);
  });
  std::vector<Range> slice_ranges;
  if (pass.size() > schedule.length) {
    warn_of_restart(*this, pass);
  } else if (!pass.empty()) {
    slice_ranges.push_back(pass);
  }
  const Index next = slice_ranges.empty() ? result.first_unfinished() : pass.end;
  std::ranges::copy(split_range({next, geometry.volume[0]}, schedule.length),
                    std::back_inserter(slice_ranges));

  Array<float> written;
  const auto writing = result.guard();
  ProjectionFeed feed = feed_for(*this, passes_over(*this, slice_ranges));
  for (const Range current : slice_ranges) {
    pass = current;
    const Shares shares = schedule.shares(geometry, pass);
    const Share& share = shares[run.ranks.rank()];
    Array<float> piece = slices_for(*this, share.piece.size());
    const auto show = [&] {
      result.wait();
      if (written.shape() != piece.shape()) {
        written = {};
        written = slices_for(*this, share.piece.size());
      }
      copy(piece, written);
      deliver(*this, share.piece, written, share.in_pieces);
    };
    join(solver(shares, feed.next(), piece, describe_range("slices", pass), show), history);
    result.wait();
    written = std::move(piece);
    deliver(*this, share.piece, written, share.in_pieces);
  }
  result.wait();
  return history;
}

}  // namespace ff::tomo
