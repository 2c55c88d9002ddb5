#include "src/holo/views/row_length.hpp"

#include <cmath>

#include "src/core/quantile.hpp"

namespace ff::holo {
namespace {

constexpr double least_jump = 1.5;
constexpr double lower_median = 0.49;

/// The mean difference between each picture and the one `lag` later.
std::vector<double> differences(const std::vector<Picture>& pictures, std::size_t lag) {
  std::vector<double> found(pictures.size() - lag);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const std::vector<float>& first = pictures[i].values;
    const std::vector<float>& second = pictures[i + lag].values;
    for (std::size_t pixel = 0; pixel < first.size(); ++pixel)
      found[i] += std::abs(first[pixel] - second[pixel]);
    found[i] /= static_cast<double>(first.size());
  }
  return found;
}

struct Jumps {
  double ratio;   ///< of the typical step at the rows' ends to that elsewhere
  double weight;  ///< as evidence
};

/// One odd view, such as a dark one, makes two large steps in a row. So the ends must also stand
/// out from the steps beside them.
Jumps jumps_of(const std::vector<double>& steps, Index period) {
  constexpr double unseen = 1e-4;  // a difference far below one level of 8 bits
  std::vector<double> ends;
  std::vector<double> beside;
  std::vector<double> others;
  for (Index i = 0; i < std::ssize(steps); ++i) {
    const bool ends_row = (i + 1) % period == 0;
    (ends_row ? ends : others).push_back(steps[i]);
    if (ends_row)
      beside.push_back(std::max(steps[i - 1], i + 1 < std::ssize(steps) ? steps[i + 1] : 0));
  }
  const double usual = std::max(quantile(others, 0.5), quantile(beside, lower_median));
  const double ratio = (quantile(ends, lower_median) + unseen) / (usual + unseen);
  return {ratio, (ratio - 1) * std::sqrt(ends.size())};
}

}  // namespace

void check_row_length(GreyViews& views) {
  constexpr Index longest_side = 96;
  constexpr Index enough_views = 128;
  const LightField& source = views.source();
  const Index guessed = source.grid[1];
  const Index count = element_count(source.grid);
  if (guessed == 1 || guessed == count) return;
  std::vector<Index> numbers(std::min(count, std::max(enough_views, 3 * guessed + 1)));
  std::iota(numbers.begin(), numbers.end(), 0);
  const Index shrink = ceil_div(std::ranges::max(views.size()), longest_side);
  const std::vector<Picture> pictures = views.pictures(
      numbers, {ceil_div(views.size()[0], shrink), ceil_div(views.size()[1], shrink)});
  const std::vector<double> steps = differences(pictures, 1);

  Index best = guessed;
  for (Index period = 2; period < std::ssize(steps); ++period) {
    if (jumps_of(steps, period).weight > jumps_of(steps, best).weight) best = period;
  }
  const double own = jumps_of(steps, guessed).ratio;
  const std::string finding = fmt::format("{}: its {} views would be a grid of {}, but",
                                          source.name, count, describe_shape(source.grid));
  if (best != guessed && jumps_of(steps, best).ratio >= least_jump &&
      (own < least_jump || guessed % best == 0)) {
    throw InputError(fmt::format(
        "{} the rows seem {} long: the picture jumps after every {} views.\n{}", finding, best,
        best,
        count % best == 0 ? fmt::format("Give --grid {},{}.", count / best, best)
                          : "Add the views that are missing, or give --grid ROWS,COLUMNS."));
  }
  // In a grid, the view below is about as near as the next one.
  if (own < 1.2 &&
      quantile(differences(pictures, guessed), lower_median) > 1.3 * quantile(steps, 0.5) + 1e-4) {
    throw InputError(
        fmt::format("{} the picture does not jump where a row would end, so they seem one row, {} "
                    "long.\nGive --grid 1,{}. "
                    "If the camera went back and forth, name the views by row and column.",
                    finding, count, count));
  }
}

}  // namespace ff::holo
