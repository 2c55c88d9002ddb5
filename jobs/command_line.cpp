#include "jobs/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

namespace ff::jobs {
namespace {

struct DefaultText {
  std::string operator()(std::monostate) const { return ""; }
  std::string operator()(bool on) const { return on ? "on" : ""; }

  template <class T>
  std::string operator()(const std::vector<T>& list) const {
    return fmt::format("{}", fmt::join(list, ","));
  }

  template <class T>
  std::string operator()(const T& value) const {
    return fmt::format("{}", value);
  }
};

/// Shows an option's names and its placeholder, and nothing of CLI11's own.
class HelpLayout final : public CLI::Formatter {
 public:
  HelpLayout() { column_width(34); }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_items_expected_max() == 0 ? "" : " " + option->get_type_name();
  }
};

void declare(CLI::App& app, const Option& option) {
  const std::string usual = std::visit(DefaultText{}, option.get());
  std::string help = option.help;
  if (!option.choices.empty()) help += fmt::format(": {}", fmt::join(option.choices, ", "));
  if (!usual.empty()) help += fmt::format(" (default: {})", usual);
  const std::string label = (option.is_positional ? "" : "--") + option.name;

  if (std::holds_alternative<bool>(option.kind)) {
    app.add_flag_callback(label, [&option] { option.set(true); }, help)->disable_flag_override();
    CLI::Option* const off =
        app.add_flag_callback("--no-" + option.name, [&option] { option.set(false); });
    off->disable_flag_override()->group("")->excludes(label);
    return;
  }
  const std::string names =
      option.letter == 0 ? label : fmt::format("-{},{}", option.letter, label);
  CLI::Option* const added = app.add_option(
      names,
      [&option, label](const Texts& texts) {
        option.assign(texts, label);
        return true;
      },
      help);
  added->type_name(option.choices.empty() ? option.placeholder : "WORD");
  if (std::holds_alternative<Texts>(option.kind)) {
    added->take_all();
    if (option.is_positional) added->expected(-1)->allow_extra_args();
  }
}

}  // namespace

std::optional<std::string> parse_arguments(const Command& command, const Options& options,
                                           Texts arguments) {
  CLI::App app(command.summary + ".", "fourfold " + command.name);
  app.formatter(std::make_shared<HelpLayout>());
  app.footer(fmt::format("Every switch has a --no- form.\n\nExample:\n  fourfold {} {}",
                         command.name, command.example));
  for (const Option& option : options.all()) declare(app, option);
  std::reverse(arguments.begin(), arguments.end());  // as CLI11 takes them
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return app.help();
  } catch (const CLI::ParseError& error) {
    throw InputError(
        fmt::format("{}.\n`fourfold {} --help` lists the options.", error.what(), command.name));
  }
  return std::nullopt;
}

}  // namespace ff::jobs
