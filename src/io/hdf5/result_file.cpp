#include "src/io/hdf5/result_file.hpp"

#include "comm/mpi/mpi_transport.hpp"
#include "comm/mpi/session.hpp"
#include "comm/waiting.hpp"
#include "kernels/core/device.hpp"
#include "src/io/files/pending_file.hpp"
#include "src/io/files/shared_file.hpp"
#include "src/io/hdf5/hdf5_dataset.hpp"

namespace ff::io {
namespace {

Handle native_type(NumberType type) {
  if (type.complex()) return complex_type();
  if (type == type_of<std::int32_t>()) return Handle(H5Tcopy(H5T_NATIVE_INT32));
  if (type.integer())
    return Handle(H5Tcopy(type.bytes == 1 ? H5T_NATIVE_UINT8 : H5T_NATIVE_UINT16));
  return Handle(H5Tcopy(type == type_of<float>() ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE));
}

}  // namespace

ResultFile::ResultFile(const Communicator& ranks, Path path, bool exists)
    : ranks_(ranks), path_(std::move(path)) {
  const ScopedTimer timer(Activity::writing);
  const Waiting waiting;
  quiet_hdf5();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(*access, false, true);
  // MPI-IO needs the temporary folder that a run without a launcher has removed.
  if (ranks.size() > 1) {
    choose_file_locks(absolute(path_).parent_path());
    checked(H5Pset_fapl_mpio(*access, mpi_handle(ranks), MPI_INFO_NULL));
  }
  file_ = Handle(checked(exists ? H5Fopen(path_.c_str(), H5F_ACC_RDWR, *access)
                                : H5Fcreate(path_.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access)));
  is_open_ = true;
}

ResultFile::ResultFile(Path path, bool exists)
    : ranks_(Communicator::self()), path_(std::move(path)) {
  quiet_hdf5();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(*access, false, true);
  constexpr hsize_t page = 4096;
  H5Pset_alignment(*access, 256 * page, page);  // whole pages are the fastest to write
  file_ = Handle(checked(exists ? H5Fopen(path_.c_str(), H5F_ACC_RDWR, *access)
                                : H5Fcreate(path_.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access)));
  is_open_ = true;
}

// Without close() a rank has failed, perhaps alone, and closing would wait for all the others.
// HDF5 also crashes at exit after a file has failed to close.
ResultFile::~ResultFile() {
  if (!is_open_) return;
  skip_mpi_finalize();
  for (auto& [name, dataset] : datasets_) dataset.release();
  file_.release();
}

hid_t ResultFile::checked(hid_t status) const {
  if (status >= 0) return status;
  refuse_write(path_, hdf5_cause());
}

void ResultFile::annotate(const std::string& object, const Attributes& attributes) {
  for (const auto& [name, value] : attributes) {
    Handle type = native_type(type_of<double>());
    Shape shape;
    const void* data = nullptr;
    const char* characters = nullptr;
    if (const auto* text = std::get_if<std::string>(&value)) {
      type = Handle(H5Tcopy(H5T_C_S1));
      H5Tset_size(*type, H5T_VARIABLE);
      H5Tset_cset(*type, H5T_CSET_UTF8);
      characters = text->c_str();
      data = static_cast<const void*>(&characters);
    } else if (const auto* numbers = std::get_if<std::vector<double>>(&value)) {
      shape = {std::ssize(*numbers)};
      data = numbers->data();
    } else {
      type = Handle(H5Tcopy(H5T_NATIVE_INT64));
      data = &std::get<Index>(value);
    }
    const Handle attribute(
        checked(H5Acreate_by_name(*file_, object.c_str(), name.c_str(), *type, *dataspace_of(shape),
                                  H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
    checked(H5Awrite(*attribute, *type, data));
  }
}

void ResultFile::create_as(hid_t type, hid_t layout, const std::string& dataset, const Shape& shape,
                           const Attributes& attributes) {
  const ScopedTimer timer(Activity::writing);
  const Waiting waiting;
  const Handle links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(*links, 1);
  datasets_[dataset] = Handle(checked(H5Dcreate2(
      *file_, dataset.c_str(), type, *dataspace_of(shape), *links, layout, H5P_DEFAULT)));
  annotate(dataset, attributes);
}

void ResultFile::create_of(NumberType type, const std::string& dataset, const Shape& shape,
                           const Attributes& attributes) {
  const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_fill_time(*layout, H5D_FILL_TIME_NEVER);
  create_as(*native_type(type), *layout, dataset, shape, attributes);
}

void ResultFile::open(const std::string& dataset) {
  const Waiting waiting;
  datasets_[dataset] = Handle(checked(H5Dopen2(*file_, dataset.c_str(), H5P_DEFAULT)));
}

Index ResultFile::reserve(const std::string& dataset, const Shape& shape, bool complex) {
  const Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_fill_time(*layout, H5D_FILL_TIME_NEVER);
  H5Pset_alloc_time(*layout, H5D_ALLOC_TIME_EARLY);
  create_as(*native_type(complex ? type_of<Complex>() : type_of<float>()), *layout, dataset, shape,
            {});
  return checked(static_cast<hid_t>(H5Dget_offset(*datasets_.at(dataset))));
}

template <class T>
void ResultFile::create_ragged(const std::string& dataset, Index rows,
                               const Attributes& attributes) {
  create_as(*Handle(H5Tvlen_create(*native_type(type_of<T>()))), H5P_DEFAULT, dataset, {rows},
            attributes);
}

template <class T>
void ResultFile::write_rows(const std::string& dataset, const std::vector<Index>& numbers,
                            const Rows<T>& rows) {
  ensure(numbers.size() == rows.size(), "each row needs its number");
  if (rows.empty()) return;
  std::vector<hvl_t> lists;
  lists.reserve(rows.size());
  for (const std::vector<T>& row : rows) lists.push_back({row.size(), const_cast<T*>(row.data())});
  const hid_t handle = *datasets_.at(dataset);
  const Handle stored(H5Dget_space(handle));
  const std::vector<hsize_t> places(numbers.begin(), numbers.end());
  checked(H5Sselect_elements(*stored, H5S_SELECT_SET, places.size(), places.data()));
  checked(H5Dwrite(handle, *Handle(H5Tvlen_create(*native_type(type_of<T>()))),
                   *dataspace_of({std::ssize(rows)}), *stored, H5P_DEFAULT, lists.data()));
}

void ResultFile::write_bytes(NumberType type, const std::string& dataset, const Box& part,
                             const View<const char>& bytes) {
  synchronize(bytes.device());
  const ScopedTimer timer(Activity::writing);
  const hid_t handle = *datasets_.at(dataset);
  const Handle native = native_type(type);

  // MPI-IO counts bytes in 32 bits, so large parts are cut.
  constexpr Index block_bytes = Index{1} << 24;
  std::vector<std::pair<Box, View<const char>>> blocks;
  if (bytes.size() > 0) {
    for_each_block(shape_of(part), block_bytes / type.bytes, [&](const Box& block, Index offset) {
      const Range held{0, element_count(shape_of(block)) * type.bytes};
      blocks.emplace_back(shifted(block, part), bytes.part(held.shifted(offset * type.bytes)));
    });
  }
  const Handle transfer(H5Pcreate(H5P_DATASET_XFER));
  if (ranks_.size() > 1) {
    H5Pset_dxpl_mpio(*transfer, H5FD_MPIO_COLLECTIVE);
    if (!blocks.empty()) reserve_part(handle, type.bytes, part);
  }
  const auto rounds = static_cast<std::size_t>(ranks_.max(static_cast<double>(blocks.size())));
  const auto write = [&](hid_t held, hid_t stored, const char* from) {
    std::optional<Waiting> waiting;
    if (ranks_.size() > 1) waiting.emplace();
    checked(H5Dwrite(handle, *native, held, stored, *transfer, from));
  };
  const auto write_block = [&](const Box& box, const char* from) {
    write(*dataspace_of(shape_of(box)), *select_box(handle, box), from);
  };
  const auto join_later_rounds = [&] {
    const Handle nothing(H5Dget_space(handle));
    H5Sselect_none(*nothing);
    for (std::size_t round = blocks.size(); round < rounds; ++round) write(*nothing, *nothing, "");
  };
  if (bytes.device() == Device::cpu) {
    for (const auto& [box, source] : blocks) write_block(box, source.data());
    return join_later_rounds();
  }

  // Each block comes from the GPU while the one before it is written.
  if (!staging_) staging_.emplace(2 * block_bytes, bytes.device());
  const auto staged = [&](Index number) {
    const Index first = number % 2 * block_bytes;
    return staging_->as<char>({2 * block_bytes})
        .part({first, first + blocks[number].second.size()});
  };
  for (Index number = 0; number <= std::ssize(blocks); ++number) {
    if (number < std::ssize(blocks)) start_download(blocks[number].second, staged(number));
    if (number > 0) write_block(blocks[number - 1].first, staged(number - 1).data());
    finish_downloads(bytes.device());
  }
  join_later_rounds();
}

std::vector<Complex> ResultFile::read_part(const std::string& dataset, const Box& part) const {
  const Handle handle(checked(H5Dopen2(*file_, dataset.c_str(), H5P_DEFAULT)));
  std::vector<Complex> values(element_count(shape_of(part)));
  checked(H5Dread(*handle, *complex_type(), *dataspace_of(shape_of(part)),
                  *select_box(*handle, part), H5P_DEFAULT, values.data()));
  return values;
}

// A collective write may lose the error of a disk that fills, so the room is taken first. Other
// ranks' parts may lie between this one's first value and its last.
void ResultFile::reserve_part(hid_t dataset, Index value_bytes, const Box& part) const {
  const Shape shape = dataset_shape(dataset);
  Range values;
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    values = {values.begin * shape[axis] + part[axis].begin,
              values.end * shape[axis] + part[axis].end - 1};
  SharedFile(path_, SharedFile::Mode::update)
      .reserve_at_once(static_cast<Index>(H5Dget_offset(dataset)) + values.begin * value_bytes,
                       (values.size() + 1) * value_bytes);
}

// Ranks write HDF5's own records together, and wait for ever where only some of them fail. So rank
// 0 first takes the room between and after the datasets, where those lie.
void ResultFile::reserve_records() const {
  ranks_.barrier();
  if (ranks_.rank() == 0) {
    std::map<Index, Index> arrays;  // from where to where
    for (const auto& [name, dataset] : datasets_) {
      const auto offset = static_cast<Index>(H5Dget_offset(*dataset));
      if (offset >= 0) arrays[offset] = offset + static_cast<Index>(H5Dget_storage_size(*dataset));
    }
    const SharedFile file(path_, SharedFile::Mode::update);
    Index unreserved = 0;
    for (const auto& [begin, end] : arrays) {
      if (begin > unreserved) file.reserve(unreserved, begin - unreserved);
      unreserved = end;
    }
    constexpr Index last_records = Index{1} << 16;  // closing gives back what they do not take
    file.reserve(unreserved, last_records);
    file.sync();
  }
  ranks_.barrier();
}

void ResultFile::close() {
  const ScopedTimer timer(Activity::writing);
  const Waiting waiting;
  if (ranks_.size() > 1) reserve_records();
  checked(H5Fflush(*file_, H5F_SCOPE_GLOBAL));
  datasets_.clear();
  checked(H5Fclose(file_.release()));
  is_open_ = false;
  ranks_.barrier();
}

template void ResultFile::create_ragged<std::int32_t>(const std::string&, Index, const Attributes&);
template void ResultFile::create_ragged<double>(const std::string&, Index, const Attributes&);
template void ResultFile::write_rows(const std::string&, const std::vector<Index>&,
                                     const Rows<std::int32_t>&);
template void ResultFile::write_rows(const std::string&, const std::vector<Index>&,
                                     const Rows<double>&);

}  // namespace ff::io
