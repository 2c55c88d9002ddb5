// What batch systems, drivers, MPI and NCCL do to a job.
#include <regex>

#include "kernels/core/device.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

/// Jobs that choose their own device, where CUDA shows no GPU.
class WithoutGpus : public CommandTest {
 protected:
  [[nodiscard]] Outcome under(const Words& variables, const Words& arguments, int ranks = 0) const {
    return run_in(folder.path(), (ranks > 0 ? mpirun(ranks) : Words{}) + hidden + variables +
                                     Words{program()} + arguments);
  }

  Words hidden{"env",
               "-u",
               "SLURM_JOB_ID",
               "-u",
               "SLURM_GPUS_ON_NODE",
               "-u",
               "SLURM_JOB_GPUS",
               "-u",
               "SLURM_STEP_GPUS",
               "CUDA_VISIBLE_DEVICES=-1"};
  Words job{"tomo", "simulate", "--shape", "2,8,8", "-o", "out.h5", "--overwrite", "--quiet"};
};

TEST_F(WithoutGpus, AJobThatWasGivenSomeIsRefused) {
  const Words given{"SLURM_JOB_ID=5", "SLURM_GPUS_ON_NODE=4"};
  EXPECT_THAT(under(given, job), Refused("(SLURM_GPUS_ON_NODE=4), but cannot use them"));
  EXPECT_THAT(under({"SLURM_JOB_GPUS=0"}, job), Refused("--device cpu"));
  EXPECT_THAT(under({"PBS_JOBID=5", "CUDA_VISIBLE_DEVICES=99"}, job), Refused("was given GPUs"));
  EXPECT_THAT(folder.names(), testing::IsEmpty());
  EXPECT_THAT(under(given, job + Words{"--device", "cpu"}), Succeeded());

  const Outcome info = under(given, {"info"});
  EXPECT_THAT(info, Succeeded());
  EXPECT_THAT(info.errors, HasSubstr("was given GPUs"));
}

TEST_F(WithoutGpus, AllRanksEndWhereOneWasGivenSome) {
  const Words on_rank_1{"sh", "-c", R"(SLURM_GPUS_ON_NODE=$OMPI_COMM_WORLD_RANK exec "$@")", "sh"};
  EXPECT_THAT(under(on_rank_1, job, 2), Refused("SLURM_GPUS_ON_NODE=1"));
}

TEST_F(WithoutGpus, AJobThatWasGivenNoneRunsInSilence) {
  for (const Words& variables :
       {Words{"SLURM_JOB_ID=5", "SLURM_GPUS_ON_NODE=0"}, Words{"CUDA_VISIBLE_DEVICES=99"}}) {
    const Outcome outcome = under(variables, job);
    EXPECT_THAT(outcome, Succeeded());
    EXPECT_EQ(outcome.errors, "");
  }
}

TEST_F(WithoutGpus, ABrokenDriverIsWarnedOf) {
  const Path stub = "/usr/local/cuda/lib64/stubs/libcuda.so";
  if (cuda_build() == "none" || !exists(stub)) GTEST_SKIP() << "this needs CUDA and " << stub;
  create_symlink(stub, Path(folder / "libcuda.so.1"));
  const Words in_place_of_driver{"sh", "-c", R"(LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH exec "$@")",
                                 "sh"};
  const Outcome outcome = under(in_place_of_driver, job);
  EXPECT_THAT(outcome, Succeeded());
  EXPECT_THAT(outcome.errors, testing::ContainsRegex("warning: CUDA fails on node .*stub"));
}

using WithoutALauncher = CommandTest;

TEST_F(WithoutALauncher, MpiOpensNoNetwork) {
  const Outcome outcome =
      run_in(folder.path(),
             {"env", "-u", "OMPI_MCA_btl", "OMPI_MCA_btl_base_verbose=10", program(), "info"});
  EXPECT_THAT(outcome, Succeeded());
  const std::string said = outcome.out + outcome.errors;
  const std::regex opening("components_open: found loaded component (\\w+)");
  EXPECT_THAT(Words(std::sregex_token_iterator(said.begin(), said.end(), opening, 1), {}),
              testing::ElementsAre("self"));
}

class MpiSums : public SmallJobTest {
 protected:
  /// The most bytes that a rank sends, as Open MPI counts them.
  [[nodiscard]] double most_bytes_sent(const Words& job, int ranks) const {
    const Words counting{"env", "OMPI_MCA_pml=ob1,monitoring", "OMPI_MCA_pml_monitoring_enable=1",
                         "OMPI_MCA_pml_monitoring_enable_output=3",
                         "OMPI_MCA_pml_monitoring_filename=" + folder / "sent"};
    EXPECT_THAT(run_on(device(), job + Words{"-o", "out.h5", "--overwrite"}, ranks, counting),
                Succeeded());
    const std::regex to_a_rank("\nE\t[0-9]+\t[0-9]+\t([0-9]+) bytes");
    double most = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      const std::string table = read_text(folder / ("sent." + std::to_string(rank) + ".prof"));
      double sent = 0;
      for (std::sregex_iterator line(table.begin(), table.end(), to_a_rank), end; line != end;
           ++line)
        sent += std::stod((*line)[1]);
      most = std::max(most, sent);
    }
    return most;
  }
};
INSTANTIATE_TEST_SUITE_P(, MpiSums, testing::Values(Device::cpu),
                         testing::PrintToStringParamName());

TEST_P(MpiSums, SendNoMoreThanARing) {
  constexpr int ranks = 8;
  const Words job = tomo({"--shape", "16,256,256", "--views", "8"}) +
                    Words{"--method", "sirt", "--split", "angles", "--iterations"};
  const double in_one_step = most_bytes_sent(job + Words{"1"}, ranks);
  if (in_one_step == 0) GTEST_SKIP() << "this MPI does not count its messages";
  const double around_ring = 2.0 * (ranks - 1) / ranks * 16 * 256 * 256 * sizeof(float);
  EXPECT_NEAR((most_bytes_sent(job + Words{"2"}, ranks) - in_one_step) / around_ring, 1, 0.02);
}

class WithAGpu : public SmallJobTest {};
INSTANTIATE_TEST_SUITE_P(, WithAGpu, testing::Values(Device::cuda),
                         testing::PrintToStringParamName());

TEST_P(WithAGpu, NcclNeedNotBlock) {
  const Words job = tomo() + Words{"--method", "sirt", "--split", "angles", "--iterations", "3"};
  const Values blocking = result(job, 2);
  ASSERT_THAT(run_on(device(), job + Words{"-o", "polled.h5"}, 2, {"env", "NCCL_COMM_BLOCKING=0"}),
              Succeeded());
  EXPECT_LT(distance(read_array(folder / "polled.h5:/volume"), blocking), 1e-6);
}

TEST_P(WithAGpu, ACardThatRunsNoKernelIsRefusedAtOnce) {
  // The driver may then use neither the build's machine code nor its PTX.
  const Words no_code{"env", "CUDA_FORCE_PTX_JIT=1", "CUDA_DISABLE_PTX_JIT=1"};
  EXPECT_THAT(run_on(device(), {"tomo", "recon", "absent.h5", "-o", "out.h5"}, 2, no_code),
              Refused("-DCMAKE_CUDA_ARCHITECTURES="));
}

}  // namespace
}  // namespace ff::test
