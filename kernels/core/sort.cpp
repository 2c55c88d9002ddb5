#include "kernels/core/sort.hpp"

#include "kernels/core/elementwise.hpp"

namespace ff {
namespace {

void sort_by_key(Cpu, const View<std::uint64_t>& keys, const View<std::uint32_t>& values, int) {
  const Index length = keys.shape().back();
  const std::vector<std::uint32_t> unsorted = download(values);
  std::vector<std::pair<std::uint64_t, Index>> order(keys.size());
  for_each(Cpu{}, keys.size() / length, [&](Index number) {
    const Range run{number * length, (number + 1) * length};
    for (Index i = run.begin; i < run.end; ++i) order[i] = {keys.data()[i], i};
    std::sort(order.begin() + run.begin, order.begin() + run.end);
    for (Index i = run.begin; i < run.end; ++i) {
      keys.data()[i] = order[i].first;
      values.data()[i] = unsorted[order[i].second];
    }
  });
}

}  // namespace

void sort_by_key(const View<std::uint64_t>& keys, const View<std::uint32_t>& values, int bits) {
  ensure(keys.size() == values.size(), "every key needs a value");
  if (keys.size() == 0) return;
  dispatch(keys.device(), [&](auto backend) { sort_by_key(backend, keys, values, bits); });
}

}  // namespace ff
