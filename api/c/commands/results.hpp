// A command's datasets, in a table.
#pragma once

#include "api/c/commands/follower.hpp"
#include "api/c/table.hpp"
#include "src/core/arrays/dataset_writer.hpp"

namespace ff::api {

/// "/history/seconds" becomes "history/seconds", and its attributes such as
/// "history/seconds@units", with text as uint8. A dataset that is created again keeps its memory.
class Results final : public DatasetWriter {
 public:
  /// The main array lies on `main_device`, in the host's memory if there is a follower. The others
  /// lie on the CPU.
  Results(fourfold_table& table, std::string main, Follower* follower)
      : table_(table), main_(std::move(main)), follower_(follower) {}

  /// Creates a dataset of float or Complex.
  template <class T>
  MemorySink sink(const std::string& dataset, const Shape& shape, const Attributes& attributes) {
    create<T>(dataset, shape, attributes);
    return MemorySink(values<T>(dataset));
  }

  template <class T>
  [[nodiscard]] View<T> values(const std::string& dataset) const {
    const Borrowed& array = table_.arrays.at(dataset.substr(1));
    return {static_cast<T*>(const_cast<void*>(array.data)), array.shape, array.device()};
  }

  [[nodiscard]] std::vector<Complex> read_part(const std::string& dataset,
                                               const Box& part) const override;

  /// For a command whose main array depends on its settings.
  void rename_main(std::string dataset) { main_ = std::move(dataset); }

  Device main_device = Device::cpu;

 private:
  void create_of(NumberType type, const std::string& dataset, const Shape& shape,
                 const Attributes& attributes) override;
  void write_bytes(NumberType type, const std::string& dataset, const Box& part,
                   const View<const char>& bytes) override;
  void* own(Index bytes, Device device);

  template <class T>
  void add_attribute(const std::string& name, const std::vector<T>& values, const Shape& shape);

  fourfold_table& table_;
  std::string main_;
  Follower* follower_;
};

}  // namespace ff::api
