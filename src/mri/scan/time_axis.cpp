#include "src/mri/scan/time_axis.hpp"

#include <fmt/ranges.h>

#include <map>

namespace ff::mri {

Choices<TimeAxis> time_axis_names() {
  return {{"repetition", TimeAxis::repetition},
          {"phase", TimeAxis::phase},
          {"contrast", TimeAxis::contrast}};
}

std::vector<Movie> movies_of(const Scan& scan, TimeAxis axis) {
  constexpr std::array labels{&Labels::repetition, &Labels::phase, &Labels::contrast};
  std::map<Labels, Movie> sorted;
  for (Index series = 0; series < std::ssize(scan.series); ++series) {
    Labels others = scan.series[series].labels;
    others.*labels.at(static_cast<std::size_t>(axis)) = 0;
    sorted[others].push_back(series);
  }
  std::vector<Movie> movies;
  movies.reserve(sorted.size());
  for (auto& [others, movie] : sorted) movies.push_back(std::move(movie));
  return movies;
}

TimeAxis find_time_axis(const Scan& scan) {
  Texts names;
  TimeAxis found = TimeAxis::repetition;
  for (const auto& [name, axis] : time_axis_names()) {
    if (movies_of(scan, axis).size() == scan.series.size()) continue;
    names.push_back(name);
    found = axis;
  }
  if (names.size() > 1) {
    throw InputError(
        fmt::format("the series of {} differ in {}.\nSay with --time-axis which of them is time.",
                    scan.name, fmt::join(names, " and ")));
  }
  return found;
}

std::vector<Movie> movies_for(const std::string& method, const Scan& scan, TimeAxis axis) {
  std::vector<Movie> movies = movies_of(scan, axis);
  for (const Movie& movie : movies) {
    if (movie.size() > 1) continue;
    throw InputError(fmt::format(
        "{} joins frames in time, but slice {} of {} has only one frame along {}.\nCut a "
        "continuous scan with --frame-readouts or --frame-labels, or give another --time-axis.",
        method, scan.series[movie[0]].labels.slice, scan.name, name_of(axis, time_axis_names())));
  }
  return movies;
}

}  // namespace ff::mri
