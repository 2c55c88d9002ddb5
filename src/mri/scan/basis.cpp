#include "src/mri/scan/basis.hpp"

#include <fmt/format.h>

#include "kernels/mri/nufft/term_mixing.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/core/log.hpp"

namespace ff::mri {
namespace {

/// Whether the first term rises in whole numbers or in even steps, as a table's own count or times
/// do.
bool begins_with_labels(const Basis& basis) {
  if (basis.terms < 2 || basis.times < 3) return false;
  const auto label = [&](Index time) { return basis.at(0, time).real(); };
  const float first_step = label(1) - label(0);
  bool whole = label(0) == std::floor(label(0));
  bool even = true;
  for (Index time = 1; time < basis.times; ++time) {
    const float step = label(time) - label(time - 1);
    if (step <= 0) return false;
    whole = whole && step == std::floor(step);
    even = even && std::abs(step - first_step) < 0.05F * first_step;
  }
  return whole || even;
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
  for (Index term = 0; term < terms; ++term) {
    const auto row = as_floats(view_of(values).part(Range{0, times}.shifted(term * times)));
    const double square = dot(row, row);
    if (square > 0 && std::isfinite(square)) continue;
    throw InputError(fmt::format("term {} of the basis {} {}.\nMend it, or leave it out.", term,
                                 name, square == 0 ? "is all zeros" : "holds NaN or infinity"));
  }
  if (array.info().type == "text" && begins_with_labels(*this)) {
    warn_once(
        fmt::format("term 0 of the basis {} rises in whole numbers or even steps; if those only "
                    "count or time the others, remove them",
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
