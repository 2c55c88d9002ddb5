#include "jobs/cli/console.hpp"
#include "src/core/text.hpp"

#include <gtest/gtest.h>

namespace ff::jobs {
namespace {

TEST(Progress, GivesTheTimeThatRemains) {
  EXPECT_EQ(progress_line("sirt", 0.25, 100, false), "sirt: 25 %, 5 min 00 s left");
  EXPECT_EQ(progress_line("sirt", 0.9, 9, true),
            "sirt [###########################---] 90 %, 1.0 s left");
}

TEST(Console, SpellsSizesAndTimes) {
  EXPECT_EQ(describe_bytes(999), "999 B");
  EXPECT_EQ(describe_bytes(999999), "1 MB");
  EXPECT_EQ(describe_bytes(Index{1} << 30), "1.07 GB");
  EXPECT_EQ(describe_seconds(7800), "2 h 10 min");
}

}  // namespace
}  // namespace ff::jobs
