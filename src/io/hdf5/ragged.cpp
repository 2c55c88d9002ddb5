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

Rows<std::int32_t> RaggedIntegers::read(Range rows) const {
  const Handle type(H5Tvlen_create(H5T_NATIVE_INT32));
  const Handle memory = dataspace_of({rows.size()});
  std::vector<hvl_t> stored(rows.size());
  if (H5Dread(*dataset_, *type, *memory, *select_box(*dataset_, {rows}), H5P_DEFAULT,
              stored.data()) < 0) {
    throw InputError(fmt::format("cannot read {}: {}.\nThe file is damaged; copy it again.", name_,
                                 hdf5_cause()));
  }
  Rows<std::int32_t> values;
  for (const hvl_t& row : stored) {
    const auto* const first = static_cast<const std::int32_t*>(row.p);
    values.emplace_back(first, first + row.len);
    H5free_memory(row.p);
  }
  return values;
}

}  // namespace ff::io
