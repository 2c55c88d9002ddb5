#include "src/io/hdf5/ragged.hpp"

#include <fmt/format.h>

#include "src/io/hdf5/hdf5_dataset.hpp"

namespace ff::io {

RaggedIntegers::RaggedIntegers(const Hdf5File& file, const std::string& dataset)
    : name_(fmt::format("{}:{}", file.path().string(), dataset)),
      dataset_(file.open_dataset(dataset)) {
  const Handle type(H5Dget_type(*dataset_));
  const Shape shape = dataset_shape(*dataset_);
  if (shape.size() != 1 || H5Tget_class(*type) != H5T_VLEN ||
      H5Tget_class(*Handle(H5Tget_super(*type))) != H5T_INTEGER) {
    throw InputError(
        fmt::format("{} is {}.\nSave it as a list of variable-length rows of integers.", name_,
                    file.describe_dataset(dataset)));
  }
  rows_ = shape[0];
}

void RaggedIntegers::read(Range rows, RaggedBlock& block) const {
  std::size_t last = 1;
  for (const hvl_t& row : block.rows_) last += row.len;
  if (last > block.room_.size()) block.room_.resize(last + last / 4);
  block.rows_.assign(rows.size(), {});
  using Memory = std::pmr::monotonic_buffer_resource;
  const Handle transfer(H5Pcreate(H5P_DATASET_XFER));
  H5Pset_vlen_mem_manager(
      *transfer,
      [](std::size_t bytes, void* memory) -> void* {
        try {
          return static_cast<Memory*>(memory)->allocate(bytes, alignof(std::int32_t));
        } catch (const std::bad_alloc&) {
          return nullptr;  // HDF5 then fails
        }
      },
      &block.memory_.emplace(block.room_.data(), block.room_.size() * sizeof(std::int32_t)),
      [](void*, void*) {}, nullptr);
  if (H5Dread(*dataset_, *Handle(H5Tvlen_create(H5T_NATIVE_INT32)), *dataspace_of({rows.size()}),
              *select_box(*dataset_, {rows}), *transfer, block.rows_.data()) < 0) {
    throw InputError(fmt::format("cannot read {}: {}.\nThe file is damaged; copy it again.", name_,
                                 hdf5_cause()));
  }
}

}  // namespace ff::io
