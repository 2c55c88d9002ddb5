#include "tests/support/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <regex>

namespace ff::test {

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "exit code " << outcome.exit_code << "\n" << outcome.out << outcome.errors;
}

std::string program() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("fourfold");
}

Words mpirun(int ranks) {
  return {"env",
          "OMPI_ALLOW_RUN_AS_ROOT=1",
          "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
          "OMPI_MCA_oob_tcp_if_include=lo",
          exists(Path(FOURFOLD_MPIRUN)) ? FOURFOLD_MPIRUN : "mpirun",
          "--oversubscribe",
          "--bind-to",
          "none",
          "-n",
          std::to_string(ranks)};
}

Outcome run_in(const Path& folder, const Words& command) {
  const Scratch logs;
  const std::string out = logs / "out";
  const std::string errors = logs / "errors";
  // Tests run side by side, and Open MPI's jobs race to make and remove a folder that they share.
  // Ranks talk through shared memory alone: probing for networks would take most of a short run.
  // Ranks and threads that spin while they wait would keep the other tests from the cores.
  Words words = Words{"timeout",
                      FOURFOLD_SANITIZE ? "1500" : "300",
                      "env",
                      "TMPDIR=" + logs.path().string(),
                      "OMPI_MCA_pml=ob1",
                      "OMPI_MCA_btl=self,vader",
                      "OMPI_MCA_mpi_yield_when_idle=1",
                      "OMP_WAIT_POLICY=passive"} +
                command;
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, errors.c_str(), O_WRONLY | O_CREAT,
                                   0600);
  pid_t child = 0;
  int status = -1;
  rusage used{};
  if (posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0) {
    wait4(child, &status, 0, &used);
  }
  posix_spawn_file_actions_destroy(&actions);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_text(out), read_text(errors),
          1024 * static_cast<double>(used.ru_maxrss)};
}

Index occurrences(const std::string& text, const std::string& part) {
  Index count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

double bytes_after(const std::string& text, const std::string& pattern) {
  std::smatch found;
  if (!std::regex_search(text, found, std::regex(pattern + "([0-9.]+) ([kMG])B")))
    throw std::runtime_error("no size in: " + text);
  return std::stod(found[1]) * std::pow(1000, 1 + std::string("kMG").find(found[2]));
}

Outcome InFolder::run_on(Device device, const Words& arguments, int ranks,
                         const Words& wrapper) const {
  const Words where =
      device == Device::cuda ? Words{"--device", "cuda", "--share-gpus"} : Words{"--device", "cpu"};
  return run_in(folder.path(), (ranks > 0 ? mpirun(ranks) : Words{}) + wrapper + Words{program()} +
                                   arguments + where);
}

Values DeviceCommandTest::result(const Words& arguments, int ranks,
                                 const std::string& dataset) const {
  const Outcome outcome = fourfold(arguments + Words{"-o", "out.h5", "--overwrite"}, ranks);
  if (outcome.exit_code != 0) throw std::runtime_error(testing::PrintToString(outcome));
  return read_array(folder / ("out.h5:" + dataset));
}

Words SmallJobTest::on_simulated(const std::string& problem, const Words& simulation,
                                 const std::string& verb) const {
  const Words command{problem, "simulate", "-o", "in.h5", "--overwrite", "--no-preview"};
  EXPECT_THAT(run_on(Device::cpu, command + simulation, 0), Succeeded());
  return {problem, verb, "in.h5"};
}

Words SmallJobTest::tomo(const Words& simulation) const {
  return on_simulated("tomo", simulation, "recon");
}

Words SmallJobTest::mri(const Words& simulation) const {
  return on_simulated("mri", Words{"--shape", "40,40", "--coils", "8"} + simulation, "recon");
}

Words SmallJobTest::emc(const Words& simulation) const {
  return on_simulated(
      "emc", Words{"--side", "24", "--speckles", "3", "--frames", "300"} + simulation, "recon");
}

Words SmallJobTest::holo() const {
  return on_simulated("holo", {"--grid", "4,4", "--shape", "24,32"}, "make");
}

Values SimulatedScanTest::simulate(const Words& options) const {
  EXPECT_THAT(fourfold(Words{"tomo", "simulate", "-o", "scan.h5", "--overwrite"} + options),
              Succeeded());
  return read_array(folder / "scan.h5:/truth");
}

}  // namespace ff::test
