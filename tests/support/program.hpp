// Runs the program as a user would.
#pragma once

#include "tests/support/files.hpp"

namespace ff::test {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

struct Outcome {
  int exit_code;
  std::string out;
  std::string errors;
  double resident_bytes = 0;  ///< the peak of its largest process
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// The program beside this test program.
std::string program();

/// The start of a command line that runs something on that many ranks.
Words mpirun(int ranks);

/// Runs a command in a folder. One that hangs is ended with exit code 124: after five minutes, or
/// after 25 under the sanitizers.
Outcome run_in(const Path& folder, const Words& command);

Index occurrences(const std::string& text, const std::string& part);

/// The first size that follows a pattern, in bytes.
double bytes_after(const std::string& text, const std::string& pattern);

MATCHER(Succeeded, "") {
  return arg.exit_code == 0;
}

MATCHER_P(Refused, cause, "exits with 2 and one error that contains " + std::string(cause)) {
  return arg.exit_code == 2 && occurrences(arg.errors, "fourfold: error:") == 1 &&
         occurrences(arg.errors, cause) > 0;
}

/// Each test works in a folder of its own.
class InFolder {
 protected:
  /// With no ranks given, it runs without mpirun. Each rank is started through `wrapper`.
  [[nodiscard]] Outcome run_on(Device device, const Words& arguments, int ranks,
                               const Words& wrapper = {}) const;

  Scratch folder;
};

class CommandTest : public testing::Test, public InFolder {
 protected:
  [[nodiscard]] Outcome fourfold(const Words& arguments, int ranks = 0) const {
    return run_on(Device::cpu, arguments, ranks);
  }
};

class DeviceCommandTest : public OnDevice, public InFolder {
 protected:
  [[nodiscard]] Outcome fourfold(const Words& arguments, int ranks = 0) const {
    return run_on(device(), arguments, ranks);
  }

  /// Runs a command that must succeed, and returns a dataset of its result, out.h5.
  [[nodiscard]] Values result(const Words& arguments, int ranks = 0,
                              const std::string& dataset = "/volume") const;
};

/// Jobs of each problem, on small inputs.
class SmallJobTest : public DeviceCommandTest {
 protected:
  /// Each simulates its input, and returns the start of a command that reads it.
  [[nodiscard]] Words tomo(const Words& simulation = {"--shape", "12,32,32", "--views",
                                                      "40"}) const;
  [[nodiscard]] Words mri(const Words& simulation = {}) const;
  [[nodiscard]] Words emc(const Words& simulation = {}) const;
  [[nodiscard]] Words holo() const;

 private:
  [[nodiscard]] Words on_simulated(const std::string& problem, const Words& simulation,
                                   const std::string& verb) const;
};

class SimulatedScanTest : public DeviceCommandTest {
 protected:
  /// Writes a tomography scan, scan.h5, and returns the truth.
  [[nodiscard]] Values simulate(const Words& options) const;

  Words recon{"tomo", "recon", "scan.h5"};
};

}  // namespace ff::test
