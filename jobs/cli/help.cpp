#include "jobs/cli/help.hpp"

#include <fmt/ranges.h>

#include "src/io/text/text_file.hpp"

namespace ff::jobs {
namespace {

struct DefaultText {
  std::string operator()(std::monostate) const { return "none"; }
  std::string operator()(bool on) const { return on ? "on" : "off"; }

  template <class T>
  std::string operator()(const std::vector<T>& list) const {
    return fmt::format("{}", fmt::join(list, ","));
  }

  template <class T>
  std::string operator()(const T& value) const {
    return fmt::format("{}", value);
  }
};

/// A term, and beside it a text in lines that fit.
std::string help_row(const std::string& term, const std::string& text, std::size_t indent) {
  constexpr std::size_t width = 100;
  std::string row;
  std::string line = "  " + term + " ";
  const auto end_line = [&] { row += std::exchange(line, {}) + '\n'; };
  if (line.size() >= indent) {
    line.pop_back();
    end_line();
  }
  const Texts words = split(text, " ");
  for (auto next = words.begin(); next != words.end();) {
    std::string word = *next++;
    if (word == "(default:" && next != words.end()) word += " " + *next++;
    if (line.size() + 1 + word.size() > width) end_line();
    line.resize(std::max(line.size() + 1, indent), ' ');
    line += word;
  }
  end_line();
  return row;
}

std::string as_typed(const Option& option) {
  if (option.is_positional) {
    std::string term = option.name;
    std::ranges::transform(term, term.begin(), [](char letter) { return std::toupper(letter); });
    return std::holds_alternative<Texts>(option.kind) ? term + "..." : term;
  }
  if (std::holds_alternative<bool>(option.kind)) return option.label();
  return option.label() + " " + (option.choices.empty() ? option.placeholder : "WORD");
}

std::string help_row(const Option& option) {
  const std::size_t own_default = std::min(option.help.find(" (default"), option.help.size());
  std::string text = option.help.substr(0, own_default);
  if (!option.choices.empty()) text += fmt::format(": {}", fmt::join(option.choices, ", "));
  if (option.is_required) {
    text += " (required)";
  } else if (own_default < option.help.size()) {
    text += option.help.substr(own_default);
  } else {
    text += fmt::format(" (default: {})", std::visit(DefaultText{}, option.get()));
  }
  const std::string letter = option.letter == 0 ? "" : fmt::format("-{}, ", option.letter);
  return help_row(letter + as_typed(option), text, 32);
}

std::string usage_of(const Options& options) {
  std::string usage;
  for (const Option& option : options.all()) {
    if (option.is_required) {
      usage += fmt::format(" {}", as_typed(option));
    } else if (option.is_positional) {
      usage += fmt::format(" [{}]", as_typed(option));
    }
  }
  return usage + " [OPTION...]";
}

}  // namespace

std::string list_of_commands(const std::vector<Command>& commands) {
  std::string text = "Commands:\n";
  for (const Command& command : commands) text += help_row(command.name, command.summary, 20);
  return text +
         help_row("run JOB.toml", "Run a job file; options after it override the file's", 20) +
         fmt::format(
             "\n`fourfold COMMAND --help` lists a command's options.\n\nExample:\n  fourfold {} {}",
             commands.at(0).name, commands.at(0).example);
}

std::string help_of(const Command& command, const Options& options) {
  Texts headings;
  for (const Option& option : options.all()) {
    if (std::ranges::count(headings, option.heading) == 0) headings.push_back(option.heading);
  }
  // What all commands have in common comes last.
  for (const char* const common : {"Output", "Running"}) {
    if (std::erase(headings, common) > 0) headings.emplace_back(common);
  }
  std::string text = fmt::format("{}.\n\nUsage:\n  fourfold {}{}\n", command.summary, command.name,
                                 usage_of(options));
  for (const std::string& heading : headings) {
    text += "\n" + heading + ":\n";
    for (const Option& option : options.all()) {
      if (option.heading == heading) text += help_row(option);
    }
  }
  return text + fmt::format("\nEvery switch has a --no- form.\n\nExample:\n  fourfold {} {}",
                            command.name, command.example);
}

}  // namespace ff::jobs
