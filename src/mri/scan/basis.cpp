#include "src/mri/scan/basis.hpp"

#include <fmt/format.h>

#include <regex>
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

bool first_term_rises(const Basis& basis) {
  for (Index time = 1; time < basis.times; ++time) {
    if (basis.at(0, time).real() <= basis.at(0, time - 1).real()) return false;
  }
  return true;
}

bool mentions_time(const std::string& title) {
  const std::set<std::string> names{"echo", "t", "te", "ti", "time", "times", "tr"};
  return std::ranges::any_of(lower_words(title),
                             [&](const std::string& word) { return names.contains(word); });
}

/// Whether a title is like "time", "TI (ms)" or "echo". One with a number names a single time, as
/// "TE 10" does, or is a term's formula.
bool names_times(const std::string& title) {
  return mentions_time(title) && title.find_first_of("0123456789") == std::string::npos;
}

/// Whether a column may hold times. The only title about time may have a number in its unit, as
/// "TI (1e-3 s)" does.
bool may_hold_times(const Texts& titles, Index column) {
  static const std::regex unit(R"([(\[][^)\]]{0,40}[)\]])");
  const std::string& title = titles[column];
  return names_times(title) || (std::ranges::count_if(titles, mentions_time) == 1 &&
                                names_times(std::regex_replace(title, unit, " ")));
}

/// Whether titles give each column's time, as "TE (ms): 10, 20, 30" does. In pandas' "TE,0,1",
/// the numbers name terms.
bool lists_times(const Texts& titles) {
  const auto is_value = [](const std::string& title) {
    return title.find_first_of("0123456789.") == 0;
  };
  return titles.size() > 1 && !may_hold_times(titles, 0) &&
         std::all_of(titles.begin() + 1, titles.end(), is_value);
}

/// Whether the first of several titles is the only one about time. It may then hold any number.
bool only_first_mentions_time(const Texts& titles) {
  return titles.size() > 1 && mentions_time(titles[0]) &&
         std::none_of(titles.begin() + 1, titles.end(), mentions_time);
}

/// A table's titles, if they name columns of times beside others. Each row is then one time.
Texts titles_with_times(const ArraySource& table) {
  const Texts titles = column_titles(table.info().title);
  Index suspects = 0;
  for (Index column = 0; column < std::ssize(titles); ++column)
    suspects += may_hold_times(titles, column) ? 1 : 0;
  const bool has_both = (only_first_mentions_time(titles) && !lists_times(titles)) ||
                        (suspects > 0 && suspects < std::ssize(titles));
  return has_both && table.shape().back() == std::ssize(titles) ? titles : Texts{};
}

/// Removes a first column of times. Any other may be a term, as in "1, t" or "t, t^2", and is only
/// warned of.
void drop_times(const Texts& titles, Basis& basis) {
  if (only_first_mentions_time(titles) && first_term_rises(basis) && !has_norm_1(basis, 0)) {
    basis.values.erase(basis.values.begin(), basis.values.begin() + basis.times);
    --basis.terms;
    return warn_once(fmt::format(
        "by its title, the first column of {} holds times, so it is no term", basis.name));
  }
  const bool titles_name_the_axes = titles.size() == 2 && lower_case(titles[1]) == "k";
  if (titles_name_the_axes) return;
  for (Index column = 0; column < std::ssize(titles); ++column) {
    if (!may_hold_times(titles, column) || has_norm_1(basis, column)) continue;
    warn_once(
        fmt::format("the column \"{}\" of the basis {} is taken as a term; if it only labels the "
                    "others, remove it",
                    titles[column], basis.name));
  }
}

/// Whether the first term rises as a table's own count or times do. Times may have any steps, so
/// only a norm of 1 together with uneven steps shows that it is a term.
bool begins_with_labels(const Basis& basis) {
  if (basis.terms < 2 || basis.times < 3 || !first_term_rises(basis)) return false;
  const auto step = [&](Index time) { return (basis.at(0, time) - basis.at(0, time - 1)).real(); };
  bool even = true;
  for (Index time = 2; time < basis.times; ++time)
    even = even && std::abs(step(time) - step(1)) < 0.05F * step(1);
  return even || !has_norm_1(basis, 0);
}

}  // namespace

Basis::Basis(const ArraySource& array, Index most_times) : name(array.name()) {
  Shape sides = array.shape();
  std::erase(sides, 1);
  // BART has time along dimension 5, and the terms along 6.
  const bool has_bart_axes = array.info().from_bart && array.shape().size() == 7 &&
                             sides.size() == 2 && sides[1] == array.shape()[1];
  if (!sides.empty()) times = has_bart_axes ? sides[1] : std::ranges::max(sides);
  const Texts titles = titles_with_times(array);
  if (!titles.empty()) times = element_count(sides) / std::ssize(titles);
  terms = element_count(sides) / times;
  const auto check_sizes = [&](Index true_terms) {
    if (sides.size() <= 2 && true_terms <= std::min(times, nufft::most_terms) &&
        times <= most_times)
      return;
    const std::string note =
        titles.empty()
            ? array.info().note_on_title
            : fmt::format(
                  " By the title \"{:.80}\", each row is one time; if not, remove that line.",
                  array.info().title);
    throw InputError(fmt::format(
        "the basis {} has the shape {}, and the scan has {} readouts.\nGive [term, time], with up "
        "to {} terms but no more than times, and a time for each frame or readout.{}",
        name, describe_shape(array.shape()), most_times, nufft::most_terms, note));
  };
  check_sizes(titles.empty() ? terms : terms - 1);
  values = read_values<Complex>(array, whole_box(array.shape()));
  if (sides.size() == 2 && (sides[1] != times || !titles.empty())) {
    const std::vector<Complex> stored = values;
    for (Index i = 0; i < std::ssize(stored); ++i)
      values[i % terms * times + i / terms] = stored[i];
  }
  drop_times(titles, *this);
  check_sizes(terms);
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
