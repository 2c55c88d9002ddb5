#include "api/c/commands/results.hpp"

#include "kernels/core/boxes.hpp"

namespace ff::api {

void* Results::own(Index bytes, Device device) {
  return table_.owned.emplace_back(allocate(device, std::max<Index>(bytes, 1))).get();
}

template <class T>
void Results::add_attribute(const std::string& name, const std::vector<T>& values,
                            const Shape& shape) {
  void* const data = own(view_of(values).bytes(), Device::cpu);
  std::ranges::copy(values, static_cast<T*>(data));
  table_.arrays[name] = {data, type_of<T>(), shape};
}

void Results::create_of(NumberType type, const std::string& dataset, const Shape& shape,
                        const Attributes& attributes) {
  const std::string name = dataset.substr(1);
  if (table_.arrays.contains(name)) return;
  const Device device = dataset == main_ ? main_device : Device::cpu;
  Borrowed array{nullptr, type, shape, device == Device::cpu ? -1 : Executor::current().gpu()};
  const Index bytes = element_count(shape) * type.bytes;
  void* const data = dataset != main_ || follower_ == nullptr
                         ? own(bytes, device)
                         : follower_
                               ->ask({.kind = fourfold_event::room,
                                      .text = name.c_str(),
                                      .type = array.type_name.c_str(),
                                      .axes = static_cast<int>(shape.size()),
                                      .shape = shape.data()})
                               .data;
  // A callback also sees the parts that are yet to come.
  if (Run::current().follower) zero_bytes(data, device, bytes);
  array.data = data;
  table_.arrays[name] = array;
  for (const auto& [attribute, value] : attributes) {
    const std::string path = fmt::format("{}@{}", name, attribute);
    if (const auto* const text = std::get_if<std::string>(&value)) {
      add_attribute<std::uint8_t>(path, {text->begin(), text->end()}, {std::ssize(*text)});
    } else if (const auto* const numbers = std::get_if<std::vector<double>>(&value)) {
      add_attribute(path, *numbers, {std::ssize(*numbers)});
    } else {
      add_attribute<Index>(path, {std::get<Index>(value)}, {});
    }
  }
}

void Results::write_bytes(NumberType type, const std::string& dataset, const Box& part,
                          const View<const char>& bytes) {
  if (bytes.size() == 0) return;
  const View<char> all = values<char>(dataset);
  for_each_run(all.shape(), part, [&](const Box& run, Index in_array, Index in_part) {
    copy_bytes(bytes.data() + in_part * type.bytes, bytes.device(),
               all.data() + in_array * type.bytes, all.device(), volume_of(run) * type.bytes);
  });
}

std::vector<Complex> Results::read_part(const std::string& dataset, const Box& part) const {
  return read_values<Complex>(*memory_source(dataset, values<Complex>(dataset)), part);
}

}  // namespace ff::api
