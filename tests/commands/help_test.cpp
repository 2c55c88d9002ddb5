// What a newcomer is told: --help, and advice on what is misspelt.
#include <regex>

#include "src/io/text/text_file.hpp"
#include "tests/support/files.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

class Help : public CommandTest {
 protected:
  [[nodiscard]] Outcome typed(const std::string& line) const {
    return run_in(folder.path(), Words{program()} + split(line, " "));
  }

  /// Those that a help lists.
  static Words commands_in(const std::string& help) {
    Words commands;
    const std::regex row("  ([a-z]+( [a-z]+)?)  +[A-Z].*");
    for (const std::string& line : split(help, "\n")) {
      if (std::smatch parts; std::regex_match(line, parts, row)) commands.push_back(parts[1]);
    }
    return commands;
  }
};

TEST_F(Help, EveryCommandHasAnExampleAndEveryOptionADefault) {
  const Words commands = commands_in(typed("--help").out);
  EXPECT_GE(commands.size(), 21);
  for (const std::string& command : commands) {
    SCOPED_TRACE(command);
    const Outcome outcome = typed(command + " --help");
    ASSERT_THAT(outcome, Succeeded());
    const std::string& help = outcome.out;
    EXPECT_THAT(help, HasSubstr("Example:\n  fourfold " + command));
    for (const std::string& line : split(help, "\n")) EXPECT_LE(line.size(), 100) << line;
    for (std::size_t at = help.find("\n  -"); at != std::string::npos;) {
      const std::size_t next = help.find("\n  -", at + 1);
      const std::string row = help.substr(at, std::min(next, help.find("\n\n", at)) - at);
      EXPECT_EQ(occurrences(row, "(default") + occurrences(row, "(required)"), 1) << row;
      at = next;
    }
  }
}

TEST_F(Help, AProblemListsItsOwnCommands) {
  const Words own{"holo make", "holo view", "holo simulate"};
  EXPECT_EQ(commands_in(typed("holo --help").out), own);
  EXPECT_EQ(commands_in(typed("help holo").out), own);
  EXPECT_EQ(typed("help holo view").out, typed("holo view -h").out);
  EXPECT_THAT(typed("holo"), Refused("holo view"));
  EXPECT_THAT(typed("tomo"), Refused("tomo center"));
}

TEST_F(Help, WhatIsMisspeltIsNamedWithTheNearest) {
  EXPECT_THAT(
      typed("tomo recon --iteratoins 3 a.h5"),
      Refused("--iteratoins is not an option of tomo recon.\n  Did you mean --iterations?"));
  EXPECT_THAT(typed("emc recon a.ini --num_div=4"), Refused("Did you mean --num-div?"));
  EXPECT_THAT(typed("mri recon a.h5 --NoPreview"), Refused("Did you mean --no-preview?"));
  EXPECT_THAT(typed("mri recon a.h5 --gpu"), Refused("--gpu is not an option of mri recon.\n  `"));
  EXPECT_THAT(typed("mri recno a.h5"), Refused("Did you mean mri recon?"));
  write_text(folder / "job.toml", "command = 'tomo recon'\ncentre = 3");
  EXPECT_THAT(typed("run job.toml"), Refused("Did you mean center?"));
}

}  // namespace
}  // namespace ff::test
