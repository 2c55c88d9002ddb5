// What becomes of a job's files when others use their names, links or inputs, or the job is over.
#include <csignal>
#include <future>
#include <thread>

#include "src/io/files/lock_file.hpp"
#include "tests/support/stopping.hpp"

namespace ff::test {
namespace {

using std::filesystem::perms;
using testing::UnorderedElementsAre;

class OutputFiles : public SmallJobTest {
 protected:
  [[nodiscard]] bool has(const std::string& name) const { return exists(Path(folder / name)); }

  /// Runs a job that takes a while, and holds it while `meddle` is called.
  [[nodiscard]] Outcome meddled(const Words& job, const std::function<void(pid_t)>& meddle) const {
    write_text(folder / "said", "");
    std::future<Outcome> running = std::async(std::launch::async, [&] {
      return run_on(device(), job + Words{"--resume"}, 0,
                    {"sh", "-c", "echo $$ >pid; exec \"$@\" >said", "job"});
    });
    while (running.wait_for(std::chrono::microseconds(200)) != std::future_status::ready) {
      const bool writes = std::ranges::any_of(folder.names(), [](const std::string& name) {
        return name.ends_with("out.h5.checkpoint");
      });
      if (!writes) continue;
      const pid_t process = std::stoi(read_text(folder / "pid"));
      kill(process, SIGSTOP);
      meddle(process);
      kill(process, SIGCONT);
      break;
    }
    return running.get();
  }

  /// Its first checkpoint shows that it has begun.
  [[nodiscard]] Words long_job(const Words& simulation = {}) const {
    return tomo(Words{"--shape", "12,32,32", "--views", "40"} + simulation) +
           Words{"--method",           "sirt", "--iterations", "200",
                 "--checkpoint-every", "0",    "-o",           "out.h5"};
  }

