// What all tests use: devices, scratch folders, noise and distances.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "kernels/core/array.hpp"

namespace ff {

/// Names a test's instance.
inline void PrintTo(Device device, std::ostream* out) {
  *out << (device == Device::cuda ? "cuda" : "cpu");
}

namespace test {

using Path = std::filesystem::path;
using Values = std::vector<float>;
using testing::HasSubstr;

/// Runs once on the CPU and once on the GPU. Without a GPU that run is skipped, or fails where
/// FOURFOLD_REQUIRE_GPU=1.
class OnDevice : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override;
  [[nodiscard]] static Device device() { return GetParam(); }
  [[nodiscard]] static Array<float> array_of(const Values& values, const Shape& shape);
};

#define FF_ON_BOTH_DEVICES(Suite)                                               \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Device::cpu, Device::cuda), \
                           testing::PrintToStringParamName())

/// A file of the reference data, under FOURFOLD_TEST_DATA.
Path data_file(const std::string& name);

#define FF_NEEDS_DATA(file) \
  if (!exists(file)) GTEST_SKIP() << (file) << " is absent; FOURFOLD_TEST_DATA names the folder"

/// A new folder that is removed with its content.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ / name; }
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  Path path_;
};

/// Uniform in (-1/2, 1/2).
Values noise(Index count, std::uint64_t seed);

/// 0, 1, 2, ...
Values counting(Index count);

/// |a - b| / |b|; infinite where the sizes differ.
double distance(const Values& a, const Values& b);

double inner(const Values& a, const Values& b);

/// The message of the InputError that the call throws, or "no error".
std::string refusal(const std::function<void()>& call);

/// What the readers warn of during the call.
std::string warnings_of(const std::function<void()>& call);

}  // namespace test
}  // namespace ff
