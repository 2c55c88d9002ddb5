#include "src/mri/scan/frames.hpp"

#include <fmt/format.h>

#include <map>
#include <ranges>

#include "src/mri/scan/readout_axis.hpp"
#include "src/mri/scan/sample_runs.hpp"

namespace ff::mri {
namespace {

/// One readout of a movie.
struct Shot {
  Readout readout;
  Index series;
  Index turn = 0;  ///< counts the readouts from 0, and in a stack the angles
};

/// In the order of acquisition.
using Shots = std::vector<Shot>;

Shots shots_of(const Scan& scan, const Movie& movie) {
  Shots shots;
  for (const Index series : movie) {
    for (const Readout& whole : scan.series[series].readouts) {
      const Index length = scan.header ? whole.in_scan.size() : array_readout_length(scan);
      for (const Range part : split_range(whole.in_scan, length)) {
        Readout& readout = shots.emplace_back(Shot{whole, series}).readout;
        readout.in_series += part.begin - whole.in_scan.begin;
        readout.in_scan = part;
      }
    }
  }
  std::ranges::sort(shots, {}, [](const Shot& shot) { return shot.readout.in_scan.begin; });
  return shots;
}

/// Each shot's partition, in any numbering. Empty unless they make a stack of stars or spirals.
std::vector<Index> layers_of(const Shots& shots, const Scan& scan, const ImageGeometry& geometry) {
  std::vector<Index> layers;
  if (scan.cartesian || (!geometry.stack && !geometry.has_kz)) return layers;
  const SampleTable& table = scan.trajectory;
  for (const Shot& shot : shots) {
    const auto layer_at = [&](Index sample) {
      const double kz = table.values[(table.first_row(shot.readout) + sample) * table.columns + 2];
      return std::lround(16 * kz * geometry.scale[0] * static_cast<double>(geometry.solved[0]));
    };
    const Index length = shot.readout.in_scan.size();
    layers.push_back(geometry.stack ? shot.readout.partition : layer_at(0));
    if (!geometry.stack &&
        (layer_at(length / 2) != layers.back() || layer_at(length - 1) != layers.back()))
      return {};
  }
  return layers;
}

/// Numbers the turns, and returns how many there are. Nothing where the partitions have different
/// numbers of readouts, beyond what a scan that was cut short leaves.
std::optional<Index> count_turns(Shots& shots, const Scan& scan, const ImageGeometry& geometry) {
  const std::vector<Index> layers = layers_of(shots, scan, geometry);
  std::map<Index, Index> counts;
  for (std::size_t i = 0; i < shots.size(); ++i)
    shots[i].turn = counts[layers.empty() ? 0 : layers[i]]++;
  const auto [fewest, most] = std::ranges::minmax(counts | std::views::values);
  if (most - fewest > 1) return std::nullopt;
  // BART's averages follow each other, and each is the whole movie again.
  const Index turns = ceil_div(most, std::ssize(scan.series[shots[0].series].parts));
  for (Shot& shot : shots) shot.turn %= turns;
  return turns;
}

Index require_turns(Shots& shots, const Scan& scan, const ImageGeometry& geometry) {
  if (const std::optional<Index> turns = count_turns(shots, scan, geometry)) return *turns;
  throw InputError(
      fmt::format("the partitions of {} have different numbers of readouts, so their angles cannot "
                  "be counted.\nGive --frame-labels, with a frame for each readout.",
                  scan.name));
}

void require_order_in_time(const Scan& scan) {
  if (!scan.header && misplaced_readout_axis(scan)) {
    throw InputError(
        fmt::format("the readouts of {} do not run along its fastest axis, so they cannot be "
                    "counted.\nTranspose it and its trajectory, to samples along BART's dimension "
                    "1 and spokes along 2.",
                    scan.name));
  }
  if (scan.cartesian && !scan.header) {
    throw InputError(
        fmt::format("{} is a Cartesian array, which does not tell when its lines were taken.\nGive "
                    "its frames along BART's dimension 10, or give a --traj.",
                    scan.name));
  }
}

/// For a message, where an array's shape may hide its readouts.
std::string advice_on_axes(const Scan& scan) {
  if (scan.header) return "";
  return fmt::format(" A readout is taken to be the last axis, of {} samples.",
                     array_readout_length(scan));
}

Series series_from(const Shots& shots, const Scan& scan, Labels labels) {
  Series series{labels, {}, {}, scan.series[shots.at(0).series].pose};
  std::vector<SampleRun> runs;
  Index place = 0;
  for (const Shot& shot : shots) {
    Readout readout = shot.readout;
    add_runs(scan.series[shot.series], Range{0, readout.in_scan.size()}.shifted(readout.in_series),
             runs);
    readout.moved += place - readout.in_series;
    readout.in_series = place;
    place += readout.in_scan.size();
    series.readouts.push_back(readout);
  }
  series.parts = {join_runs(std::move(runs))};
  return series;
}

void replace_series(std::vector<Series> series, Scan& scan) {
  std::ranges::sort(series, {}, &Series::labels);
  std::swap(series, scan.series);
  if (scan.stored_series.empty()) scan.stored_series = std::move(series);
  check_limits(scan);
}

/// Gives each shot its frame, or -1, as its readout's time.
class FrameLabels {
 public:
  FrameLabels(const ArraySource& array, const Scan& scan, const std::vector<Shots>& movies)
      : array_(array), scan_(scan) {
    for (const Shots& shots : movies) {
      for (const Shot& shot : shots) starts_.push_back(shot.readout.in_scan.begin);
    }
    std::ranges::sort(starts_);
  }

