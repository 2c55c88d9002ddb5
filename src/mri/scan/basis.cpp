#include "src/mri/scan/basis.hpp"

#include <fmt/format.h>

#include <set>

#include "kernels/mri/nufft/term_mixing.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/core/log.hpp"

namespace ff::mri {
namespace {

double squared_norm(const Basis& basis, Index term) {
  const auto row =
      as_floats(view_of(basis.values).part(Range{0, basis.times}.shifted(term * basis.times)));
  return dot(row, row);
}

bool has_norm_1(const Basis& basis, Index term) {
  return std::abs(squared_norm(basis, term) - 1) < 0.01;
}

/// Whether the first of a table's several columns has a title such as "time", "TI (ms)" or "echo".
bool is_titled_as_times(const ArraySource& table, Index columns) {
  const std::set<std::string> names{"echo", "t", "te", "ti", "time", "times", "tr"};
  const Texts titles = column_titles(table.info().title);
  if (columns < 2 || std::ssize(titles) != columns || table.shape().back() != columns) return false;
  const auto names_time = [&](const std::string& title) {
    return std::ranges::any_of(lower_words(title),
                               [&](const std::string& word) { return names.contains(word); });
  };
  return names_time(titles[0]) && std::none_of(titles.begin() + 1, titles.end(), names_time);
}

bool first_term_rises(const Basis& basis) {
  for (Index time = 1; time < basis.times; ++time) {
    if (basis.at(0, time).real() <= basis.at(0, time - 1).real()) return false;
  }
  return true;
}

/// Whether the first term rises as a table's own count or times do: in whole numbers, in even
/// steps, or as the only one that is not of norm 1.
bool begins_with_labels(const Basis& basis) {
  if (basis.terms < 2 || basis.times < 3 || !first_term_rises(basis)) return false;
  const auto label = [&](Index time) { return basis.at(0, time).real(); };
  const float first_step = label(1) - label(0);
  bool whole = label(0) == std::floor(label(0));
  bool even = true;
  for (Index time = 1; time < basis.times; ++time) {
    const float step = label(time) - label(time - 1);
    whole = whole && step == std::floor(step);
    even = even && std::abs(step - first_step) < 0.05F * first_step;
  }
  bool apart = true;
  for (Index term = 0; term < basis.terms; ++term)
    apart = apart && has_norm_1(basis, term) == (term > 0);
  return whole || even || apart;
}

}  // namespace

Basis::Basis(const ArraySource& array, Index most_times) : name(array.name()) {
  Shape sides = array.shape();
  std::erase(sides, 1);
  // BART has time along dimension 5, and the terms along 6.
  const bool has_bart_axes = array.info().from_bart && array.shape().size() == 7 &&
                             sides.size() == 2 && sides[1] == array.shape()[1];
  if (!sides.empty()) times = has_bart_axes ? sides[1] : std::ranges::max(sides);
  terms = element_count(sides) / times;
  if (sides.size() > 2 || terms > std::min(times, nufft::most_terms) || times > most_times) {
    throw InputError(fmt::format(
        "the basis {} has the shape {}, and the scan has {} readouts.\nGive [term, time], with up "
        "to {} terms but no more than times, and a time for each frame or readout.{}",
        name, describe_shape(array.shape()), most_times, nufft::most_terms,
        array.info().note_on_title));
  }
  values = read_values<Complex>(array, whole_box(array.shape()));
  if (sides.size() == 2 && sides[1] != times) {
    const std::vector<Complex> stored = values;
    for (Index i = 0; i < std::ssize(stored); ++i)
      values[i % terms * times + i / terms] = stored[i];
  }
  if (is_titled_as_times(array, terms) && first_term_rises(*this) && !has_norm_1(*this, 0)) {
    values.erase(values.begin(), values.begin() + times);
    --terms;
    warn_once(
        fmt::format("by its title, the first column of {} holds times, so it is no term", name));
  }
  for (Index term = 0; term < terms; ++term) {
    const double square = squared_norm(*this, term);
    if (square > 0 && std::isfinite(square)) continue;
    throw InputError(fmt::format("term {} of the basis {} {}.\nMend it, or leave it out.", term,
                                 name, square == 0 ? "is all zeros" : "holds NaN or infinity"));
  }
  if (array.info().type == "text" && begins_with_labels(*this)) {
    warn_once(
        fmt::format("term 0 of the basis {} rises like a count or times; if it only labels the "
                    "others, remove it",
                    name));
  }
}

bool Basis::is_real() const {
  return std::ranges::all_of(values, [](Complex value) { return value.imag() == 0; });
}

double Basis::power() const {
  const View<const float> parts = as_floats(view_of(values));
  return dot(parts, parts) / static_cast<double>(values.size());
}

}  // namespace ff::mri
