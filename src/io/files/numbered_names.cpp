#include "src/io/files/numbered_names.hpp"

#include <map>

namespace ff::io {
namespace {

NumberedName split_at_numbers(const Path& path) {
  NumberedName name{path, {}, {}, {}};
  const std::string stem = lower_case(path.stem().string());
  constexpr const char* digits = "0123456789";
  const auto end_of_digits = [&](std::size_t from) {
    return std::min(stem.find_first_not_of(digits, from), stem.size());
  };
  std::size_t done = 0;
  for (std::size_t at = stem.find_first_of(digits); at != std::string::npos;
       at = stem.find_first_of(digits, done)) {
    std::size_t end = end_of_digits(at);
    if (stem[end] == '.' && end_of_digits(end + 1) > end + 1) end = end_of_digits(end + 1);
    name.words.push_back(stem.substr(done, at - done));
    name.digits.push_back(stem.substr(at, end - at));
    name.values.push_back(std::strtold(name.digits.back().c_str(), nullptr));
    done = end;
  }
  name.words.push_back(stem.substr(done));
  return name;
}

/// Punctuation does not count, since signs come and go.
std::string family_key(const NumberedName& name) {
  std::string key;
  for (const std::string& word : name.words) {
    std::copy_if(word.begin(), word.end(), std::back_inserter(key), [](char letter) {
      return std::string_view("_+-.,() ").find(letter) == std::string_view::npos;
    });
    key += '/';
  }
  return key;
}

/// A dash before a number is a minus sign after an underscore, or where only some names have it.
void apply_signs(Family& family) {
  for (std::size_t field = 0; field < family[0].values.size(); ++field) {
    const auto dashes = [field](const NumberedName& name) {
      const std::string& word = name.words[field];
      return word.size() - (word.find_last_not_of('-') + 1);
    };
    std::size_t joining = dashes(family[0]);
    for (const NumberedName& name : family) joining = std::min(joining, dashes(name));
    for (NumberedName& name : family) {
      if (dashes(name) > joining || name.words[field].ends_with("_-")) name.values[field] *= -1;
    }
  }
}

}  // namespace

std::string NumberedName::pattern() const {
  std::string text;
  for (std::size_t field = 0; field < digits.size(); ++field) {
    text += words[field].substr(0, words[field].find_last_not_of("+-") + 1) + "*[0-9]";
  }
  return text + words.back() + path.extension().string();
}

std::vector<Family> families_among(const std::set<Path>& files) {
  std::map<std::string, Family> by_key;
  for (const Path& path : files) {
    const NumberedName name = split_at_numbers(path);
    if (!name.values.empty()) by_key[family_key(name)].push_back(name);
  }
  std::vector<Family> families;
  families.reserve(by_key.size());
  for (auto& [key, family] : by_key) apply_signs(families.emplace_back(std::move(family)));
  std::sort(families.begin(), families.end(), [](const Family& a, const Family& b) {
    return std::tuple(b.size(), a[0].path) < std::tuple(a.size(), b[0].path);
  });
  return families;
}

}  // namespace ff::io