  void apply(Shots& shots, std::optional<Index> turns) const {
    const Index count = element_count(array_.shape());
    const bool by_turn = count != std::ssize(starts_) && count != std::ssize(shots);
    Shape shape = array_.shape();
    std::erase(shape, 1);
    const bool is_list = shape.size() <= 1;
    if (!scan_.header) shape.push_back(array_readout_length(scan_));
    const bool in_order = is_list || (!by_turn && !scan_.header && nest(shape, scan_.sample_shape));
    if ((by_turn && count != turns) || !in_order) refuse_shape(turns, std::ssize(shots));
    const std::vector<double> labels = read_values<double>(array_, whole_box(array_.shape()));
    for (Index i = 0; i < std::ssize(shots); ++i) {
      Index row = by_turn ? shots[i].turn : i;
      if (count == std::ssize(starts_))
        row = std::ranges::lower_bound(starts_, shots[i].readout.in_scan.begin) - starts_.begin();
      const double label = labels[row];
      if (label != std::round(label) || label < -1 || label >= static_cast<double>(count)) {
        throw InputError(
            fmt::format("label {} of {} is {:g}.\nGive each readout the number of its frame, "
                        "counted from 0, or -1 to drop it.",
                        row, array_.name(), label));
      }
      shots[i].readout.time = std::lround(label);
    }
  }

 private:
  [[noreturn]] void refuse_shape(std::optional<Index> turns, Index shots) const {
    throw InputError(fmt::format(
        "{} holds labels of the shape {}, but {} has {} readouts{}.\nGive a list with a label for "
        "each, in the order of the file.{}{}",
        array_.name(), describe_shape(array_.shape()), scan_.name, starts_.size(),
        turns && *turns < shots ? fmt::format(", at {} angles", *turns) : "", advice_on_axes(scan_),
        array_.info().note_on_title));
  }

