#include "src/io/tiff_file.hpp"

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

}  // namespace

TiffFile::TiffFile(Path path) : path_(std::move(path)) {
  static std::once_flag handlers;
  std::call_once(handlers, [] {
    TIFFSetWarningHandler(nullptr);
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

bool TiffFile::page_fits() const {
  const std::uintmax_t size = file_size(path_);
  const bool plain = field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
  const double bytes = static_cast<double>(rows()) * static_cast<double>(columns()) *
                       field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE) / 8;
  bool whole = !plain || bytes <= static_cast<double>(size);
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
    if (!page_fits()) {
      complaint() = fmt::format("page {} needs more than the file's {} bytes", pages.size() + 1,
                                file_size(path_));
      refuse_damaged();
    }
    pages.push_back(TIFFCurrentDirOffset(handle()));
  }
  if (!complaint().empty() || pages.empty()) refuse_damaged();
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
      if (got < (bottom - top) * width * pixel_bytes) refuse_damaged();
      const Range part{std::max(left, columns.begin), std::min(left + width, columns.end)};
      for (Index row = std::max(top, rows.begin); row < bottom; ++row) {
        visit(row, part, block.data() + ((row - top) * width + part.begin - left) * pixel_bytes);
      }
    }
  }
}

}  // namespace ff::io
