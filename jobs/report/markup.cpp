#include "jobs/report/markup.hpp"

#include <cmath>

#include "src/io/image/image_file.hpp"

namespace ff::jobs {
namespace {

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    const std::string_view group = bytes.substr(first, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < group.size(); ++i)
      bits |= unsigned{static_cast<unsigned char>(group[i])} << (16 - 8 * i);
    for (std::size_t i = 0; i < 4; ++i)
      text += i <= group.size() ? digits[bits >> (18 - 6 * i) & 63U] : '=';
  }
  return text;
}

/// Multiples of a round step.
std::vector<double> even_values(double from, double to, double most_ticks, bool whole) {
  const double step =
      std::max(round_step(2.5 * (to - from) / std::max(most_ticks, 3.0)), whole ? 1.0 : 0.0);
  std::vector<double> values;
  for (int i = 0; i < 40 && (std::ceil(from / step) + i) * step <= to; ++i)
    values.push_back((std::ceil(from / step) + i) * step + 0.0);
  return values;
}

/// Powers of 10; over a few decades also their doubles and fivefolds; and within one, even steps.
std::vector<double> logarithmic_values(double low, double high, double most_ticks) {
  if (high - low < 1) return even_values(std::pow(10, low), std::pow(10, high), most_ticks, false);
  std::vector<double> values;
  for (const double exponent : even_values(std::floor(low), high, most_ticks, true)) {
    for (const double factor : {1, 2, 5}) {
      const double place = exponent + std::log10(factor);
      if (place >= low && place <= high &&
          (factor == 1 || high - low < std::min(most_ticks / 3, 2.5)))
        values.push_back(std::pow(10, place));
    }
  }
  return values;
}

/// Each one's place on the axis, and its label.
std::vector<std::pair<double, std::string>> ticks_of(const Axis& axis, double most_ticks) {
  const auto [low, high] = std::minmax(axis.first, axis.last);
  std::vector<std::pair<double, std::string>> ticks;
  for (const double value : axis.logarithmic ? logarithmic_values(low, high, most_ticks)
                                             : even_values(low, high, most_ticks, axis.whole)) {
    ticks.emplace_back(axis.place_of(axis.logarithmic ? std::log10(value) : value),
                       fmt::format("{:g}", value));
  }
  return ticks;
}

std::string row_of(const Texts& cells, std::string_view element) {
  std::string row = "<tr>";
  for (const std::string& cell : cells)
    row += fmt::format("<{0}>{1}</{0}>", element, escaped(cell));
  return row + "</tr>\n";
}

}  // namespace

std::string escaped(std::string_view text, std::size_t most_bytes) {
  std::string safe;
  for (const char letter : text.substr(0, most_bytes)) {
    const bool is_markup = std::string_view("&<>\"'").find(letter) != std::string_view::npos;
    safe += is_markup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return text.size() > most_bytes ? safe + " [cut short]" : safe;
}

std::string address_of(const Image& image) {
  return "data:image/png;base64," + base64(io::png_bytes(image));
}

std::string Area::attributes() const {
  return fmt::format(R"(x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}")", left, top, width,
                     height);
}

std::string draw_axis(const Axis& axis, const Area& area, Side side) {
  std::string drawn;
  const auto draw_tick = [&](double x, double y, std::string_view stroke) {
    drawn += fmt::format(R"(<path d="M{:.1f} {:.1f}{}" stroke="#555"/>)", x, y, stroke);
  };
  if (side == Side::bottom) {
    for (const auto& [place, label] : ticks_of(axis, area.width / 50)) {
      const double x = area.left + place * area.width;
      draw_tick(x, area.bottom(), "v5");
      drawn += draw_text(label, x, area.bottom() + 18, "middle");
    }
    return drawn + draw_text(axis.name, area.left + area.width / 2, area.bottom() + 36, "middle");
  }
  const bool left = side == Side::left;
  const double edge = left ? area.left : area.right();
  const double outward = left ? -1 : 1;
  std::size_t longest = 0;
  for (const auto& [place, label] : ticks_of(axis, area.height / 36)) {
    const double y = area.bottom() - place * area.height;
    draw_tick(edge, y, left ? "h-5" : "h5");
    drawn += draw_text(label, edge + 8 * outward, y + 4, left ? "end" : "start");
    longest = std::max(longest, label.size());
  }
  const double x = edge + 4 + outward * (22 + 7 * static_cast<double>(std::min(longest, 8UL)));
  const double y = area.top + area.height / 2;
  return drawn + draw_text(axis.name, x, y, "middle",
                           fmt::format(R"svg(transform="rotate(-90 {:.1f} {:.1f})")svg", x, y));
}

std::string draw_text(std::string_view text, double x, double y, std::string_view anchor,
                      std::string_view more) {
  return fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" {}>{}</text>)", x, y, anchor,
                     more, escaped(text));
}

std::string drawing(double width, double height, std::string_view label, std::string_view content) {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
      R"(viewBox="0 0 {0:.0f} {1:.0f}" role="img" aria-label="{2}" )"
      R"(font-family="Helvetica, Arial, sans-serif" font-size="12" fill="#222">{3}</svg>)"
      "\n",
      width, height, escaped(label), content);
}

double round_step(double most) {
  const double power = std::pow(10, std::floor(std::log10(most)));
  if (most >= 5 * power) return 5 * power;
  return most >= 2 * power ? 2 * power : power;
}

std::string table_of(const Texts& titles, const std::vector<Texts>& rows) {
  std::string table = "<table>\n" + row_of(titles, "th");
  for (const Texts& row : rows) table += row_of(row, "td");
  return table + "</table>\n";
}

}  // namespace ff::jobs
