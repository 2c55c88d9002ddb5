#include "src/io/tiff/tiff.hpp"

#include <fmt/format.h>

#include <cmath>

#include "src/io/raw/raw_array.hpp"
#include "src/io/tiff/tiff_display.hpp"
#include "src/io/tiff/tiff_file.hpp"
#include "src/io/tiff/tiff_stack.hpp"

namespace ff::io {
namespace {

struct PageFormat {
  Index rows = 0;
  Index columns = 0;
  NumberType type;
  int orientation = ORIENTATION_TOPLEFT;
  bool white_is_zero = false;

  bool operator==(const PageFormat&) const = default;
  [[nodiscard]] std::string text() const {
    return fmt::format(
        "{} x {} {}{}{}", rows, columns, type.name(),
        orientation == ORIENTATION_TOPLEFT ? "" : fmt::format(" in orientation {}", orientation),
        white_is_zero ? " with white as zero" : "");
  }
};

class TiffPages final : public ArraySource {
 public:
  explicit TiffPages(const Path& path) : file_(path) {
    info_.name = path.string();
    const char* description = "";
    TIFFGetField(file_.handle(), TIFFTAG_IMAGEDESCRIPTION, &description);
    description_ = description;
    Index number = 0;
    pages_ = file_.for_each_page([&] { check_page(++number); });
    info_.shape = {std::ssize(pages_), format_.rows, format_.columns};
    info_.type = format_.type.name();
    info_.integer = format_.type.integer();
    check_shape(name(), shape());
  }

  [[nodiscard]] const PageFormat& format() const { return format_; }
  [[nodiscard]] const std::string& description() const { return description_; }

  /// A stack whose images follow those of its only page, without gaps.
  [[nodiscard]] Source appended_images(Index count) const {
    file_.turn_to(pages_[0]);
    const std::optional<Index> start = file_.start_of_plain_pixels();
    if (pages_.size() > 1 || !start) {
      throw InputError(
          fmt::format("{} is a stack of {} images, but only {} of them are TIFF pages.\n"
                      "Copy it again, or save it as BigTIFF or HDF5.",
                      name(), count, pages_.size()));
    }
    NumberType type = format_.type;
    type.swapped = TIFFIsByteSwapped(file_.handle()) != 0;
    return open_raw(Path(name()), {count, format_.rows, format_.columns}, type, *start);
  }

  void read_stored(const Box& box, Destination to) const override {
    for (Index page = box[0].begin; page < box[0].end; ++page) {
      file_.turn_to(pages_[page]);
      const Index above = (page - box[0].begin) * box[1].size() - box[1].begin;
      file_.read(box[1], box[2], format_.type.bytes, 0,
                 [&](Index row, Range part, const char* bytes) {
                   convert_numbers(format_.type, bytes, part.size(), to,
                                   (above + row) * box[2].size() + part.begin - box[2].begin);
                 });
    }
  }

 private:
  [[nodiscard]] PageFormat page_format() const {
    const auto samples = file_.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const auto bits = file_.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
    const auto kind = file_.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
    NumberType type{NumberType::Kind::unsigned_integer, bits / 8};  // libtiff swaps the bytes
    if (kind == SAMPLEFORMAT_INT) type.kind = NumberType::Kind::signed_integer;
    if (kind == SAMPLEFORMAT_IEEEFP) type.kind = NumberType::Kind::real;
    if (samples != 1 || bits % 8 != 0 || !type.supported() || kind > SAMPLEFORMAT_VOID) {
      throw InputError(
          fmt::format("{} has {} sample(s) of {} bits per pixel.\nSave it as a grey "
                      "image of 8, 16, 32 or 64 bits.",
                      name(), samples, bits));
    }
    const bool white_is_zero = file_.photometric() == PHOTOMETRIC_MINISWHITE;
    if (white_is_zero && (type.kind != NumberType::Kind::unsigned_integer || bits > 32)) {
      throw InputError(
          fmt::format("{} says that white is zero (PhotometricInterpretation), but {} has no level "
                      "for black.\nSave it with black as zero; in ImageJ, with no inverting LUT.",
                      name(), type.name()));
    }
    return {file_.rows(), file_.columns(), type, file_.field<std::uint16_t>(TIFFTAG_ORIENTATION),
            white_is_zero};
  }

  void check_page(Index number) {
    const PageFormat format = page_format();
    if (number == 1) format_ = format;
    if (format == format_) return;
    throw InputError(
        fmt::format("{}: page {} is {}, but page 1 is {}.\nSave pages of one size and type.",
                    name(), number, format.text(), format_.text()));
  }

  TiffFile file_;
  PageFormat format_;
  std::string description_;
  std::vector<std::uint64_t> pages_;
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

bool is_colour_tiff(const Path& path) {
  return TiffFile(path).field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL) > 1;
}

bool is_tiff_signature(const std::string& start) {
  using namespace std::string_literals;
  return start == "II*\0"s || start == "MM\0*"s || start == "II+\0"s || start == "MM\0+"s;
}

Source open_tiff(const Path& path) {
  const auto pages = std::make_shared<TiffPages>(path);
  const PageFormat& format = pages->format();
  const Index announced = announced_images(pages->description(), format.rows * format.columns);
  Source images = announced > pages->shape()[0] ? pages->appended_images(announced) : pages;
  refuse_hyperstack(pages->description(), *images);
  images = as_displayed(images, format.orientation,
                        format.white_is_zero ? std::ldexp(1, 8 * format.type.bytes) - 1 : 0);
  if (images->shape()[0] > 1) return images;
  return std::make_shared<OnlyPage>(std::move(images));
}

}  // namespace ff::io
