#include "src/core/spelling.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "src/core/text.hpp"

namespace ff {
namespace {

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      diagonal = std::exchange(
          row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::string advice_on_spelling(const std::string& word, const std::vector<std::string>& known,
                               const std::string& otherwise) {
  const auto distance = [lower = lower_case(word)](const std::string& other) {
    return edit_distance(lower, other);
  };
  const std::string nearest = std::ranges::min(known, {}, distance);
  const std::size_t letters = nearest.size() - nearest.find_first_not_of('-');
  return 3 * distance(nearest) <= letters + 2 ? "Did you mean " + nearest + "?" : otherwise;
}

}  // namespace ff
