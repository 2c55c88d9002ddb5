#pragma once

#include <string>
#include <vector>

namespace ff {

/// "Did you mean ...?" where one of the known words is close, and otherwise the other advice.
std::string advice_on_spelling(const std::string& word, const std::vector<std::string>& known,
                               const std::string& otherwise);

}  // namespace ff
