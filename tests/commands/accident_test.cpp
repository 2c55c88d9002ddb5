// Ranks that are killed, signalled or stall.
#include <fcntl.h>
#include <semaphore.h>

#include <csignal>
#include <future>
#include <random>
#include <thread>

#include "tests/support/program.hpp"

namespace ff::test {
namespace {

using namespace std::chrono_literals;

class Accident : public SmallJobTest {
 protected:
  /// Runs a job on two ranks, each through a script that notes its process number. Calls `strike`
  /// as soon as `is_time` holds.
  [[nodiscard]] Outcome run_until(
      const Words& job, const std::function<bool()>& is_time, const std::function<void()>& strike,
      const std::string& script = "echo $$ >pid$OMPI_COMM_WORLD_RANK; exec \"$@\"") const {
    std::future<Outcome> running = std::async(
        std::launch::async, [&] { return run_on(device(), job, 2, {"sh", "-c", script, "rank"}); });
    while (running.wait_for(100us) != std::future_status::ready) {
      if (!is_time()) continue;
      strike();
      break;
    }
    return running.get();
  }

  void signal_rank(int rank, int signal) const {
    kill(std::stoi(read_text(folder / ("pid" + std::to_string(rank)))), signal);
  }

  /// Holds once the checkpoint has been seen to change that often.
  [[nodiscard]] std::function<bool()> after_checkpoints(int count) const {
    const auto stamp = [path = Path(folder / "out.h5.checkpoint")] {
      std::error_code absent;
      return last_write_time(path, absent);
    };
    return [count, stamp, last = stamp()]() mutable {
      const auto now = stamp();
      if (std::exchange(last, now) != now) --count;
      return count <= 0;
    };
  }

  [[nodiscard]] bool is_writing() const {
    return std::ranges::any_of(folder.names(), [](const std::string& name) {
      return name.starts_with("out.h5.checkpoint.") && name.ends_with(".partial");
    });
  }

  /// Kills one rank or both at seeded moments, every other one during a write, and then lets the
  /// job finish.
  void expect_to_survive(const Words& job, int kills) const {
    const Values unbroken = result(job, 2);
    const std::string earlier = read_text(folder / "out.h5");
    const Words resumed = job + Words{"-o", "out.h5", "--overwrite", "--resume"};
    std::mt19937 random(kills);
    int during_writes = 0;
    for (int moment = 0; moment < kills; ++moment) {
      const std::function<bool()> is_due = after_checkpoints(1 + static_cast<int>(random() % 3));
      const auto delay = std::chrono::microseconds(moment % 2 * (random() % 3000));
      const auto victims = 1 + random() % 3;
      const Outcome outcome = run_until(
          resumed + Words{"--checkpoint-every", "0"},
          [&] { return is_due() && (moment % 2 == 1 || is_writing()); },
          [&] {
            std::this_thread::sleep_for(delay);
            for (const int rank : {0, 1}) {
              if ((victims >> rank) % 2 == 1) signal_rank(rank, SIGKILL);
            }
          });
      ASSERT_EQ(outcome.exit_code, 128 + SIGKILL) << outcome;
      ASSERT_EQ(read_text(folder / "out.h5"), earlier);
      during_writes += is_writing() ? 1 : 0;
    }
    EXPECT_GT(during_writes, 0);
    const Outcome last = fourfold(resumed, 2);
    ASSERT_THAT(last, Succeeded());
    EXPECT_THAT(last.out, HasSubstr("resuming from"));
    EXPECT_EQ(read_array(folder / "out.h5:/volume"), unbroken);
    EXPECT_THAT(folder.names(),
                testing::UnorderedElementsAre("in.h5", "out.h5", "out.png", "pid0", "pid1"));
  }

  /// Sends a job that signal at a seeded moment from its start to its end, and runs it once more.
  void expect_to_reach(const Words& command, const std::string& dataset, const Values& unbroken,
                       std::chrono::duration<double> moment, int signal, int victim) const {
    for (const std::string& name : folder.names()) {
      if (!name.starts_with("in.")) remove_all(Path(folder / name));
    }
    const auto is_up = [&] {
      return !read_text(folder / "pid0").empty() && !read_text(folder / "pid1").empty();
    };
    const Outcome first = run_until(command, is_up, [&] {
      std::this_thread::sleep_for(moment);
      for (const int rank : {0, 1}) {
        if (signal != SIGKILL || rank == victim) signal_rank(rank, signal);
      }
    });
    // Only while the program is loaded can TERM and USR1 end it unsaved.
    if (signal != SIGKILL && !first.out.empty()) {
      EXPECT_THAT(first.exit_code, testing::AnyOf(0, 75)) << first;
    }
    ASSERT_THAT(fourfold(command, 2), Succeeded()) << first;
    EXPECT_LT(distance(read_array(folder / ("out.h5:" + dataset)), unbroken),
              device() == Device::cpu ? 1e-6 : 1e-4);
    EXPECT_EQ(read_array(folder / "out.npy"), read_array(folder / ("out.h5:" + dataset)));
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path()))
      EXPECT_THAT(entry.path().filename().string(), Not(testing::ContainsRegex("part|lock")));
  }

  /// FOURFOLD_KILLS sets how many there are for each problem.
  static int kills_or(int usual) {
    const char* const wanted = std::getenv("FOURFOLD_KILLS");
    return wanted != nullptr ? std::stoi(wanted) : usual;
  }

