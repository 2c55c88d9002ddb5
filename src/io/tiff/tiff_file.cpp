#include "src/io/tiff/tiff_file.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdio>
#include <mutex>

namespace ff::io {
namespace {

/// libtiff's first complaint since this was last cleared.
std::string& complaint() {
  thread_local std::string text;
  return text;
}

void record_complaint(const char*, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  if (complaint().empty()) complaint() = text.data();
}

/// libjpeg only warns of missing or corrupt data, and makes up pixels for it.
void record_warning(const char* module, const char* format, va_list arguments) {
  if (module != nullptr && std::string_view(module) == "JPEGLib")
    record_complaint(module, format, arguments);
}

/// The most bytes that one stored byte can stand for.
double best_compression(std::uint16_t method) {
  switch (method) {
    case COMPRESSION_NONE:
      return 1;
    case COMPRESSION_PACKBITS:
    case COMPRESSION_LZW:
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
    case COMPRESSION_JPEG:
      return 4096;
    default:
      return 0x1p20;
  }
}

}  // namespace

TiffFile::TiffFile(Path path) : path_(std::move(path)) {
  static std::once_flag handlers;
  std::call_once(handlers, [] {
    TIFFSetWarningHandler(record_warning);
    TIFFSetErrorHandler(record_complaint);
  });
  complaint().clear();
  tiff_.reset(TIFFOpen(path_.c_str(), "rm"));
  if (!tiff_) refuse_damaged();
}

void TiffFile::refuse_damaged() const {
  throw InputError(fmt::format("{} is truncated, damaged or not a TIFF file ({}).\nCopy it again.",
                               path_.string(), complaint()));
}

void TiffFile::require(bool succeeded) const {
  if (!succeeded || !complaint().empty()) refuse_damaged();
}

std::uint16_t TiffFile::photometric() const {
  std::uint16_t kind = PHOTOMETRIC_MINISBLACK;
  TIFFGetField(handle(), TIFFTAG_PHOTOMETRIC, &kind);
  return kind;
}

std::optional<Index> TiffFile::start_of_plain_pixels() const {
  if (tiled() || field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
      field<std::uint16_t>(TIFFTAG_FILLORDER) != FILLORDER_MSB2LSB)
    return std::nullopt;
  const std::uint64_t start = TIFFGetStrileOffset(handle(), 0);
  for (std::uint32_t strip = 1; strip < TIFFNumberOfStrips(handle()); ++strip) {
    if (TIFFGetStrileOffset(handle(), strip) != start + strip * TIFFStripSize64(handle()))
      return std::nullopt;
  }
  return static_cast<Index>(start);
}

bool TiffFile::page_fits() const {
  const std::uintmax_t size = file_size(path_);
  const double tile = tiled() ? 1.0 * field<std::uint32_t>(TIFFTAG_TILEWIDTH) *
                                    field<std::uint32_t>(TIFFTAG_TILELENGTH)
                              : 0;
  const double bytes =
      std::max(static_cast<double>(rows()) * static_cast<double>(columns()), tile) *
      field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) / 8;
  bool whole = bytes <= static_cast<double>(size) *
                            best_compression(field<std::uint16_t>(TIFFTAG_COMPRESSION));
  const std::uint32_t blocks = tiled() ? TIFFNumberOfTiles(handle()) : TIFFNumberOfStrips(handle());
  for (std::uint32_t block = 0; whole && block < blocks; ++block) {
    const std::uint64_t start = TIFFGetStrileOffset(handle(), block);
    whole = start <= size && TIFFGetStrileByteCount(handle(), block) <= size - start;
  }
  return whole;
}

std::vector<std::uint64_t> TiffFile::for_each_page(const std::function<void()>& visit) const {
  std::vector<std::uint64_t> pages;
  for (bool more = true; more; more = TIFFReadDirectory(handle()) != 0) {
    if ((field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) continue;
    visit();
    if (const auto method = field<std::uint16_t>(TIFFTAG_COMPRESSION);
        TIFFIsCODECConfigured(method) == 0) {
      throw InputError(
          fmt::format("{} uses TIFF compression {}, which this libtiff lacks.\nSave it "
                      "uncompressed, or with LZW or Deflate.",
                      path_.string(), method));
    }
    if (!page_fits()) {
      complaint() = fmt::format("page {} needs more than the file's {} bytes", pages.size() + 1,
                                file_size(path_));
      refuse_damaged();
    }
    pages.push_back(TIFFCurrentDirOffset(handle()));
  }
  require(!pages.empty());
  return pages;
}

void TiffFile::turn_to(std::uint64_t page) const {
  complaint().clear();
  if (TIFFSetSubDirectory(handle(), page) == 0) refuse_damaged();
}

// A strip is a tile as wide as the page.
void TiffFile::read(Range rows, Range columns, Index pixel_bytes, Index plane,
                    const std::function<void(Index, Range, const char*)>& visit) const {
  const Index width = tiled() ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : this->columns();
  const Index height =
      tiled() ? field<std::uint32_t>(TIFFTAG_TILELENGTH)
              : std::min<Index>(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), this->rows());
  const Index above = plane * ceil_div(this->rows(), height);
  const Array<char> block({height, width, pixel_bytes}, Device::cpu);
  for (Index top = rows.begin / height * height; top < rows.end; top += height) {
    for (Index left = columns.begin / width * width; left < columns.end; left += width) {
      const auto number = static_cast<std::uint32_t>(
          (above + top / height) * ceil_div(this->columns(), width) + left / width);
      const Index got = (tiled() ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
          handle(), number, block.data(), block.bytes());
      const Index bottom = std::min(top + height, rows.end);
      require(got >= (bottom - top) * width * pixel_bytes);
      const Range part{std::max(left, columns.begin), std::min(left + width, columns.end)};
      for (Index row = std::max(top, rows.begin); row < bottom; ++row) {
        visit(row, part, block.data() + ((row - top) * width + part.begin - left) * pixel_bytes);
      }
    }
  }
}

}  // namespace ff::io
