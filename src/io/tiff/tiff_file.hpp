// An open TIFF file, for the readers of arrays and of pictures.
#pragma once

#include <tiffio.h>

#include <functional>
#include <optional>

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

/// Calls refer to the current page. Threads may each use a file of their own.
class TiffFile {
 public:
  explicit TiffFile(Path path);

  [[nodiscard]] TIFF* handle() const { return tiff_.get(); }

  template <class T>
  [[nodiscard]] T field(std::uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(handle(), tag, &value);
    return value;
  }

  [[nodiscard]] Index rows() const { return field<std::uint32_t>(TIFFTAG_IMAGELENGTH); }
  [[nodiscard]] Index columns() const { return field<std::uint32_t>(TIFFTAG_IMAGEWIDTH); }

  /// PhotometricInterpretation; black is zero where the page does not say.
  [[nodiscard]] std::uint16_t photometric() const;

  /// Where the page's pixels begin, if the file holds them as they are, in one run.
  [[nodiscard]] std::optional<Index> start_of_plain_pixels() const;

  /// Visits each page but thumbnails, and returns the offsets that `turn_to` takes. Throws
  /// InputError where there is none, or one needs more than the file holds.
  std::vector<std::uint64_t> for_each_page(const std::function<void()>& visit) const;
  void turn_to(std::uint64_t page) const;

  /// Calls visit(row, its columns, their bytes) for runs that together cover a block of the page.
  /// `plane` counts samples that are stored apart.
  void read(Range rows, Range columns, Index pixel_bytes, Index plane,
            const std::function<void(Index, Range, const char*)>& visit) const;

  /// Throws InputError where a call has failed, or libtiff has complained on this page.
  void require(bool succeeded) const;

 private:
  [[noreturn]] void refuse_damaged() const;
  [[nodiscard]] bool tiled() const { return TIFFIsTiled(handle()) != 0; }
  [[nodiscard]] bool page_fits() const;

  Path path_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
};

}  // namespace ff::io