  const ArraySource& array_;
  const Scan& scan_;
  std::vector<Index> starts_;  ///< of all readouts, in the file's order
};

void label_by_count(Index each, Index turns, const Scan& scan, Shots& shots) {
  if (each > turns) {
    throw InputError(
        fmt::format("--frame-readouts is {}, but {} has only {}.\nGive a smaller number.{}", each,
                    scan.name, turns, advice_on_axes(scan)));
  }
  for (Shot& shot : shots)
    shot.readout.time = shot.turn / each < turns / each ? shot.turn / each : -1;
}

Index frame_count(const Shots& shots) {
  return 1 + std::ranges::max(shots, {}, [](const Shot& shot) {
               return shot.readout.time;
             }).readout.time;
}

/// Throws InputError where one is empty.
std::vector<Shots> frames_of(const Shots& shots, Index count, const Scan& scan,
                             const std::string& labels_name) {
  std::vector<Shots> frames(count);
  for (const Shot& shot : shots) {
    if (shot.readout.time >= 0) frames[shot.readout.time].push_back(shot);
  }
  const auto empty = std::ranges::find(frames, true, &Shots::empty);
  if (empty == frames.end()) return frames;
  throw InputError(fmt::format(
      "frame {} is empty: no readout of slice {} has that label in {}.\nNumber the frames from 0, "
      "without gaps.",
      empty - frames.begin(), scan.series[shots[0].series].labels.slice, labels_name));
}

}  // namespace

void FrameSettings::declare(Options& options) {
  options.heading("Time");
  options
      .add("frame-readouts", readouts,
           "Make a frame of every so many readouts, or of so many angles in a stack")
      .within(1, 1e9);
  options.add("time-axis", time_axis, time_axis_names(),
              "The label that temporal-tv, llr and --basis follow (default: the one that varies)");
}

TimeAxis FrameSettings::complete_axis(const Scan& scan) {
  if (!time_axis) time_axis = cuts() ? TimeAxis::repetition : find_time_axis(scan);
  return *time_axis;
}

void cut_into_frames(const Log& log, const ImageGeometry& geometry, const FrameSettings& settings,
                     Scan& scan) {
  refuse_rivals({{"frame-readouts", settings.readouts.has_value()},
                 {"frame-labels", settings.labels != nullptr}},
                "the frames");
  if (!settings.cuts()) return;
  require_order_in_time(scan);
  std::vector<Shots> movies;
  for (const Movie& movie : movies_of(scan, TimeAxis::repetition))
    movies.push_back(shots_of(scan, movie));
  std::vector<Series> all;
  std::vector<Index> sizes;
  Index readouts = 0;
  std::optional<FrameLabels> given;
  if (settings.labels) given.emplace(*settings.labels, scan, movies);
  Index labelled = 1;
  for (Shots& shots : movies) {
    given ? given->apply(shots, count_turns(shots, scan, geometry))
          : label_by_count(*settings.readouts, require_turns(shots, scan, geometry), scan, shots);
    labelled = std::max(labelled, frame_count(shots));
  }
  for (const Shots& shots : movies) {
    Labels labels = scan.series[shots[0].series].labels;
    for (const Shots& frame : frames_of(shots, given ? labelled : frame_count(shots), scan,
                                        given ? settings.labels->name() : "")) {
      labels.repetition = frame[0].readout.time;
      all.push_back(series_from(frame, scan, labels));
      sizes.push_back(std::ssize(frame));
    }
    readouts += std::ssize(shots);
  }
  replace_series(std::move(all), scan);
  const auto [fewest, most] = std::ranges::minmax(sizes);
  log.note("frames: {} of {}{} readouts; {} of the {} readouts are dropped", sizes.size(),
           fewest < most ? fmt::format("{} to ", fewest) : "", most,
           readouts - std::reduce(sizes.begin(), sizes.end()), readouts);
}

Basis join_for_basis(const Log& log, const ImageGeometry& geometry, FrameSettings& settings,
                     Scan& scan) {
  const TimeAxis axis = settings.complete_axis(scan);
  const std::vector<Movie> movies = movies_of(scan, axis);
  Index readouts = 0;
  for (const Movie& movie : movies)
    readouts = std::max(readouts, std::ssize(shots_of(scan, movie)));
  Basis basis(*settings.basis, readouts);
  std::vector<Series> all;
  bool by_frame = false;
  for (const Movie& movie : movies) {
    Shots shots = shots_of(scan, movie);
    by_frame = std::ssize(movie) == basis.times;
    const bool may_count = !settings.cuts() && axis == TimeAxis::repetition;
    if (!by_frame && may_count) require_order_in_time(scan);
    const Index turns = by_frame || !may_count ? 0 : require_turns(shots, scan, geometry);
    if (!by_frame && (!may_count || turns % basis.times != 0)) {
      throw InputError(fmt::format(
          "the basis {} has {} time points, but {} has {} frame(s) along {}{}.\nGive a basis with "
          "a time for each frame, or for each readout of a train.{}{}",
          basis.name, basis.times, scan.name, movie.size(), name_of(axis, time_axis_names()),
          may_count
              ? fmt::format(", and {} {}", turns, turns < std::ssize(shots) ? "angles" : "readouts")
              : "",
          may_count ? advice_on_axes(scan) : "", settings.basis->info().note_on_title));
    }
    for (Shot& shot : shots) {
      shot.readout.time = by_frame ? std::ranges::lower_bound(movie, shot.series) - movie.begin()
                                   : shot.turn % basis.times;
    }
    all.push_back(series_from(shots, scan, scan.series[movie[0]].labels));
  }
  replace_series(std::move(all), scan);
  log.note("basis: {} term(s) over {} {}", basis.terms, basis.times,
           by_frame ? "frames" : "readouts");
  return basis;
}

}  // namespace ff::mri
