#include "tests/support/testing.hpp"

#include <cmath>
#include <cstdlib>

#include "kernels/core/device.hpp"
#include "kernels/core/random.hpp"
#include "src/core/run.hpp"

namespace ff::test {

void OnDevice::SetUp() {
  if (device() == Device::cpu) return;
  const GpuCensus census = count_gpus();
  if (census.count > 0) return;
  const char* const required = std::getenv("FOURFOLD_REQUIRE_GPU");
  ASSERT_STRNE(required, "1") << "FOURFOLD_REQUIRE_GPU is set, but: " << census.why_none;
  GTEST_SKIP() << "no GPU: " << census.why_none;
}

Array<float> OnDevice::array_of(const Values& values, const Shape& shape) {
  Array<float> array(shape, device());
  copy(view_of(values), array);
  return array;
}

Path data_file(const std::string& name) {
  const char* const folder = std::getenv("FOURFOLD_TEST_DATA");
  return absolute(Path(folder == nullptr ? FOURFOLD_SOURCE_DIR "/../shared/data" : folder) / name);
}

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "fourfold-XXXXXX";
  ensure(mkdtemp(name.data()) != nullptr, "tests need a temporary folder");
  path_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

std::vector<std::string> Scratch::names() const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

Values noise(Index count, std::uint64_t seed) {
  Values values(count);
  for (Index i = 0; i < count; ++i) {
    values[i] = static_cast<float>(uniform(random_words(seed, 0, i).a) - 0.5);
  }
  return values;
}

Values counting(Index count) {
  Values values(count);
  std::iota(values.begin(), values.end(), 0.0F);
  return values;
}

double distance(const Values& a, const Values& b) {
  if (a.size() != b.size()) return INFINITY;
  double difference = 0;
  for (std::size_t i = 0; i < a.size(); ++i) difference += std::pow(double{a[i]} - b[i], 2);
  return std::sqrt(difference / inner(b, b));
}

double inner(const Values& a, const Values& b) {
  ensure(a.size() == b.size(), "an inner product needs equal sizes");
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) sum += double{a[i]} * b[i];
  return sum;
}

std::string warnings_of(const std::function<void()>& call) {
  std::string lines;
  Run run(Executor::current());
  run.log = Log({.warning = [&](const std::string& text) { lines += text + '\n'; }});
  const Run::Scope scope(run);
  call();
  return lines;
}

std::string refusal(const std::function<void()>& call) {
  try {
    call();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace ff::test
