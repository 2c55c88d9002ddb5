#include "kernels/core/sort.hpp"

namespace ff {
namespace {

void sort_by_key(Cpu, const View<std::uint64_t>& keys, const View<std::uint32_t>& values, int) {
  std::vector<std::pair<std::uint64_t, Index>> order(keys.size());
  for (Index i = 0; i < std::ssize(order); ++i) order[i] = {keys.data()[i], i};
  std::sort(order.begin(), order.end());
  const std::vector<std::uint32_t> unsorted = download(values);
  for (std::size_t i = 0; i < order.size(); ++i) {
    keys.data()[i] = order[i].first;
    values.data()[i] = unsorted[order[i].second];
  }
}

}  // namespace

void sort_by_key(const View<std::uint64_t>& keys, const View<std::uint32_t>& values, int bits) {
  ensure(keys.size() == values.size(), "every key needs a value");
  if (keys.size() == 0) return;
  dispatch(keys.device(), [&](auto backend) { sort_by_key(backend, keys, values, bits); });
}

}  // namespace ff
