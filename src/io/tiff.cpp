#include "src/io/tiff.hpp"

#include <fmt/format.h>
#include <tiffio.h>

#include <array>
#include <cstdio>
#include <cstring>

#include "src/io/number_type.hpp"

namespace ff::io {
namespace {

/// libtiff's first complaint since this was last cleared.
std::string& complaint() {
  static std::string text;
  return text;
}

void record_complaint(const char*, const char* format, va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  if (complaint().empty()) complaint() = text.data();
}

struct PageFormat {
  Index rows = 0;
  Index columns = 0;
  NumberType type;
  bool operator==(const PageFormat&) const = default;
};

class TiffPages final : public ArraySource {
 public:
  explicit TiffPages(const Path& path) {
    info_.name = path.string();
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandler(record_complaint);
    complaint().clear();
    tiff_.reset(TIFFOpen(path.c_str(), "rm"));
    if (!tiff_) refuse_damaged();
    const Index announced = announced_pages();
    for (bool more = true; more; more = TIFFReadDirectory(tiff_.get()) != 0) add_page();
    if (!complaint().empty() || pages_.empty()) refuse_damaged();
    if (announced > std::ssize(pages_)) {
      throw InputError(
          fmt::format("{} is a stack of {} images, but only {} of them are TIFF pages.\n"
                      "Save it as BigTIFF or HDF5.",
                      name(), announced, pages_.size()));
    }
    info_.shape = {std::ssize(pages_), format_.rows, format_.columns};
    info_.type = format_.type.name();
    info_.integer = format_.type.integer();
    check_shape(name(), shape());
  }

  void read_stored(const Box& box, Destination to) const override {
    complaint().clear();
    for (Index page = box[0].begin; page < box[0].end; ++page) {
      if (TIFFSetSubDirectory(tiff_.get(), pages_[page]) == 0) refuse_damaged();
      read_page(box[1], box[2], to, (page - box[0].begin) * box[1].size() * box[2].size());
    }
  }

 private:
  template <class T>
  [[nodiscard]] T field(std::uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  [[noreturn]] void refuse_damaged() const {
    throw InputError(fmt::format(
        "{} is truncated, damaged or not a TIFF file ({}).\nCopy it again.", name(), complaint()));
  }

  /// ImageJ above 4 GB, and tifffile when it truncates, describe only the first image and append
  /// the others' pixels.
  [[nodiscard]] Index announced_pages() const {
    const char* description = "";
    TIFFGetField(tiff_.get(), TIFFTAG_IMAGEDESCRIPTION, &description);
    const bool truncated = std::strstr(description, R"("truncated": true)") != nullptr;
    const std::string key = truncated ? R"("shape": [)" : "\nimages=";
    const char* const found = std::strstr(description, key.c_str());
    return found == nullptr ? 0 : std::strtoll(found + key.size(), nullptr, 10);
  }

  [[nodiscard]] PageFormat page_format() const {
    const auto samples = field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const auto bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const auto kind = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    NumberType type{NumberType::Kind::unsigned_integer, bits / 8};  // libtiff swaps the bytes
    if (kind == SAMPLEFORMAT_INT) type.kind = NumberType::Kind::signed_integer;
    if (kind == SAMPLEFORMAT_IEEEFP) type.kind = NumberType::Kind::real;
    if (samples != 1 || bits % 8 != 0 || !type.supported() || kind > SAMPLEFORMAT_VOID) {
      throw InputError(
          fmt::format("{} has {} sample(s) of {} bits per pixel.\nSave it as a grey "
                      "image of 8, 16, 32 or 64 bits.",
                      name(), samples, bits));
    }
    return {field<std::uint32_t>(TIFFTAG_IMAGELENGTH), field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
            type};
  }

  void add_page() {
    TIFF* const tiff = tiff_.get();
    if ((field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) return;
    const PageFormat format = page_format();
    if (pages_.empty()) format_ = format;
    if (format != format_) {
      throw InputError(fmt::format(
          "{}: page {} is {} x {} {}, but page 1 is {} x {} {}.\nSave pages of one size and type.",
          name(), pages_.size() + 1, format.rows, format.columns, format.type.name(), format_.rows,
          format_.columns, format_.type.name()));
    }
    const std::uintmax_t size = file_size(Path(name()));
    const bool plain = field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
    bool whole = !plain || static_cast<double>(format.rows) * static_cast<double>(format.columns) *
                                   format.type.bytes <=
                               static_cast<double>(size);
    const std::uint32_t blocks = tiled() ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    for (std::uint32_t block = 0; whole && block < blocks; ++block) {
      const std::uint64_t start = TIFFGetStrileOffset(tiff, block);
      whole = start <= size && TIFFGetStrileByteCount(tiff, block) <= size - start;
    }
    if (!whole) {
      complaint() =
          fmt::format("page {} needs more than the file's {} bytes", pages_.size() + 1, size);
      refuse_damaged();
    }
    pages_.push_back(TIFFCurrentDirOffset(tiff));
  }

  [[nodiscard]] bool tiled() const { return TIFFIsTiled(tiff_.get()) != 0; }

  /// A strip is a tile as wide as the page.
  void read_page(Range rows, Range columns, Destination to, Index offset) const {
    const Index width = tiled() ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : format_.columns;
    const Index height =
        tiled() ? field<std::uint32_t>(TIFFTAG_TILELENGTH)
                : std::min<Index>(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), format_.rows);
    const Index bytes = format_.type.bytes;
    const Array<char> block({height, width, bytes}, Device::cpu);
    for (Index top = rows.begin / height * height; top < rows.end; top += height) {
      for (Index left = columns.begin / width * width; left < columns.end; left += width) {
        const auto number = static_cast<std::uint32_t>(
            top / height * ceil_div(format_.columns, width) + left / width);
        const Index got = (tiled() ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(
            tiff_.get(), number, block.data(), block.bytes());
        const Index bottom = std::min(top + height, rows.end);
        if (got < (bottom - top) * width * bytes) refuse_damaged();
        const Range part{std::max(left, columns.begin), std::min(left + width, columns.end)};
        for (Index row = std::max(top, rows.begin); row < bottom; ++row) {
          convert_numbers(
              format_.type, block.data() + ((row - top) * width + part.begin - left) * bytes,
              part.size(), to,
              offset + (row - rows.begin) * columns.size() + part.begin - columns.begin);
        }
      }
    }
  }

  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
  PageFormat format_;
  std::vector<std::uint64_t> pages_;  ///< where each page's directory starts
};

class OnlyPage final : public ArraySource {
 public:
  explicit OnlyPage(Source pages) : pages_(std::move(pages)) {
    info_ = pages_->info();
    info_.shape.erase(info_.shape.begin());
  }

  void read_stored(const Box& box, Destination to) const override {
    pages_->read({{0, 1}, box[0], box[1]}, to);
  }

 private:
  Source pages_;
};

}  // namespace

Source open_tiff(const Path& path) {
  Source pages = std::make_shared<TiffPages>(path);
  if (pages->shape()[0] > 1) return pages;
  return std::make_shared<OnlyPage>(std::move(pages));
}

}  // namespace ff::io
