#include "src/mri/series_rounds.hpp"

#include <sstream>

#include "kernels/core/device.hpp"
#include "src/core/group_work.hpp"
#include "src/core/snapshot.hpp"
#include "src/mri/images.hpp"
#include "src/mri/series_solver.hpp"

namespace ff::mri {
namespace {

/// Whatever lies outside the field of view piles up in the first and last rows or columns.
bool has_bright_rim(const std::vector<Complex>& image, const Shape& shape) {
  double all = 0;
  std::vector<double> rows(shape[1]);
  std::vector<double> columns(shape[2]);
  for (Index line = 0; line < std::ssize(image) / shape[2]; ++line) {
    double sum = 0;
    for (Index x = 0; x < shape[2]; ++x) {
      const double square = std::norm(std::complex<double>(image[line * shape[2] + x]));
      sum += square;
      columns[x] += square * static_cast<double>(shape[2]);
    }
    all += sum;
    rows[line % shape[1]] += sum * static_cast<double>(shape[1]);
  }
  return std::max({rows.front(), rows.back(), columns.front(), columns.back()}) > 2 * all;
}

/// What a group tells all ranks after a round.
struct Report {
  Index series = 0;
  SliceLambda lambda{};
  SeriesResult result{};
  Unmeasured unmeasured{};
  std::string warnings{};  ///< each ends with a zero

  void visit(State& state) {
    state.value("series", series);
    lambda.visit(state);
    result.visit(state);
    state.value("zeros", unmeasured.zeros);
    state.value("samples", unmeasured.all);
    state.bytes("warnings", warnings);
  }
};

class SeriesRounds {
 public:
  SeriesRounds(const Run& run, const Plan& plan, ArraySink& images);

  SeriesHistory solve();

 private:
  [[nodiscard]] Run run_on(const Communicator& ranks);
  [[nodiscard]] std::vector<std::vector<Index>> series_left() const;
  void begin_slice(Index slice);
  /// Returns the image on the group's first rank.
  std::vector<Complex> solve_series(Index slice, Index series);
  [[nodiscard]] std::vector<Complex> kept_image(double unit) const;
  /// Returns how many series the round has solved.
  Index share_reports(bool speaks);

  const Run& run_;
  const Plan& plan_;
  const ScanInput& input_;
  ArraySink& images_;
  GroupWork groups_{run_, plan_.partition.group};
  Report report_;
  Run team_ = run_on(plan_.partition.team);
  Run group_ = run_on(plan_.partition.group);
  CoilShare share_{run_, plan_.coils};
  Measurements measurements_{group_, input_, share_};
  SeriesSolver solver_{plan_, measurements_, run_.device()};
  Array<Complex> image_;
  Array<Complex> maps_;

