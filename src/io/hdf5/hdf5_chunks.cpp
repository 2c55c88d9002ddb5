#include "src/io/hdf5/hdf5_chunks.hpp"

#include <fmt/ranges.h>

#include "kernels/core/boxes.hpp"
#include "src/core/arrays/packed_array.hpp"
#include "src/io/hdf5/hdf5_filters.hpp"
#include "src/io/hdf5/hdf5_types.hpp"

namespace ff::io {
namespace {

/// The threads that unpack call HDF5 one at a time.
std::unique_lock<std::mutex> worker_lock() {
  static std::mutex workers;
  return std::unique_lock(workers);
}

class FilteredDataset final : public PackedArray {
 public:
  FilteredDataset(HeldDataset dataset, ArrayInfo info) : dataset_(std::move(dataset)) {
    info_ = std::move(info);
    const Handle layout(H5Dget_create_plist(*dataset_));
    std::vector<hsize_t> lengths(shape().size());
    H5Pget_chunk(*layout, static_cast<int>(lengths.size()), lengths.data());
    chunk_.assign(lengths.begin(), lengths.end());
    check_shape(name() + "'s chunk", chunk_);
    const std::optional<NumberType> plain = plain_type_of(*Handle(H5Dget_type(*dataset_)));
    is_plain_ = plain.has_value();
    type_ = plain.value_or(
        NumberType{info_.complex ? NumberType::Kind::complex : NumberType::Kind::real, 8});
    if (const KnownFilters filters(*layout, type_.bytes); plain && filters) filters_ = filters;
  }

  [[nodiscard]] Index most_workers() const override {
    return filters_ ? PackedArray::most_workers() : 1;
  }

  [[nodiscard]] Unpacked unpack(Index chunk) const override {
    const Box box = box_of(chunk);
    std::vector<hsize_t> corner;
    for (const Range& range : box) corner.push_back(range.begin);
    auto lock = worker_lock();
    hsize_t bytes = 0;
    // A chunk that was never written has no size, and HDF5 gives its fill value.
    if (!filters_ || H5Dget_chunk_storage_size(*dataset_, corner.data(), &bytes) < 0 ||
        bytes == 0 || std::cmp_greater(bytes, 2 * chunk_bytes() + 1024))
      return read_through_hdf5(overlap_of(box, whole_box(shape())));
    const Unpacked packed = Unpacked::room_for({{0, static_cast<Index>(bytes)}}, 1);
    std::uint32_t skipped = 0;
    if (H5Dread_chunk(*dataset_, H5P_DEFAULT, corner.data(), &skipped, packed.bytes.get()) < 0)
      refuse_dataset(name(), hdf5_cause());
    lock.unlock();
    Unpacked values = Unpacked::room_for(box, type_.bytes);
    if (filters_->undo({packed.bytes.get(), bytes}, skipped,
                       {values.bytes.get(), static_cast<std::size_t>(chunk_bytes())}))
      return values;
    refuse_dataset(name(), fmt::format("its chunk at {} does not unpack", fmt::join(corner, ", ")));
  }

 private:
  [[nodiscard]] Unpacked read_through_hdf5(const Box& box) const {
    Unpacked values = Unpacked::room_for(box, type_.bytes);
    void* const to = values.bytes.get();
    if (is_plain_) {
      dataset_.read_as(*Handle(H5Dget_type(*dataset_)), box, to, name());
    } else if (info_.complex) {
      dataset_.read(box, static_cast<Complex*>(to), name());
    } else {
      dataset_.read(box, static_cast<double*>(to), name());
    }
    return values;
  }

  HeldDataset dataset_;
  bool is_plain_ = false;
  std::optional<KnownFilters> filters_;  ///< where they can be undone without HDF5
};

}  // namespace

Source open_filtered(HeldDataset dataset, ArrayInfo info) {
  return std::make_shared<FilteredDataset>(std::move(dataset), std::move(info));
}

}  // namespace ff::io