  Words resumed{"-o", "out.h5", "--resume"};
};

TEST_P(OutputFiles, TermAndInterruptSaveAsUsr1Does) {
  const Words job = tomo() + Words{"--method", "sirt", "--iterations", "3"} + resumed;
  EXPECT_THAT(run_on(device(), job, 2, told_to_stop("TERM")), Stopped());
  EXPECT_THAT(run_on(device(), job, 0, told_to_stop("INT")), Stopped());
  EXPECT_THAT(fourfold(job).out, HasSubstr("2 step(s) are done already"));
}

TEST_P(OutputFiles, TermEndsACommandWithoutCheckpoints) {
  const Words job{"tomo", "simulate", "--shape", "2,16,16", "-o", "out.h5"};
  EXPECT_THAT(run_on(device(), job, 0, told_to_stop("TERM")).exit_code,
              testing::AnyOf(-1, 128 + SIGTERM));
  EXPECT_THAT(folder.names(), testing::IsEmpty());
}

TEST_P(OutputFiles, AnInterruptSparesTheCheckpointOfAJobThatForgotToResume) {
  const Words job = tomo() + Words{"--method", "sirt", "-o", "out.h5"};
  ASSERT_THAT(run_on(device(), job, 0, told_to_stop()), Stopped());
  const std::string saved = read_text(folder / "out.h5.checkpoint");
  EXPECT_THAT(run_on(device(), job + Words{"--min", "0"}, 0, told_to_stop("INT")).exit_code,
              testing::AnyOf(-1, 128 + SIGINT));
  EXPECT_EQ(read_text(folder / "out.h5.checkpoint"), saved);
}

TEST_P(OutputFiles, AFinishedJobSaysSo) {
  const auto expect_done = [&](const Words& job, const Words& other) {
    SCOPED_TRACE(testing::PrintToString(job));
    const Words command = job + resumed + Words{"--export", "out.npy", "--quiet"};
    ASSERT_THAT(fourfold(command), Succeeded());
    const std::string made = read_text(folder / "out.h5");
    const std::string exported = read_text(folder / "out.npy");
    remove(Path(folder / "out.npy"));  // as where the job was killed before its exports
    for (const int ranks : {2, 0}) {
      const Outcome again = fourfold(command, ranks);
      EXPECT_THAT(again, Succeeded());
      EXPECT_EQ(again.out, "out.h5 is done already\n");
    }
    EXPECT_EQ(read_text(folder / "out.npy"), exported);
    EXPECT_THAT(fourfold(command + other), Refused("another job"));
    EXPECT_EQ(read_text(folder / "out.h5"), made);
    for (const std::string& name : folder.names()) remove(Path(folder / name));
  };
  expect_done(tomo(), {"--filter", "hann"});
  expect_done(mri() + Words{"--iterations", "2"}, {"--seed", "3"});
  expect_done(emc() + Words{"--num-div", "1", "--iterations", "2"}, {"--seed", "3"});
  expect_done(holo(), {"--frames", "2"});
  expect_done({"tomo", "simulate", "--shape", "2,16,16"}, {"--views", "7"});
}

TEST_P(OutputFiles, AResultOfOtherInputsOrAForeignExportIsNotDone) {
  const Words job = tomo() + resumed + Words{"--export", "out.npy"};
  ASSERT_THAT(fourfold(job), Succeeded());
  write_text(folder / "out.npy", "another job's");
  EXPECT_THAT(fourfold(job), Refused("out.npy exists"));
  std::ignore = tomo({"--shape", "12,32,32", "--views", "40", "--photons", "500"});
  EXPECT_THAT(fourfold(job), Refused("out.h5 exists, and is the result of another job"));
}

TEST_P(OutputFiles, AnInputThatChangesEndsTheJob) {
  const Words job = long_job();
  const std::string before = read_text(folder / "in.h5");
  std::string after = before;
  after[after.size() / 2] ^= 1;
  EXPECT_THAT(meddled(job, [&](pid_t) { write_text(folder / "in.h5", after); }),
              Refused("the input in.h5 has changed"));
  EXPECT_FALSE(has("out.h5"));
  // The checkpoint describes what was read.
  EXPECT_THAT(fourfold(job + Words{"--resume"}), Refused("the input \"data\" was another"));
  write_text(folder / "in.h5", before);
  EXPECT_THAT(fourfold(job + Words{"--resume"}).out, HasSubstr("step(s) are done already"));
}

TEST_P(OutputFiles, AFileThatAppearsDuringTheRunStays) {
  const Words job = long_job() + Words{"--export", "out.npy", "--no-preview"};
  for (const std::string name : {"out.npy", "out.h5"}) {
    const Outcome outcome = meddled(job, [&](pid_t) { write_text(folder / name, "another's"); });
    ASSERT_THAT(outcome, Refused(name + " has appeared"));
    EXPECT_EQ(read_text(folder / name), "another's");
    const std::size_t start = outcome.errors.find("whole, as ") + 10;
    const std::string kept = outcome.errors.substr(start, outcome.errors.find(';', start) - start);
    EXPECT_EQ(read_array(folder / (kept + (name == "out.h5" ? ":/volume" : ""))).size(),
              12U * 32 * 32);
    for (const std::string& own : folder.names()) {
      if (own.starts_with("out.")) remove(Path(folder / own));
    }
  }
}

TEST_P(OutputFiles, AFailedExportKeepsTheResult) {
  create_directory(Path(folder / "other"));
  const Words job = long_job() + Words{"--export", "other/v.tif", "--export", "out.npy"};
  EXPECT_THAT(meddled(job, [&](pid_t) { remove_all(Path(folder / "other")); }),
              Refused("The result is whole, in out.h5"));
  const Values volume = read_array(folder / "out.h5:/volume");
  EXPECT_EQ(read_array(folder / "out.npy"), volume);
  create_directory(Path(folder / "other"));
  EXPECT_THAT(fourfold(job + Words{"--resume"}).out, HasSubstr("out.h5 is done already"));
  EXPECT_EQ(read_array(folder / "other/v.tif"), volume);
  EXPECT_FALSE(has("out.h5.checkpoint"));
}

TEST_P(OutputFiles, FollowLinksAndKeepTheirModes) {
  create_directory(Path(folder / "scratch"));
  for (const std::string name : {"v.h5", "v.npy"})
    create_symlink(Path("scratch") / name, folder / name);
  const Words job = tomo() + Words{"-o", "v.h5", "--export", "v.npy", "--no-preview"};
  ASSERT_THAT(fourfold(job, 2), Succeeded());
  const Values first = read_array(folder / "scratch/v.npy");
  EXPECT_THAT(fourfold(job), Refused("v.h5 exists"));
  const perms own = perms::owner_read | perms::owner_write;
  permissions(Path(folder / "scratch/v.h5"), own);
  ASSERT_THAT(fourfold(job + Words{"--overwrite", "--filter", "hann"}), Succeeded());
  EXPECT_TRUE(is_symlink(Path(folder / "v.h5")) && is_symlink(Path(folder / "v.npy")));
  EXPECT_EQ(status(Path(folder / "scratch/v.h5")).permissions(), own);
  EXPECT_EQ(read_array(folder / "scratch/v.h5:/volume"), read_array(folder / "scratch/v.npy"));
  EXPECT_NE(read_array(folder / "scratch/v.npy"), first);
}

TEST_P(OutputFiles, AFolderThatRanksDoNotShareIsRefusedAtOnce) {
  const Words apart{"sh", "-c", "cd node$OMPI_COMM_WORLD_RANK && exec \"$@\"", "rank"};
  for (const char* const name : {"node0", "node1"}) create_directory(Path(folder / name));
  std::ignore = emc();
  for (const Words& job : {Words{"emc", "recon", folder / "in.h5", "--num-div", "1"},
                           {"tomo", "simulate", "--shape", "2,16,16", "--dry-run"}}) {
    const Outcome outcome = run_on(device(), job + Words{"-o", "out.h5"}, 2, apart);
    EXPECT_THAT(outcome, Refused("rank 1 on node "));
    EXPECT_THAT(outcome.errors, HasSubstr(folder / "node1"));
    EXPECT_TRUE(is_empty(Path(folder / "node0")));
  }
}

TEST_P(OutputFiles, EveryCommandLocksItsResultAndEmcItsFolder) {
  const Words job =
      emc() + Words{"--num-div",   "1",  "--iteration-files", "--output-folder", "data",
                    "--overwrite", "-o", "second.h5"};
  create_directory(Path(folder / "data"));
  const io::LockFile result(folder / "out.h5.checkpoint.lock");
  const io::LockFile iterations(folder / "data/output.lock");
  EXPECT_THAT(fourfold({"mri", "simulate", "-o", "out.h5"}),
              Refused("another job is writing out.h5"));
  EXPECT_THAT(fourfold(job), Refused("another job is writing data"));
}

TEST_P(OutputFiles, TheNextRunRemovesLeftoversButNotAnotherJobs) {
  const Words job = tomo() + Words{"-o", "out.h5", "--export", "out.npy"};
  for (const char* const name :
       {"out.h5.1a2b.partial", "out.h5.1a2b.partial.locktest.0", "out.h5.checkpoint.c3.partial",
        "out.h5.checkpoint.parts", "out.npy.1a2b.partial", "out.npy.123456780000abcd.partial",
        "other.h5.1a2b.partial"})
    write_text(folder / name, "left");
  ASSERT_THAT(fourfold(job), Succeeded());
  EXPECT_THAT(folder.names(),
              UnorderedElementsAre("in.h5", "out.h5", "out.png", "out.npy", "other.h5.1a2b.partial",
                                   "out.npy.123456780000abcd.partial"));
}

TEST_P(OutputFiles, EmcThatDiesBeforeItsFirstPeriodicCheckpointStartsAgain) {
  const Words job =
      emc() + Words{"--num-div",       "2",    "--iterations", "30",    "--iteration-files",
                    "--output-folder", "data", "-o",           "out.h5"};
  const Outcome killed = meddled(job, [&](pid_t process) {
    kill(process, SIGCONT);
    for (int naps = 0; naps < 60000 && !has("data/output_001.h5"); ++naps)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    kill(process, SIGKILL);
  });
  ASSERT_NE(killed.exit_code, 0);
  EXPECT_THAT(fourfold(job + Words{"--resume"}), Succeeded());
  EXPECT_EQ(read_array(folder / "out.h5:/history/seconds").size(), 30U);
  // They are not another job's to replace.
  Words other = job + Words{"--resume"};
  other[other.size() - 2] = "other.h5";
  EXPECT_THAT(fourfold(other), Refused("output_000.h5 exists"));
}

FF_ON_BOTH_DEVICES(OutputFiles);

}  // namespace
}  // namespace ff::test
