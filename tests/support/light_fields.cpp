#include "tests/support/light_fields.hpp"

#include "kernels/core/random.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/core/arrays/srgb.hpp"

namespace ff::test {
namespace {

double steps_of(Index view, Index views) {
  return static_cast<double>(view) - static_cast<double>(views - 1) / 2;
}

}  // namespace

std::size_t Cards::card_at(double v, double u, double y, double x) const {
  for (std::size_t card = disparities.size() - 1; card > 0; --card) {
    const double down = (y + disparities[card] * v) / static_cast<double>(size[0]);
    const double across = (x + disparities[card] * u) / static_cast<double>(size[1]);
    if (card == 1 ? std::max(std::abs(down - 0.4), std::abs(across - 0.38)) < 0.2
                  : std::hypot(down - 0.6, across - 0.62) < 0.2)
      return card;
  }
  return 0;
}

double Cards::level_at(double v, double u, double y, double x, Index colour) const {
  constexpr int waves = 6;
  const std::size_t card = card_at(v, u, y, x);
  double level = 0.45 + 0.08 * static_cast<double>((card + colour) % 3);
  for (int wave = 0; wave < waves; ++wave) {
    const RandomWords words = random_words(seed, card, wave);
    const double angle = M_PI * (wave + uniform(words.a)) / waves;
    const double along = std::cos(angle) * (y + disparities[card] * v) +
                         std::sin(angle) * (x + disparities[card] * u);
    level += 0.06 * std::sin((0.3 + uniform(words.b)) * along / grain + 7 * uniform(words.c));
  }
  return level;
}

Values Cards::levels(holo::Order order) const {
  const Index view_values = element_count(size) * colours;
  Values values(element_count(grid) * view_values);
  for (Index view = 0; view < element_count(grid); ++view) {
    const Index stored = order.stored_number(order.grid(grid), view / grid[1], view % grid[1]);
    for (Index i = 0; i < view_values; ++i) {
      const Index row = i / colours / size[1];
      const double level = level_at(steps_of(view / grid[1], grid[0]),
                                    steps_of(view % grid[1], grid[1]), static_cast<double>(row),
                                    static_cast<double>(i / colours % size[1]), i % colours);
      const double added =
          noise > 0 ? noise * normal(random_words(seed, 9, view * view_values + i)) : 0;
      values[stored * view_values + i] = static_cast<float>(std::clamp(level + added, 0.0, 1.0));
    }
  }
  return values;
}

Shape Cards::shape(holo::Order order) const {
  return {order.grid(grid)[0], order.grid(grid)[1], size[0], size[1], colours};
}

holo::LightField Cards::light_field(holo::Order order) const {
  const Values values = levels(order);
  return holo::light_field_of(
      table_source("the cards", {values.begin(), values.end()}, shape(order)));
}

Values Cards::map(double v, double u) const {
  Values values(element_count(size));
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Index row = i / size[1];
    values[i] = static_cast<float>(
        disparities[card_at(v, u, static_cast<double>(row), static_cast<double>(i % size[1]))]);
  }
  return values;
}

Values Cards::refocused(double disparity) const {
  Values values(colours * element_count(size));
  for (Index i = 0; i < std::ssize(values); ++i) {
    double sum = 0;
    for (Index view = 0; view < element_count(grid); ++view) {
      const double v = steps_of(view / grid[1], grid[0]);
      const double u = steps_of(view % grid[1], grid[1]);
      sum += linear_from_srgb(
          level_at(v, u, static_cast<double>(i / size[1] % size[0]) - disparity * v,
                   static_cast<double>(i % size[1]) - disparity * u, i / element_count(size)));
    }
    values[i] = static_cast<float>(sum / static_cast<double>(element_count(grid)));
  }
  return values;
}

}  // namespace ff::test
