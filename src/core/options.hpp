// A command's settings, declared once for the command line, job files and the result's record.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/core/error.hpp"
#include "src/core/text.hpp"

namespace ff {

/// A setting's value; monostate where it is not set.
using Value = std::variant<std::monostate, bool, Index, double, std::string, std::vector<Index>,
                           std::vector<double>, Texts>;

template <class Enum>
using Choices = std::vector<std::pair<std::string, Enum>>;

template <class Enum>
const std::string& name_of(Enum value, const Choices<Enum>& choices) {
  return std::find_if(choices.begin(), choices.end(),
                      [&](const auto& choice) { return choice.second == value; })
      ->first;
}

struct Option {
  std::string name;
  std::string help;
  Value kind;  ///< an example of its type
  std::function<void(const Value&)> set;
  std::function<Value()> get;

  std::string heading;  ///< under which --help lists it
  std::string placeholder;
  Texts choices;
  char letter = 0;
  bool is_positional = false;
  bool is_required = false;
  bool is_recorded = true;        ///< in the result's job file
  bool is_incidental = false;     ///< may differ when a job is resumed, as may unrecorded options
  bool takes_auto = false;        ///< that word unsets it
  bool* asks_for_auto = nullptr;  ///< told whether that word was given
  /// For an option that release 0.1.0 lacked: what that release did, as a job file would say it.
  std::string released_value{};
  bool is_path = false;  ///< in a job file, relative to that file
  Texts keywords{};      ///< that such an option takes in place of a path
  double least = -std::numeric_limits<float>::max();
  double most = std::numeric_limits<float>::max();
  std::vector<std::size_t> lengths{};  ///< that a list may have; empty for any

  Option& positional();
  Option& required();
  Option& path(Texts or_words = {});
  Option& unrecorded();
  Option& incidental();
  Option& or_auto(bool* asked = nullptr);
  Option& released_as(std::string text);
  Option& short_name(char short_letter);
  Option& shown_as(std::string text);
  Option& within(double low, double high);
  Option& one_of(Texts words);
  Option& length(std::vector<std::size_t> allowed);

  [[nodiscard]] bool names_path(const std::string& text) const {
    return is_path && !text.empty() && std::ranges::count(keywords, lower_case(text)) == 0;
  }

  /// As it is typed, such as --shape.
  [[nodiscard]] std::string label() const { return (is_positional ? "" : "--") + name; }

  /// Sets it from what the user wrote. Throws InputError, which calls it `label`, on a bad value.
  void assign(const Texts& texts, const std::string& label) const;
};

/// A list of options, each bound to a variable (its target) that must outlive the list. An empty
/// optional, string or list counts as not set.
class Options {
 public:
  /// Sets the --help heading of the options that are added next.
  void heading(std::string text) { heading_ = std::move(text); }

  template <class T>
  Option& add(std::string name, T& target, std::string help) {
    using Plain = decltype(unwrap(target));
    return append(
        std::move(name), std::move(help), Plain{},
        [&target](const Value& value) {
          target = std::holds_alternative<Plain>(value) ? T(std::get<Plain>(value)) : T();
        },
        [&target] { return is_set(target) ? Value(unwrap(target)) : Value(); });
  }

  template <class T, class Enum>
  Option& add(std::string name, T& target, const Choices<Enum>& choices, std::string help) {
    Option& option = append(
        std::move(name), std::move(help), std::string(),
        [&target, choices](const Value& value) {
          for (const auto& [word, meaning] : choices) {
            if (word == std::get<std::string>(value)) target = meaning;
          }
        },
        [&target, choices] {
          return is_set(target) ? Value(name_of(unwrap(target), choices)) : Value();
        });
    for (const auto& choice : choices) option.choices.push_back(choice.first);
    return option;
  }

  /// Adds the options of another list, except those that are named.
  void adopt(const Options& other, const Texts& except);

  /// Throws InputError where a target holds a number, or a count of numbers, that its option would
  /// not take from a user.
  void check() const;

  [[nodiscard]] const std::deque<Option>& all() const { return options_; }

 private:
  template <class T>
  static T unwrap(const T& value) {
    return value;
  }

  template <class T>
  static T unwrap(const std::optional<T>& value) {
    return value.value_or(T{});
  }

  template <class T>
  static bool is_set(const T& value) {
    if constexpr (requires { value.has_value(); }) return value.has_value();
    if constexpr (requires { value.empty(); }) return !value.empty();
    return true;
  }

  Option& append(std::string name, std::string help, Value kind,
                 std::function<void(const Value&)> set, std::function<Value()> get);

  std::deque<Option> options_;
  std::string heading_ = "Input";
};

/// Holds settings that a caller has filled in directly to the limits that they declare.
template <class Settings>
void check_settings(Settings& settings) {
  Options options;
  settings.declare(options);
  options.check();
}

/// Options by their names, each with whether it is given.
using Given = std::initializer_list<std::pair<std::string_view, bool>>;

/// Throws InputError if more than one of the options is given: "--a and --b both give `what`".
void refuse_rivals(Given options, std::string_view what);

/// Throws InputError if any is given: "--a has no effect `where`. Drop it, or `remedy`."
void refuse_idle(Given options, std::string_view where, std::string_view remedy);

/// The names in a problem's table of methods.
template <class Table>
Texts names_in(const Table& table) {
  Texts names;
  for (const auto& entry : table) names.emplace_back(entry.name);
  return names;
}

[[noreturn]] void refuse_choice(std::string_view option, const std::string& name,
                                const Texts& names);

/// The entry of that name. Throws InputError, which names `option`, where there is none.
template <class Table>
const auto& entry_in(const Table& table, std::string_view option, const std::string& name) {
  for (const auto& entry : table) {
    if (entry.name == name) return entry;
  }
  refuse_choice(option, name, names_in(table));
}

}  // namespace ff
