#include "jobs/cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "jobs/cli/help.hpp"
#include "src/core/spelling.hpp"

namespace ff::jobs {
namespace {

void declare(CLI::App& app, const Option& option) {
  const std::string label = option.label();
  if (std::holds_alternative<bool>(option.kind)) {
    app.add_flag_callback(label, [&option] { option.set(true); })->disable_flag_override();
    CLI::Option* const off =
        app.add_flag_callback("--no-" + option.name, [&option] { option.set(false); });
    off->disable_flag_override()->excludes(label);
    return;
  }
  const std::string names =
      option.letter == 0 ? label : fmt::format("-{},{}", option.letter, label);
  CLI::Option* const added = app.add_option(names, [&option, label](const Texts& texts) {
    option.assign(texts, label);
    return true;
  });
  added->type_name(option.choices.empty() ? option.placeholder : "WORD");
  if (std::holds_alternative<Texts>(option.kind)) {
    added->take_all();
    if (option.is_positional) added->expected(-1)->allow_extra_args();
  }
}

void refuse_unknown_options(const CLI::App& app, const Command& command,
                            const std::string& advice) {
  Texts known;
  for (const CLI::Option* const option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
  }
  for (const std::string& argument : app.remaining()) {
    const std::string name = argument.substr(0, argument.find('='));
    if (!name.starts_with("--") || name == "--") continue;
    throw InputError(fmt::format("{} is not an option of {}.\n{}", name, command.name,
                                 advice_on_spelling(name, known, advice)));
  }
}

}  // namespace

std::optional<std::string> parse_arguments(const Command& command, const Options& options,
                                           Texts arguments) {
  std::string help = help_of(command, options);
  CLI::App app;
  for (const Option& option : options.all()) declare(app, option);
  std::reverse(arguments.begin(), arguments.end());  // as CLI11 takes them
  try {
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return help;
  } catch (const CLI::ParseError& error) {
    const std::string advice = fmt::format("`fourfold {} --help` lists the options.", command.name);
    refuse_unknown_options(app, command, advice);
    throw InputError(fmt::format("{}.\n{}", error.what(), advice));
  }
  return std::nullopt;
}

}  // namespace ff::jobs
