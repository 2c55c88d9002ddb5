#include "src/mri/scan/delays.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "kernels/core/elementwise.hpp"

namespace ff::mri {
namespace {

/// The step along the readout at a sample. Arrays need not tell where a readout ends, so this takes
/// the side on which the steps change less, and their mean where neither side has a break.
KPoint step_at(const Trajectory& positions, Index i) {
  const auto step_from = [&](Index first) -> std::optional<KPoint> {
    if (first < 0 || first + 1 >= std::ssize(positions)) return std::nullopt;
    return positions[first + 1] - positions[first];
  };
  const auto change = [](const std::optional<KPoint>& a, const std::optional<KPoint>& b) {
    return a && b ? length_of(*a - *b) : HUGE_VAL;
  };
  const std::optional<KPoint> before = step_from(i - 1);
  const std::optional<KPoint> after = step_from(i);
  if (!before || !after) return before.value_or(after.value_or(KPoint{}));
  const double change_before = change(step_from(i - 2), before);
  const double change_after = change(after, step_from(i + 1));
  if (change(before, after) <= 2 * std::min(change_before, change_after))
    return {(before->x + after->x) / 2, (before->y + after->y) / 2, (before->z + after->z) / 2};
  return change_before < change_after ? *before : *after;
}

[[noreturn]] void refuse_delays(const std::string& text) {
  throw InputError(fmt::format(
      "--delays is \"{}\", but takes auto, off, or numbers up to 100.\nThey are XX,YY,XY in "
      "samples, then perhaps BX,BY in radians, and for 3-D readouts ZZ,XZ,YZ,BZ.",
      text));
}

Delays delays_in(const std::string& text) {
  const Texts words = split(text, ", ");
  if (words.size() != 3 && words.size() != 5 && words.size() != 9) refuse_delays(text);
  Delays delays;
  for (std::size_t i = 0; i < words.size(); ++i) {
    delays.numbers.at(i) = parse_number(words[i]).value_or(NAN);
    if (!(std::abs(delays.numbers.at(i)) <= 100)) refuse_delays(text);
  }
  return delays;
}

}  // namespace

Index Delays::count() const {
  const bool flat = std::all_of(numbers.begin() + in_plane, numbers.end(),
                                [](double value) { return value == 0; });
  return flat ? in_plane : std::ssize(numbers);
}

std::string Delays::text() const {
  return fmt::to_string(fmt::join(numbers.begin(), numbers.begin() + count(), ","));
}

std::vector<Complex> Delays::apply(Trajectory& positions) const {
  if (!any()) return {};
  const Trajectory stated = positions;
  std::vector<Complex> factors(stated.size());
  for_each(Cpu{}, std::ssize(stated), [&](Index i) {
    const auto [xx, yy, xy, bx, by, zz, xz, yz, bz] = numbers;
    const KPoint d = step_at(stated, i);
    positions[i].x += xx * d.x + xy * d.y + xz * d.z;
    positions[i].y += xy * d.x + yy * d.y + yz * d.z;
    positions[i].z += xz * d.x + yz * d.y + zz * d.z;
    const double length = length_of(d);
    factors[i] =
        Complex(std::polar(1.0, length > 0 ? -(bx * d.x + by * d.y + bz * d.z) / length : 0));
  });
  return factors;
}

std::optional<std::vector<Delays>> parse_delays(const Texts& texts, Index slices) {
  const std::string word = texts.size() == 1 ? lower_case(texts[0]) : "";
  if (texts.empty() || word == "auto") return std::nullopt;
  if (word == "off") return std::vector<Delays>(slices);
  // A job file's list of numbers comes as a text for each.
  if (texts.size() == 1 || parse_number(texts[0]))
    return std::vector(slices, delays_in(fmt::to_string(fmt::join(texts, ","))));
  if (std::ssize(texts) != slices) {
    throw InputError(
        fmt::format("--delays has the numbers of {} slices, but the scan has {}.\nGive one list "
                    "for all slices, or one for each.",
                    texts.size(), slices));
  }
  std::vector<Delays> all(slices);
  std::ranges::transform(texts, all.begin(), delays_in);
  return all;
}

Texts delay_texts(const std::vector<Delays>& delays) {
  if (std::ranges::none_of(delays, &Delays::any)) return {"off"};
  Texts texts(delays.size());
  std::ranges::transform(delays, texts.begin(), &Delays::text);
  return texts;
}

}  // namespace ff::mri