  // The rest is the same on all ranks.
  SeriesHistory histories_;
  std::vector<SliceLambda> lambdas_;
  Misfit misfit_;
  Unmeasured unmeasured_;
};

SeriesRounds::SeriesRounds(const Run& run, const Plan& plan, ArraySink& images)
    : run_(run),
      plan_(plan),
      input_(*plan.input),
      images_(images),
      image_(plan.unknowns(), run.device()),
      maps_(with_coils(with_sets(input_.geometry.solved, plan.sets()), share_.own().size()),
            run.device()),
      histories_{.lambdas = std::vector<double>(input_.scan.series.size())},
      lambdas_(input_.slices.size()) {}

// Of many series only the progress is shown, and warnings once their round is over.
Run SeriesRounds::run_on(const Communicator& ranks) {
  Run part = run_;
  part.ranks = ranks;
  part.checkpoints = groups_.checkpointer();
  if (input_.scan.series.size() > 1)
    part.log =
        Log({.warning = [this](const std::string& text) { report_.warnings += text + '\0'; }});
  return part;
}

// Where a team is one group, the strongest series goes first, as it sets the slice's lambda.
std::vector<std::vector<Index>> SeriesRounds::series_left() const {
  std::vector<std::vector<Index>> left;
  for (const Range slice : input_.slices) {
    const Index first =
        plan_.partition.teams.groups == 1 ? share_.strongest(slice) - slice.begin : 0;
    left.emplace_back();
    for (Index turn = 0; turn < slice.size(); ++turn) {
      const Index series = slice.begin + (first + turn) % slice.size();
      if (!images_.finished(Range{0, 1}.shifted(series * input_.terms())))
        left.back().push_back(series);
    }
  }
  return left;
}

void SeriesRounds::begin_slice(Index slice) {
  // Groups that have solved different series must plan alike for their team.
  if (!input_.maps || plan_.partition.teams.groups > 1) solver_.forget_plans();
  solver_.use_maps(maps_, find_maps(team_, plan_, measurements_, slice, maps_));
  if (plan_.partition.teams.groups > 1 && !lambdas_[slice].suggested &&
      plan_.settings.method.iterates())
    solver_.find_lambda(team_, slice, lambdas_[slice], image_);
}

std::vector<Complex> SeriesRounds::kept_image(double unit) const {
  return group_.ranks.rank() == 0 ? kept_part(image_, input_.geometry, unit)
                                  : std::vector<Complex>();
}

std::vector<Complex> SeriesRounds::solve_series(Index slice, Index series) {
  report_.series = series;
  report_.result = solver_.solve(group_, series, lambdas_[slice], image_, [&] {
    store_images(series * input_.terms(), kept_image(solver_.image_unit()), plan_.sets(), images_);
  });
  report_.lambda = lambdas_[slice];
  report_.unmeasured = measurements_.unmeasured({series, series + 1});
  std::vector<Complex> kept = kept_image(report_.result.unit);
  const ImageGeometry& geometry = input_.geometry;
  if (series == share_.strongest(input_.slices[slice]) && plan_.settings.method.iterates() &&
      geometry.has_open_axis() && geometry.pad_gain == 1 && !kept.empty() &&
      has_bright_rim(kept, geometry.kept)) {
    group_.log.warn_once(
        "the image is bright at its edge; if the object reaches beyond it, --pad 1.5 removes the "
        "artefacts");
  }
  return kept;
}

Index SeriesRounds::share_reports(bool speaks) {
  const std::string own = speaks ? take_snapshot([&](State& state) { report_.visit(state); }) : "";
  report_ = {};
  Index count = 0;
  for (const std::string& snapshot : run_.ranks.allgather_text(own)) {
    if (snapshot.empty()) continue;
    Report report;
    restore_snapshot(snapshot, [&](State& state) { report.visit(state); });
    ++count;
    lambdas_[input_.slice_of(report.series)] = report.lambda;
    histories_.add(report.series, report.result);
    misfit_ += report.result.misfit;
    unmeasured_ += report.unmeasured;
    std::istringstream warnings(report.warnings);
    for (std::string text; std::getline(warnings, text, '\0');) run_.log.warn_once(text);
  }
  return count;
}

SeriesHistory SeriesRounds::solve() {
  const Teams& teams = plan_.partition.teams;
  const CheckpointSection kept =
      run_.checkpoints->keep("course", [&](State& state) { histories_.visit(state); });
  const std::vector<CheckpointSection> of_slices = keep_lambdas(*run_.checkpoints, lambdas_);
  const std::vector<std::vector<Index>> left = series_left();
  Index count = 0;
  for (const std::vector<Index>& series : left) count += std::ssize(series);
  const std::vector<Round> rounds = teams.rounds_of(teams.team_of(run_.ranks.rank()), left);
  const auto group = static_cast<std::size_t>(teams.group_of(run_.ranks.rank()));
  std::optional<Progress> progress;
  Index done = 0;
  for (std::size_t number = 0; done < count; ++number) {
    const Round round = number < rounds.size() ? rounds[number] : Round{};
    const bool solves = group < round.series.size();
    const Index series = solves ? round.series[group] : 0;
    std::vector<Complex> image;
    groups_.do_round([&] {
      if (!round.series.empty() && (number == 0 || rounds[number - 1].slice != round.slice))
        begin_slice(round.slice);
      // It starts after the first maps, which may take longer than all series of a slice.
      if (input_.scan.series.size() > 1 && !progress) progress.emplace(run_.log, "series");
      if (solves) image = solve_series(round.slice, series);
    });
    done += share_reports(!image.empty());
    if (progress) progress->update(static_cast<double>(done) / static_cast<double>(count));
    store_images(series * input_.terms(), image, plan_.sets(), images_);
    run_.checkpoints->poll();
  }
  synchronize(run_.device());
  progress.reset();
  unmeasured_.report(run_.log);
  report(run_.log, misfit_, plan_);
  return histories_;
}

}  // namespace

SeriesHistory solve_in_rounds(const Run& run, const Plan& plan, ArraySink& images) {
  return SeriesRounds(run, plan, images).solve();
}

}  // namespace ff::mri
