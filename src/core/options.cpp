#include "src/core/options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

namespace ff {
namespace {

/// Turns what the user wrote into a value of the option's type.
class Parser {
 public:
  Parser(const Option& option, const Texts& texts, std::string label)
      : option_(option), texts_(texts), label_(std::move(label)) {}

  Value operator()(std::monostate) const { return {}; }
  Value operator()(Index) const { return number<Index>(only()); }
  Value operator()(double) const { return number<double>(only()); }
  Value operator()(const Texts&) const { return texts_; }

  Value operator()(bool) const {
    if (only() != "true" && only() != "false") refuse("true or false");
    return only() == "true";
  }

  Value operator()(const std::string&) const {
    if (option_.choices.empty()) return only();
    std::string word = lower_case(only());
    std::replace(word.begin(), word.end(), '_', '-');
    if (std::count(option_.choices.begin(), option_.choices.end(), word) == 0) {
      refuse(fmt::format("one of {}", fmt::join(option_.choices, ", ")));
    }
    return word;
  }

  template <class T>
  Value operator()(const std::vector<T>&) const {
    const std::string list = fmt::format("{},", fmt::join(texts_, ","));
    std::vector<T> numbers;
    for (std::size_t at = 0; at < list.size(); at = list.find(',', at) + 1) {
      at = list.find_first_not_of(' ', at);
      numbers.push_back(number<T>(list.substr(at, list.find(',', at) - at)));
    }
    if (!option_.lengths.empty() &&
        std::count(option_.lengths.begin(), option_.lengths.end(), numbers.size()) == 0) {
      refuse(fmt::format("{} numbers, as {}", fmt::join(option_.lengths, " or "),
                         option_.placeholder));
    }
    return numbers;
  }

 private:
  [[noreturn]] void refuse(const std::string& wanted) const {
    throw InputError(
        fmt::format("{} is \"{}\", but takes {}.", label_, fmt::join(texts_, ","), wanted));
  }

  [[nodiscard]] const std::string& only() const {
    if (texts_.size() != 1 || texts_[0].empty()) refuse("one value");
    return texts_[0];
  }

  template <class T>
  [[nodiscard]] T number(const std::string& text) const {
    const double value = parse_number(text).value_or(NAN);
    if (!std::isfinite(value))
      refuse("numbers with no unit, a point for decimals, and commas between them");
    if (std::is_integral_v<T> && value != std::round(value)) refuse("whole numbers");
    if (value < option_.least || value > option_.most) {
      refuse(fmt::format("values from {:.16g} to {:.16g}", option_.least, option_.most));
    }
    return static_cast<T>(value);
  }

  const Option& option_;
  const Texts& texts_;
  std::string label_;
};

}  // namespace

Option& Option::positional() {
  is_positional = true;
  return *this;
}

Option& Option::required() {
  is_required = true;
  return *this;
}

Option& Option::path(Texts or_words) {
  is_path = true;
  keywords = or_words;
  or_words.emplace_back("FILE");
  return shown_as(fmt::format("{}", fmt::join(or_words, "|")));
}

Option& Option::unrecorded() {
  is_recorded = false;
  return *this;
}

Option& Option::incidental() {
  is_incidental = true;
  return *this;
}

Option& Option::or_auto(bool* asked) {
  asks_for_auto = asked;
  takes_auto = true;
  return shown_as(placeholder + "|auto");
}

Option& Option::released_as(std::string text) {
  released_value = std::move(text);
  return *this;
}

Option& Option::short_name(char short_letter) {
  letter = short_letter;
  return *this;
}

Option& Option::shown_as(std::string text) {
  placeholder = std::move(text);
  return *this;
}

Option& Option::within(double low, double high) {
  least = low;
  most = high;
  return *this;
}

Option& Option::one_of(Texts words) {
  choices = std::move(words);
  return *this;
}

Option& Option::length(std::vector<std::size_t> allowed) {
  lengths = std::move(allowed);
  return *this;
}

void Option::assign(const Texts& texts, const std::string& label) const {
  const bool is_auto = takes_auto && texts.size() == 1 && lower_case(texts[0]) == "auto";
  if (asks_for_auto != nullptr) *asks_for_auto = is_auto;
  set(is_auto ? Value() : std::visit(Parser(*this, texts, label), kind));
}

Option& Options::append(std::string name, std::string help, Value kind,
                        std::function<void(const Value&)> set, std::function<Value()> get) {
  Option& option = options_.emplace_back();
  option.name = std::move(name);
  option.help = std::move(help);
  option.heading = heading_;
  option.placeholder = std::holds_alternative<Index>(kind) ? 'N' : 'X';
  if (std::holds_alternative<Index>(kind)) option.within(0, 0x1p53);  // exact as a double
  option.kind = std::move(kind);
  option.set = std::move(set);
  option.get = std::move(get);
  return option;
}

void Options::adopt(const Options& other, const Texts& except) {
  std::ranges::copy_if(other.options_, std::back_inserter(options_), [&](const Option& option) {
    return std::ranges::count(except, option.name) == 0;
  });
}

void Options::check() const {
  for (const Option& option : options_) {
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::is_same_v<T, Index> || std::is_same_v<T, double>) {
            Parser(option, {fmt::to_string(value)}, option.label())(value);
          } else if constexpr (std::is_same_v<T, Shape> || std::is_same_v<T, std::vector<double>>) {
            Parser(option, {fmt::to_string(fmt::join(value, ","))}, option.label())(value);
          }
        },
        option.get());
  }
}

void refuse_rivals(Given options, std::string_view what) {
  std::string_view earlier;
  for (const auto& [name, given] : options) {
    if (!given) continue;
    if (!earlier.empty()) {
      throw InputError(
          fmt::format("--{} and --{} both give {}.\nDrop one of them.", earlier, name, what));
    }
    earlier = name;
  }
}

void refuse_idle(Given options, std::string_view where, std::string_view remedy) {
  for (const auto& [name, given] : options) {
    if (given)
      throw InputError(fmt::format("--{} has no effect {}.\nDrop it, or {}.", name, where, remedy));
  }
}

void refuse_choice(std::string_view option, const std::string& name, const Texts& names) {
  throw InputError(
      fmt::format("--{} is \"{}\", but takes one of {}.", option, name, fmt::join(names, ", ")));
}

}  // namespace ff
