#include "src/io/files/numbered_names.hpp"

#include <fnmatch.h>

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

/// Warns where the first number that differs mostly rises by one, but not always.
void check_numbering(const std::string& name, const Family& family) {
  std::size_t field = 0;
  while (field + 1 < family[0].values.size() &&
         family[0].values[field] == family.back().values[field])
    ++field;
  std::vector<const NumberedName*> after_gaps;
  for (std::size_t i = 1; i < family.size(); ++i) {
    if (family[i].values == family[i - 1].values) {
      throw InputError(fmt::format("{} and {} have the same number.\nMove one of them away.",
                                   family[i - 1].path.string(), family[i].path.string()));
    }
    if (family[i].values[field] - family[i - 1].values[field] != 1)
      after_gaps.push_back(&family[i]);
  }
  if (after_gaps.empty() || 2 * after_gaps.size() >= family.size()) return;
  warn_once(fmt::format("the numbers in {} have {} gap(s), the first before {}; are files missing?",
                        name, after_gaps.size(), after_gaps[0]->name()));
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

std::vector<Path> in_order(const std::string& name, std::set<Path> files) {
  std::vector<Path> order;
  for (Family& family : families_among(files)) {
    std::sort(family.begin(), family.end(), [](const NumberedName& a, const NumberedName& b) {
      return std::tie(a.values, a.path) < std::tie(b.values, b.path);
    });
    check_numbering(name, family);
    for (const NumberedName& member : family) order.push_back(files.extract(member.path).value());
  }
  order.insert(order.end(), files.begin(), files.end());
  return order;
}

bool names_many_files(const Path& name) {
  std::error_code ignored;
  return is_directory(name, ignored) ||
         (name.filename().string().find_first_of("*?[") != std::string::npos &&
          !exists(name, ignored) && name.string().find(":/") == std::string::npos);
}

std::set<Path> files_named(const Path& name, const Texts& extensions) {
  std::error_code failure;
  const bool whole = is_directory(name, failure);
  const Path folder = whole ? name : name.parent_path();
  const std::string pattern = whole ? "*" : name.filename().string();
  std::set<Path> files;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder.empty() ? "." : folder, failure)) {
    const Path file = entry.path().filename();
    if (std::ranges::count(extensions, lower_case(file.extension().string())) > 0 &&
        fnmatch(pattern.c_str(), file.c_str(), FNM_PERIOD) == 0)
      files.insert(folder / file);
  }
  if (!failure) return files;
  throw InputError(fmt::format("cannot read {}: {}.\nCheck the name and the permissions.",
                               folder.string(), failure.message()));
}

}  // namespace ff::io
