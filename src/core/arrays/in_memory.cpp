#include "src/core/arrays/in_memory.hpp"

#include "kernels/core/boxes.hpp"
#include "kernels/core/device.hpp"
#include "src/core/arrays/dataset_reader.hpp"
#include "src/core/arrays/threads.hpp"

namespace ff {
namespace {

class MemorySource final : public ArraySource {
 public:
  MemorySource(ArrayInfo info, const void* values, NumberType type, Device device)
      : values_(static_cast<const char*>(values)), type_(type), device_(device) {
    info_ = std::move(info);
    info_.memory = device;
  }

  [[nodiscard]] bool copy_on_gpu(const Box& box, const View<float>& floats) const override {
    const NumberType single{type_.complex() ? NumberType::Kind::complex : NumberType::Kind::real,
                            type_.complex() ? 8 : 4};
    if (device_ != Device::cuda || type_ != single) return false;
    copy_box(box, reinterpret_cast<char*>(floats.data()), floats.device());
    return true;
  }

  void read_stored(const Box& box, Destination to) const override {
    if (device_ == Device::cuda) {
      std::vector<char> stored(volume_of(box) * type_.bytes);
      copy_box(box, stored.data(), Device::cpu);
      return convert_numbers(type_, stored.data(), volume_of(box), to, 0);
    }
    for_each_run(shape(), box, [&](const Box& run, Index in_array, Index in_box) {
      const Index length = volume_of(run);
      in_parallel(ceil_div(length, task_values), [&](Index task) {
        const Index done = task * task_values;
        convert_numbers(type_, values_ + (in_array + done) * type_.bytes,
                        std::min(task_values, length - done), to, in_box + done);
      });
    });
  }

 private:
  void copy_box(const Box& box, char* to, Device to_device) const {
    require_reachable(values_, device_);
    for_each_run(shape(), box, [&](const Box& run, Index in_array, Index in_box) {
      copy_bytes(values_ + in_array * type_.bytes, device_, to + in_box * type_.bytes, to_device,
                 volume_of(run) * type_.bytes);
    });
  }

  const char* values_;
  NumberType type_;
  Device device_;
};

}  // namespace

Source memory_source(std::string name, const void* values, NumberType type, const Shape& shape,
                     Device device, std::shared_ptr<const DatasetReader> holder,
                     std::string dataset) {
  check_shape(name, shape);
  if (!type.supported())
    throw InputError(fmt::format("{} holds values of the type {}.\nConvert them to float32.", name,
                                 type.name()));
  ArrayInfo info{std::move(name), shape, type.name(), type.integer(), "", type.complex()};
  if (holder) info.units = holder->text(dataset, "units");
  info.holder = std::move(holder);
  info.dataset = std::move(dataset);
  return std::make_shared<MemorySource>(std::move(info), values, type, device);
}

Source table_source(std::string name, std::vector<double> values, const Shape& shape) {
  ensure(std::ssize(values) == element_count(shape), "a table's values must fill its shape");
  const auto owner =
      std::make_shared<std::pair<std::vector<double>, Source>>(std::move(values), nullptr);
  owner->second = memory_source(std::move(name), owner->first.data(),
                                {NumberType::Kind::real, sizeof(double)}, shape, Device::cpu);
  return {owner, owner->second.get()};
}

void MemorySink::add(const Box& box, const View<const float>& values) {
  ensure(volume_of(box) * parts() == values.size(), "a sink's values must fill their box");
  require_reachable(floats_.data(), floats_.device());
  for_each_run(shape(), box, [&](const Box& run, Index in_array, Index in_box) {
    const Range floats{0, volume_of(run) * parts()};
    copy(values.flat().part(floats.shifted(in_box * parts())),
         floats_.part(floats.shifted(in_array * parts())));
  });
}

}  // namespace ff
