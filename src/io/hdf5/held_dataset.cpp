#include "src/io/hdf5/held_dataset.hpp"

#include <fmt/format.h>

#include <deque>

#include "src/io/hdf5/hdf5_types.hpp"

namespace ff::io {

HeldDataset::HeldDataset(Handle dataset, Opener open_again)
    : dataset_(std::make_shared<Handle>(std::move(dataset))), open_again_(std::move(open_again)) {
  if (open_again_) join_queue();
}

void HeldDataset::join_queue() const {
  constexpr std::size_t most_open = 16;
  static std::deque<std::weak_ptr<Handle>> open;
  open.push_back(dataset_);
  if (open.size() <= most_open) return;
  if (const std::shared_ptr<Handle> oldest = open.front().lock()) *oldest = Handle();
  open.pop_front();
}

hid_t HeldDataset::operator*() const {
  if (!*dataset_) {
    *dataset_ = open_again_();
    join_queue();
  }
  return **dataset_;
}

void HeldDataset::read(const Box& box, Destination to, const std::string& name) const {
  const Handle complex = complex_type_for(*Handle(H5Dget_type(**this)));
  const hid_t real = std::holds_alternative<float*>(to) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  read_as(complex ? *complex : real, box,
          std::visit([](auto* typed) -> void* { return typed; }, to), name);
}

void HeldDataset::read_as(hid_t type, const Box& box, void* values, const std::string& name) const {
  const hid_t dataset = **this;
  const Handle memory = dataspace_of(shape_of(box));
  const Handle stored = select_box(dataset, box);
  if (H5Dread(dataset, type, *memory, *stored, H5P_DEFAULT, values) < 0)
    refuse_dataset(name, hdf5_cause());
}

void refuse_dataset(const std::string& name, const std::string& cause) {
  if (cause.find("allocation failed") != std::string::npos) throw std::bad_alloc();
  throw InputError(
      fmt::format("cannot read {}: {}.\nThe file is damaged; copy it again.", name, cause));
}

}  // namespace ff::io
