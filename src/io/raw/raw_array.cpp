#include "src/io/raw/raw_array.hpp"

#include <fmt/format.h>

#include "comm/partition.hpp"
#include "src/io/files/shared_file.hpp"
#include "src/io/raw/file_runs.hpp"

namespace ff::io {
namespace {

class RawSource final : public ArraySource {
 public:
  RawSource(Bytes bytes, ArrayInfo info, NumberType type, Index start)
      : bytes_(std::move(bytes)), type_(type), start_(start) {
    info_ = std::move(info);
  }

  void read_stored(const Box& box, Destination to) const override {
    bytes_->verify();
    const StoredBytes::Reader read_bytes = bytes_->reader();
    if (bytes_->serves_threads()) return read_runs(read_bytes, start_, type_, shape(), box, to);
    std::vector<char> stored;
    for_each_run(shape(), box, [&](const Box& run, Index from, Index done) {
      for (const Range piece : split_range({0, element_count(shape_of(run))}, transfer_values)) {
        stored.resize(piece.size() * type_.bytes);
        const Index first = start_ + (from + piece.begin) * type_.bytes;
        read_bytes({first, first + std::ssize(stored)}, stored.data());
        convert_numbers(type_, stored.data(), piece.size(), to, done + piece.begin);
      }
    });
  }

 private:
  Bytes bytes_;
  NumberType type_;
  Index start_;
};

}  // namespace

Source open_raw(const Path& path, const Shape& shape, NumberType type, Index start,
                bool from_bart) {
  return open_raw(file_bytes(path), shape, type, start, from_bart);
}

Source open_raw(Bytes bytes, const Shape& shape, NumberType type, Index start, bool from_bart) {
  check_shape(bytes->name(), shape);
  const Index needed = start + element_count(shape) * type.bytes;
  if (bytes->size() < needed) {
    throw InputError(fmt::format(
        "{} is truncated: {} values of {} need {} bytes, but it has {}.\nCopy or save it again.",
        bytes->name(), describe_shape(shape), type.name(), needed, bytes->size()));
  }
  ArrayInfo info{bytes->name(), shape, type.name(), type.integer(), "", type.complex(), from_bart};
  return std::make_shared<RawSource>(std::move(bytes), std::move(info), type, start);
}

void write_raw(const RawFile& to, const std::string& header, const ArraySource& source,
               RawValues kind) {
  SharedFile file(to.path, to.parts == 1 ? SharedFile::Mode::create : SharedFile::Mode::update);
  if (to.part == 0) file.write(0, header.data(), std::ssize(header));
  const Index count = element_count(source.shape());
  const Range own = share_of({0, count}, to.parts, to.part);
  for_each_block(source.shape(), std::min(transfer_values, ceil_div(count, to.parts)),
                 [&](const Box& block, Index first) {
                   if (first < own.begin || first >= own.end) return;
                   const auto write = [&](const auto& values) {
                     file.write(std::ssize(header) + first * Index{sizeof values[0]}, values.data(),
                                view_of(values).bytes());
                   };
                   if (kind == RawValues::complex)
                     return write(read_values<Complex>(source, block));
                   write(kind == RawValues::real ? read_values<float>(source, block)
                                                 : read_magnitudes(source, block));
                 });
  file.close();
}

}  // namespace ff::io