  void expect_same_command_to_do(const Words& job, const std::string& dataset) const {
    const int kills = kills_or(3);
    const Words command =
        job + Words{"-o", "out.h5", "--export", "out.npy", "--resume", "--checkpoint-every", "0.1"};
    const auto start = std::chrono::steady_clock::now();
    ASSERT_THAT(fourfold(command, 2), Succeeded());
    const std::chrono::duration<double> whole = std::chrono::steady_clock::now() - start;
    const Values unbroken = read_array(folder / ("out.h5:" + dataset));
    const Values moments = noise(kills, dataset.size());
    for (int kill = 0; kill < kills; ++kill) {
      const int signal = std::array{SIGKILL, SIGTERM, SIGUSR1}[kill % 3];
      const double share = (kill + 0.5 + moments[kill]) / kills;
      SCOPED_TRACE(testing::Message() << "signal " << signal << " after " << share);
      expect_to_reach(command, dataset, unbroken, share * whole, signal, kill % 2);
    }
  }
};

TEST_P(Accident, TheSameCommandFinishesTomography) {
  expect_same_command_to_do(
      tomo({"--shape", "150,32,32", "--views", "40"}) +
          Words{"--method", "sirt", "--iterations", "60", "--memory-limit", "1MB"},
      "/volume");
}

TEST_P(Accident, TheSameCommandFinishesMri) {
  expect_same_command_to_do(mri({"--snr", "2"}) + Words{"--method", "tv", "--iterations", "300"},
                            "/image");
}

TEST_P(Accident, TheSameCommandFinishesEmc) {
  expect_same_command_to_do(emc() + Words{"--num-div", "2", "--iterations", "20", "--precision",
                                          "full", "--output-folder", "data", "--iteration-files"},
                            "/intens");
}

TEST_P(Accident, TheSameCommandFinishesHolograms) {
  expect_same_command_to_do(holo() + Words{"--frames", "200", "--distance", "5mm"}, "/field");
}

TEST_P(Accident, IterationsSurviveKills) {
  // On a GPU each start takes seconds, and the files are written in the same way.
  expect_to_survive(
      tomo() + Words{"--method", "sirt", "--iterations", std::to_string(75 * kills_or(10))},
      device() == Device::cpu ? kills_or(10) : 3);
}

TEST_P(Accident, SlabsSurviveKills) {
  expect_to_survive(tomo({"--shape", "8000,16,16", "--views", "12"}) +
                        Words{"--split", "angles", "--center", "7.5"},
                    device() == Device::cpu ? 6 : 3);
}

TEST_P(Accident, AStalledRankEndsTheJob) {
  const Words job =
      tomo() + Words{"--method",           "sirt", "--iterations", "100000", "--split", "angles",
                     "--checkpoint-every", "0.5",  "--timeout",    "5",      "-o",      "out.h5"};
  const Outcome outcome = run_until(job, after_checkpoints(1), [&] {
    std::this_thread::sleep_for(100ms);  // so that it is among the sums
    signal_rank(1, SIGSTOP);
  });
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(occurrences(outcome.errors, "has waited over 5 s"), 1) << outcome;
  EXPECT_FALSE(exists(Path(folder / "out.h5")));
}

TEST_P(Accident, AStalledNeighbourEndsTheJob) {
  const Words cone{"--source-distance", "70", "--detector-distance", "35", "--pixel", "1"};
  const Words job = tomo(cone + Words{"--shape", "12,24,24", "--views", "70"}) + cone +
                    Words{"--method", "tv", "--iterations", "100000", "--split", "slabs"} +
                    Words{"--checkpoint-every", "0.5", "--timeout", "5", "-o", "out.h5"};
  const Outcome outcome = run_until(job, after_checkpoints(1), [&] {
    std::this_thread::sleep_for(100ms);
    signal_rank(1, SIGSTOP);
  });
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(occurrences(outcome.errors, "has waited over 5 s"), 1) << outcome;
}

// Like srun without --kill-on-bad-exit, this launcher does not see the rank die.
TEST_P(Accident, ADeadRankEndsTheJob) {
  const Words job =
      tomo() + Words{"--method",           "sirt", "--iterations", "100000", "--split", "angles",
                     "--checkpoint-every", "0.5",  "--timeout",    "5",      "-o",      "out.h5"};
  const std::string outliving =
      "\"$@\" & echo $! >pid$OMPI_COMM_WORLD_RANK; wait $!; s=$?; [ $s -lt 128 ] || sleep 200; "
      "exit $s";
  const Outcome outcome = run_until(
      job, after_checkpoints(1),
      [&] {
        std::this_thread::sleep_for(100ms);
        signal_rank(1, SIGKILL);
      },
      outliving);
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(occurrences(outcome.errors, "fourfold: error:"), 1) << outcome;
  EXPECT_THAT(outcome.errors, HasSubstr("--resume"));
}

// Open MPI would wait for this semaphore, which is as a job that was killed can leave it.
TEST_P(Accident, ADeadJobWithTheSameNameBlocksNoOther) {
  const std::string name = folder.path().filename().string() + ".h5";
  const Words job = tomo({"--shape", "150,32,32", "--views", "40"}) +
                    Words{"--memory-limit", "1MB", "--checkpoint-every", "0", "-o", name};
  const std::string semaphore = "/OMPIO_" + name + ".checkpoint.parts";
  sem_t* const held = sem_open(semaphore.c_str(), O_CREAT, 0600, 0);
  ASSERT_NE(held, SEM_FAILED);
  EXPECT_THAT(fourfold(job + Words{"--timeout", "60"}, 2), Succeeded());
  sem_close(held);
  sem_unlink(semaphore.c_str());
}

FF_ON_BOTH_DEVICES(Accident);

}  // namespace
}  // namespace ff::test
