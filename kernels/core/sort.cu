#include "kernels/core/sort.hpp"

#include <cub/device/device_radix_sort.cuh>

#include "kernels/core/gpu/cuda.hpp"

namespace ff {

void sort_by_key(Cuda, const View<std::uint64_t>& keys, const View<std::uint32_t>& values,
                 int bits) {
  const Array<std::uint64_t> sorted_keys(keys.shape(), Device::cuda);
  const Array<std::uint32_t> sorted_values(values.shape(), Device::cuda);
  std::size_t bytes = 0;
  const auto sort = [&](void* work) {
    check(cub::DeviceRadixSort::SortPairs(work, bytes, keys.data(), sorted_keys.data(),
                                          values.data(), sorted_values.data(), keys.size(), 0, bits,
                                          compute_stream()),
          "sorting");
  };
  sort(nullptr);  // only sets the bytes
  const Memory work = allocate(Device::cuda, static_cast<Index>(bytes));
  sort(work.get());
  copy(sorted_keys, keys);
  copy(sorted_values, values);
}

}  // namespace ff
