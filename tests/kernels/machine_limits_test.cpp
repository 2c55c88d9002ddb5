// The limits that a machine sets: on memory, on pages, and on a GPU's blocks.
#include <unistd.h>

#include "kernels/core/background_copy.hpp"
#include "kernels/core/control_group.hpp"
#include "kernels/core/gpu/gpu_limits.hpp"
#include "tests/support/files.hpp"

namespace ff::test {
namespace {

class ControlGroups : public testing::Test {
 protected:
  void put(const std::string& name, const std::string& text) const {
    create_directories((root_.path() / name).parent_path());
    write_text(root_ / name, text + "\n");
  }

  [[nodiscard]] std::optional<Index> limit() const { return control_group_memory(root_.path()); }

 private:
  Scratch root_;
};

TEST_F(ControlGroups, OfVersion2GiveTheLeastLimitOnTheWayUp) {
  EXPECT_EQ(limit(), std::nullopt);
  put("proc/self/cgroup", "0::/slurm/job_5/step_0");
  put("sys/fs/cgroup/slurm/job_5/step_0/memory.max", "max");
  EXPECT_EQ(limit(), std::nullopt);
  put("sys/fs/cgroup/slurm/job_5/memory.max", "8000000000");
  put("sys/fs/cgroup/slurm/memory.max", "9000000000");
  put("sys/fs/cgroup/slurm/job_6/memory.max", "1000");
  EXPECT_EQ(limit(), 8'000'000'000);
}

TEST_F(ControlGroups, OfVersion1FollowTheMemoryLine) {
  put("proc/self/cgroup", "12:cpu,cpuacct:/other\n7:memory:/slurm/uid_0/job_5/step_0\n0::/other");
  put("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1000");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");  // no limit
  put("sys/fs/cgroup/memory/slurm/uid_0/job_5/step_0/memory.limit_in_bytes", "6000000000");
  EXPECT_EQ(limit(), 6'000'000'000);
  put("sys/fs/cgroup/memory/slurm/uid_0/job_5/memory.limit_in_bytes", "5000000000");
  EXPECT_EQ(limit(), 5'000'000'000);
}

TEST_F(ControlGroups, OfAContainerAreAtTheTop) {
  put("proc/self/cgroup", "4:hugetlb,memory:/docker/pod:1");
  put("sys/fs/cgroup/hugetlb,memory/memory.limit_in_bytes", "3000000000");
  EXPECT_EQ(limit(), 3'000'000'000);
}

TEST(HostBuffers, HaveWholePagesOfTheirOwn) {
  const Index page = sysconf(_SC_PAGESIZE);
  const HostBuffer buffer(page + 1, Device::cpu);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.as<char>({2 * page}).data()) % page, 0);
}

TEST(GpuLimitsOfTests, AreThreeNumbersOrNone) {
  const GpuLimits limits = parse_gpu_limits("101376,102400,84");
  EXPECT_EQ(limits.block_shared_bytes, 101376);
  EXPECT_EQ(limits.multiprocessor_shared_bytes, 102400);
  EXPECT_EQ(limits.multiprocessors, 84);
  EXPECT_GT(parse_gpu_limits("").block_shared_bytes, 1 << 30);
  for (const char* const text :
       {"65536", "65536,65536,0", "65536,65536,40,1", "64,64,40", "101376,65536,40", "7.5"}) {
    EXPECT_THAT(refusal([&] { parse_gpu_limits(text); }), HasSubstr("like 65536,65536,40")) << text;
  }
}

}  // namespace
}  // namespace ff::test
