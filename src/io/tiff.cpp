#include "src/io/tiff.hpp"

#include <fmt/format.h>

#include <cstring>

#include "src/io/number_type.hpp"
#include "src/io/tiff_file.hpp"

namespace ff::io {
namespace {

struct PageFormat {
  Index rows = 0;
  Index columns = 0;
  NumberType type;
  bool operator==(const PageFormat&) const = default;
};

class TiffPages final : public ArraySource {
 public:
  explicit TiffPages(const Path& path) : file_(path) {
    info_.name = path.string();
    const Index announced = announced_pages();
    Index number = 0;
    pages_ = file_.for_each_page([&] { check_page(++number); });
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
  /// ImageJ above 4 GB, and tifffile when it truncates, describe only the first image and append
  /// the others' pixels.
  [[nodiscard]] Index announced_pages() const {
    const char* description = "";
    TIFFGetField(file_.handle(), TIFFTAG_IMAGEDESCRIPTION, &description);
    const bool truncated = std::strstr(description, R"("truncated": true)") != nullptr;
    const std::string key = truncated ? R"("shape": [)" : "\nimages=";
    const char* const found = std::strstr(description, key.c_str());
    return found == nullptr ? 0 : std::strtoll(found + key.size(), nullptr, 10);
  }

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
    return {file_.rows(), file_.columns(), type};
  }

  void check_page(Index number) {
    const PageFormat format = page_format();
    if (number == 1) format_ = format;
    if (format == format_) return;
    throw InputError(fmt::format(
        "{}: page {} is {} x {} {}, but page 1 is {} x {} {}.\nSave pages of one size and type.",
        name(), number, format.rows, format.columns, format.type.name(), format_.rows,
        format_.columns, format_.type.name()));
  }

  TiffFile file_;
  PageFormat format_;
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
  Source pages = std::make_shared<TiffPages>(path);
  if (pages->shape()[0] > 1) return pages;
  return std::make_shared<OnlyPage>(std::move(pages));
}

}  // namespace ff::io
