#include "src/io/hdf5/hdf5_filters.hpp"

#include <fmt/format.h>
#include <libdeflate.h>
extern "C" {
#include <lzf.h>
}

#include <array>
#include <cerrno>
#include <climits>
#include <memory>

#include "kernels/core/error.hpp"

namespace ff::io {
namespace {

constexpr H5Z_filter_t lzf_filter = 32000;

/// Its third parameter is a chunk's size in the writer's memory, which may be less than the file's.
std::size_t unpack_lzf(unsigned flags, std::size_t count, const unsigned* parameters,
                       std::size_t bytes, std::size_t* room, void** buffer) {
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  std::size_t size = std::max<std::size_t>(count > 2 ? parameters[2] : 0, bytes + 1);
  for (; size <= UINT_MAX; size *= 2) {
    void* const plain = H5allocate_memory(size, false);
    if (plain == nullptr) return 0;
    const unsigned length =
        lzf_decompress(*buffer, static_cast<unsigned>(bytes), plain, static_cast<unsigned>(size));
    const bool too_small = errno == E2BIG;
    H5free_memory(length > 0 ? std::exchange(*buffer, plain) : plain);
    if (length > 0) *room = size;
    if (length > 0 || !too_small) return length;
  }
  return 0;
}

bool unpack_with(H5Z_filter_t packing, std::span<const char> packed, std::span<char> plain) {
  if (packing == lzf_filter) {
    return lzf_decompress(packed.data(), static_cast<unsigned>(packed.size()), plain.data(),
                          static_cast<unsigned>(plain.size())) == plain.size();
  }
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  return libdeflate_zlib_decompress(inflater.get(), packed.data(), packed.size(), plain.data(),
                                    plain.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

/// A shuffled chunk has every value's first byte, then every second one, and so on. A size that is
/// known beforehand lets this vectorise.
template <std::size_t size>
void unshuffle(const char* __restrict planes, std::size_t count, char* __restrict values) {
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t byte = 0; byte < size; ++byte)
      values[i * size + byte] = planes[byte * count + i];
  }
}

template <std::size_t... sizes>
void unshuffle_sized(std::size_t size, std::span<const char> planes, char* values) {
  ((size == sizes ? unshuffle<sizes>(planes.data(), planes.size() / size, values) : void()), ...);
}

}  // namespace

void register_lzf() {
  static const H5Z_class2_t lzf{H5Z_CLASS_T_VERS, lzf_filter, 0,         1, "lzf",
                                nullptr,          nullptr,    unpack_lzf};
  ensure(H5Zregister(&lzf) >= 0, "HDF5 takes a filter");
}

void require_filters(hid_t layout, const std::string& name) {
  for (int i = 0; i < H5Pget_nfilters(layout); ++i) {
    std::array<char, 64> label{};
    const H5Z_filter_t filter =
        H5Pget_filter2(layout, i, nullptr, nullptr, nullptr, label.size(), label.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    throw InputError(
        fmt::format("{} is compressed with HDF5 filter {} ({}), whose plug-in is missing.\n"
                    "Name its folder in HDF5_PLUGIN_PATH, or repack the file with gzip. Python's "
                    "hdf5plugin has "
                    "Bitshuffle, LZ4, Blosc and Zstandard, in the folder hdf5plugin.PLUGIN_PATH.",
                    name, filter, label.data()));
  }
}

KnownFilters::KnownFilters(hid_t layout, int value_bytes) : value_bytes_(value_bytes) {
  const int count = H5Pget_nfilters(layout);
  int understood = 0;
  for (int i = 0; i < count; ++i) {
    std::size_t parameters = 1;
    unsigned first = 0;
    const H5Z_filter_t filter =
        H5Pget_filter2(layout, i, nullptr, &parameters, &first, 0, nullptr, nullptr);
    if (i == 0 && filter == H5Z_FILTER_SHUFFLE && std::cmp_equal(first, value_bytes)) {
      shuffles_ = true;
      ++understood;
    } else if (i == count - 1 && (filter == H5Z_FILTER_DEFLATE || filter == lzf_filter)) {
      packing_ = filter;
      ++understood;
    }
  }
  unsigned options = 0;  // the only one leaves the chunks at the edges unfiltered
  known_ = understood == count && H5Pget_chunk_opts(layout, &options) >= 0 && options == 0;
}

bool KnownFilters::undo(std::span<const char> packed, std::uint32_t skipped,
                        std::span<char> plain) const {
  const bool shuffled = shuffles_ && (skipped & 1U) == 0;
  const bool is_packed = packing_ != H5Z_FILTER_NONE && (skipped & (shuffles_ ? 2U : 1U)) == 0;
  if (is_packed && !shuffled) return unpack_with(packing_, packed, plain);
  std::vector<char> planes(is_packed ? plain.size() : 0);
  if (is_packed ? !unpack_with(packing_, packed, planes) : packed.size() != plain.size())
    return false;
  unshuffle_sized<1, 2, 4, 8, 16>(shuffled ? value_bytes_ : 1, is_packed ? planes : packed,
                                  plain.data());
  return true;
}

}  // namespace ff::io
