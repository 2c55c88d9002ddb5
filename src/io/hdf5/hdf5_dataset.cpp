#include "src/io/hdf5/hdf5_dataset.hpp"

#include <fmt/format.h>

#include <array>
#include <climits>

#include "src/io/hdf5/hdf5_chunks.hpp"
#include "src/io/hdf5/hdf5_filters.hpp"
#include "src/io/hdf5/hdf5_types.hpp"
#include "src/io/hdf5/hdf5_virtual.hpp"
#include "src/io/raw/file_runs.hpp"

namespace ff::io {
namespace {

/// The share of a dataset that was ever written, unless it is virtual.
double written_share(hid_t dataset) {
  const Handle layout(H5Dget_create_plist(dataset));
  const Shape shape = dataset_shape(dataset);
  if (element_count(shape) == 0) return 0;
  if (H5Pget_layout(*layout) != H5D_CHUNKED) return H5Dget_storage_size(dataset) > 0 ? 1 : 0;
  std::vector<hsize_t> chunk(shape.size());
  H5Pget_chunk(*layout, static_cast<int>(chunk.size()), chunk.data());
  hsize_t written = 0;
  H5Dget_num_chunks(dataset, *Handle(H5Dget_space(dataset)), &written);
  auto share = static_cast<double>(written);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    share /= static_cast<double>(ceil_div(shape[axis], static_cast<Index>(chunk[axis])));
  }
  return share;
}

/// An aborted scan leaves parts that were never written, which read as a fill value.
void check_written(double share, const std::string& name) {
  if (share == 0) {
    throw InputError(
        fmt::format("{} was created but never written.\nThe scan may have been aborted.", name));
  }
  if (share > 1 - 1e-9) return;
  warn_once(fmt::format(
      "{:.3g} % of {} was never written, and reads as its fill value; was the scan aborted?",
      100 * (1 - share), name));
}

/// Values may lie in raw files beside the HDF5 file. HDF5 reads zeros beyond the end of those.
void require_raw_files(hid_t dataset, hid_t layout, const ArrayInfo& info) {
  hsize_t left = element_count(info.shape) * H5Tget_size(*Handle(H5Dget_type(dataset)));
  for (int i = 0; i < H5Pget_external_count(layout); ++i) {
    std::array<char, PATH_MAX> name{};
    off_t offset = 0;
    hsize_t bytes = 0;
    H5Pget_external(layout, i, name.size() - 1, name.data(), &offset, &bytes);
    const Handle access(H5Dget_access_plist(dataset));
    const Path file = Path(name_from([&](char* text, std::size_t room) {
                        return H5Pget_efile_prefix(*access, text, room);
                      })) /
                      name.data();
    input_log().add(name.data());
    input_log().add(file_of(dataset).parent_path() / name.data());
    bytes = std::min(bytes, left);
    left -= bytes;
    std::error_code absent;  // which HDF5 reports
    if (bytes == 0 || file_size(file, absent) >= offset + bytes) continue;
    throw InputError(
        fmt::format("{} has its values in {}, which is truncated: it needs {} bytes, but has "
                    "{}.\nCopy it again.",
                    info.name, file.string(), offset + bytes, file_size(file)));
  }
}

/// A dataset whose values lie in the file as they are.
class PlainDataset final : public ArraySource {
 public:
  PlainDataset(HeldDataset dataset, ArrayInfo info)
      : dataset_(std::move(dataset)),
        type_(plain_type_of(*Handle(H5Dget_type(*dataset_)))),
        start_(H5Dget_offset(*dataset_)) {
    info_ = std::move(info);
  }

  void read_stored(const Box& box, Destination to) const override {
    if (!type_) return dataset_.read(box, to, name());
    const Handle file(H5Iget_file_id(*dataset_));
    void* descriptor = nullptr;
    if (start_ != HADDR_UNDEF && H5Pget_driver(*Handle(H5Fget_access_plist(*file))) == H5FD_SEC2 &&
        H5Fget_vfd_handle(*file, H5P_DEFAULT, &descriptor) >= 0) {
      return read_runs(descriptor_reader(*static_cast<int*>(descriptor), name()),
                       static_cast<Index>(start_), *type_, shape(), box, to);
    }
    // HDF5 would convert the values several times more slowly.
    constexpr Index cached_values = Index{1} << 19;
    const Handle stored(H5Dget_type(*dataset_));
    std::vector<char> bytes(type_->bytes * std::min(element_count(shape_of(box)), cached_values));
    for_each_block(shape_of(box), cached_values, [&](const Box& block, Index offset) {
      dataset_.read_as(*stored, shifted(block, box), bytes.data(), name());
      convert_numbers(*type_, bytes.data(), element_count(shape_of(block)), to, offset);
    });
  }

 private:
  HeldDataset dataset_;
  std::optional<NumberType> type_;
  haddr_t start_;  ///< undefined unless they are one run
};

}  // namespace

Shape dataset_shape(hid_t dataset) {
  return space_shape(*Handle(H5Dget_space(dataset)));
}

Path file_of(hid_t object) {
  return name_from([&](char* text, std::size_t room) { return H5Fget_name(object, text, room); });
}

bool was_written(hid_t dataset) {
  const Handle layout(H5Dget_create_plist(dataset));
  if (H5Pget_layout(*layout) != H5D_VIRTUAL) return written_share(dataset) > 0;
  std::size_t mappings = 0;
  H5Pget_virtual_count(*layout, &mappings);
  return mappings > 0 && element_count(dataset_shape(dataset)) > 0;
}

Source open_dataset_source(HeldDataset dataset, const std::shared_ptr<const DatasetReader>& file,
                           const std::string& path, const std::string& units) {
  const std::string name = fmt::format("{}:{}", file->name(), path);
  const Handle type(H5Dget_type(*dataset));
  ArrayInfo info{name,
                 {},
                 type_name(*type),
                 holds_integers(*type),
                 units,
                 static_cast<bool>(complex_type_for(*type))};
  info.holder = file;
  info.dataset = path;
  if (!info.integer && !info.complex && H5Tget_class(*type) != H5T_FLOAT) {
    throw InputError(
        fmt::format("{} holds {} values.\nName a dataset of numbers.", name, info.type));
  }
  const Handle layout(H5Dget_create_plist(*dataset));
  if (H5Pget_layout(*layout) == H5D_VIRTUAL) {
    const Handle kept(H5Oopen(*dataset, ".", H5P_DEFAULT));  // while its sources take their turns
    double mapped = 0;
    Source source = open_virtual(*kept, std::move(info), mapped);
    check_written(mapped, name);
    return source;
  }
  require_filters(*layout, name);
  info.shape = dataset_shape(*dataset);
  check_shape(name, info.shape);
  require_raw_files(*dataset, *layout, info);
  check_written(written_share(*dataset), name);
  if (H5Pget_layout(*layout) == H5D_CHUNKED && H5Pget_nfilters(*layout) > 0)
    return open_filtered(std::move(dataset), std::move(info));
  return std::make_shared<PlainDataset>(std::move(dataset), std::move(info));
}

}  // namespace ff::io
