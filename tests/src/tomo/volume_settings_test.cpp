#include "src/tomo/volume_settings.hpp"

#include "src/core/arrays/dataset_reader.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "tests/support/testing.hpp"

namespace ff::test {
namespace {

/// A result of a scan whose stage turns against its angles. All its single numbers are -1.
class ReversedResult final : public DatasetReader {
 public:
  [[nodiscard]] std::string name() const override { return "the result"; }
  [[nodiscard]] std::optional<Shape> shape_of(const std::string&) const override { return Shape(); }
  [[nodiscard]] Source array(const std::string& dataset) const override {
    return table_source(dataset, {-1}, {});
  }
  [[nodiscard]] std::string text(const std::string&, const std::string&) const override {
    return {};
  }
  [[nodiscard]] std::vector<double> numbers(const std::string&, const std::string&) const override {
    return {};
  }
};

TEST(VolumeSettings, AResultsFieldReversesAnglesOnlyOnce) {
  const std::vector<double> zeros(32);
  const auto result = std::make_shared<const ReversedResult>();
  const auto array = [&](const Shape& shape, std::shared_ptr<const DatasetReader> holder) {
    return memory_source("an array", zeros.data(), type_of<double>(), shape, Device::cpu,
                         std::move(holder));
  };
  const auto direction_with = [&](const Source& angles) {
    tomo::VolumeSettings settings;
    settings.deform.fields = {array({3, 1, 1, 1}, result)};
    settings.scan.angles.list = angles;
    tomo::open_input(ff::Run(), tomo::scan_of(array({4, 1, 8}, nullptr)), settings, false);
    return settings.geometry.direction;
  };
  EXPECT_EQ(direction_with(array({4}, nullptr)), -1);
  EXPECT_EQ(direction_with(array({4}, result)), 1);
}

}  // namespace
}  // namespace ff::test
