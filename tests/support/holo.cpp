#include "tests/support/holo.hpp"

#include <fmt/format.h>
#include <png.h>
#include <tiffio.h>

#include <numbers>

// jpeglib.h needs size_t and FILE before it.
#include <jpeglib.h>

namespace ff::test {
namespace {

std::complex<double> exact_turn(double turns) {
  return std::polar(1.0, 2 * std::numbers::pi * (turns - std::rint(turns)));
}

/// Splits by the least prime factor.
Wave line_transform(const Wave& line, int sign) {
  const Index length = std::ssize(line);
  if (length == 1) return line;
  Index prime = 2;
  while (length % prime != 0) ++prime;
  Wave result(length);
  for (Index first = 0; first < prime; ++first) {
    Wave part(length / prime);
    for (Index i = 0; i < length / prime; ++i) part[i] = line[first + i * prime];
    part = line_transform(part, sign);
    for (Index k = 0; k < length; ++k) {
      result[k] += part[k % (length / prime)] *
                   exact_turn(static_cast<double>(sign * k * first) / static_cast<double>(length));
    }
  }
  return result;
}

double cycles_of(Index bin, Index length) {
  return static_cast<double>(2 * bin < length ? bin : bin - length) / static_cast<double>(length);
}

/// A row's samples from `first` on, `step` apart, packed with the highest bits first.
std::string packed_row(const Picture& picture, Index row, Index first = 0, Index step = 1) {
  const Index count = picture.width * picture.channels / step;
  std::string bytes(ceil_div(count * picture.bits, 8), '\0');
  for (Index bit = 0; bit < count * picture.bits; ++bit) {
    const int level = picture.levels[(row * count + bit / picture.bits) * step + first];
    const int set = level >> (picture.bits - 1 - bit % picture.bits) & 1;
    bytes[bit / 8] = static_cast<char>(bytes[bit / 8] | set << (7 - bit % 8));
  }
  return bytes;
}

std::string little_endian(std::initializer_list<Index> numbers, int bytes) {
  std::string text;
  for (const Index number : numbers) {
    for (int byte = 0; byte < bytes; ++byte) text += static_cast<char>(number >> 8 * byte);
  }
  return text;
}

}  // namespace

Wave wave_of(const Values& pairs) {
  Wave wave(pairs.size() / 2);
  for (std::size_t i = 0; i < wave.size(); ++i) wave[i] = {pairs[2 * i], pairs[2 * i + 1]};
  return wave;
}

Values pairs_of(const Wave& wave) {
  Values pairs;
  for (const std::complex<double> value : wave) {
    pairs.insert(pairs.end(), {static_cast<float>(value.real()), static_cast<float>(value.imag())});
  }
  return pairs;
}

void fourier_transform(Wave& plane, const Shape& shape, int sign) {
  for (const std::size_t axis : {0, 1}) {
    const Index step = axis == 0 ? shape[1] : 1;
    const Index apart = axis == 0 ? 1 : shape[1];
    for (Index number = 0; number < shape[1 - axis]; ++number) {
      Wave line(shape[axis]);
      for (Index i = 0; i < shape[axis]; ++i) line[i] = plane[number * apart + i * step];
      line = line_transform(line, sign);
      for (Index i = 0; i < shape[axis]; ++i) plane[number * apart + i * step] = line[i];
    }
  }
}

Wave filtered(const Wave& field, const Shape& shape, const Shape& padded,
              const std::function<std::complex<double>(double, double)>& filter) {
  Wave plane(element_count(padded));
  const auto place = [&](Index i) { return i / shape[1] * padded[1] + i % shape[1]; };
  for (Index i = 0; i < std::ssize(field); ++i) plane[place(i)] = field[i];
  fourier_transform(plane, padded, -1);
  for (Index i = 0; i < std::ssize(plane); ++i) {
    plane[i] *= filter(cycles_of(i / padded[1], padded[0]), cycles_of(i % padded[1], padded[1]));
  }
  fourier_transform(plane, padded, 1);
  Wave result(field.size());
  for (Index i = 0; i < std::ssize(field); ++i) {
    result[i] = plane[place(i)] / static_cast<double>(plane.size());
  }
  return result;
}

Wave propagated(const Wave& field, const Shape& shape, const Shape& padded, const Travel& travel) {
  return filtered(field, shape, padded, [&](double down, double across) -> std::complex<double> {
    const double fy = down / travel.pitch_y;
    const double fx = across / travel.pitch_x;
    const double fz = std::sqrt(1 / travel.wavelength / travel.wavelength - fx * fx - fy * fy);
    if (std::isnan(fz)) return 0;
    if (!travel.physical) return exact_turn(travel.z * fz);
    const bool kept =
        std::abs(travel.z * fy) <= fz * static_cast<double>(padded[0]) * travel.pitch_y / 2 &&
        std::abs(travel.z * fx) <= fz * static_cast<double>(padded[1]) * travel.pitch_x / 2;
    return kept ? exact_turn(travel.z * (fz - 1 / travel.wavelength)) : 0;
  });
}

Values rows_reversed(const Values& values, Index rows, Index row) {
  Values reversed(values.size());
  for (Index line = 0; line < std::ssize(values) / row; ++line) {
    std::copy_n(&values[line * row], row, &reversed[(line + rows - 1 - 2 * (line % rows)) * row]);
  }
  return reversed;
}

double correlation(const Values& a, const Values& b) {
  const auto centred = [](Values values) {
    const double mean =
        inner(values, Values(values.size(), 1)) / static_cast<double>(values.size());
    for (float& value : values) value -= static_cast<float>(mean);
    return values;
  };
  const Values first = centred(a);
  const Values second = centred(b);
  return inner(first, second) / std::sqrt(inner(first, first) * inner(second, second));
}

Values without_edges(const Values& pictures, const Shape& size, Index edge) {
  Values inner;
  for (Index row = 0; row < std::ssize(pictures) / size[1]; ++row) {
    if (row % size[0] < edge || row % size[0] >= size[0] - edge) continue;
    inner.insert(inner.end(), pictures.begin() + row * size[1] + edge,
                 pictures.begin() + (row + 1) * size[1] - edge);
  }
  return inner;
}

double amplitude_psnr(const Values& shown, const Values& wanted) {
  double products = 0;
  for (std::size_t i = 0; i < shown.size(); ++i) products += std::sqrt(shown[i] * wanted.at(i));
  const double misfit = std::accumulate(wanted.begin(), wanted.end(), 0.0) -
                        products * products / std::accumulate(shown.begin(), shown.end(), 0.0);
  return -10 * std::log10(misfit / static_cast<double>(shown.size()));
}

Array<Complex> field_on(Device device, const Values& pairs, const Shape& shape) {
  Array<Complex> field(shape, device);
  copy(view_of(pairs), as_floats(field));
  return field;
}

Picture noise_picture(Index height, Index width, Index channels, int bits, std::uint64_t seed) {
  Picture picture{height, width, channels, bits, {}};
  for (const float value : noise(height * width * channels, seed)) {
    picture.levels.push_back(static_cast<int>(std::ldexp(value + 0.5, bits)) % (1 << bits));
  }
  return picture;
}

void save_png(const Path& path, const Picture& picture, bool interlaced,
              const std::vector<std::uint8_t>& palette) {
  std::FILE* const file = std::fopen(path.c_str(), "wb");
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  png_init_io(png, file);
  const int kind = (picture.channels > 2 ? PNG_COLOR_MASK_COLOR : 0) |
                   (picture.channels % 2 == 0 ? PNG_COLOR_MASK_ALPHA : 0);
  png_set_IHDR(png, info, picture.width, picture.height, picture.bits,
               palette.empty() ? kind : PNG_COLOR_TYPE_PALETTE, interlaced ? 1 : 0, 0, 0);
  if (!palette.empty()) {
    png_set_PLTE(png, info, reinterpret_cast<png_const_colorp>(palette.data()),
                 static_cast<int>(palette.size() / 3));
  }
  png_write_info(png, info);
  for (Index row = 0, passes = png_set_interlace_handling(png); row < passes * picture.height;
       ++row) {
    png_write_row(
        png, reinterpret_cast<png_const_bytep>(packed_row(picture, row % picture.height).data()));
  }
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
  std::fclose(file);
}

void save_bmp(const Path& path, const Picture& picture, bool top_down,
              const std::vector<std::uint8_t>& palette) {
  std::string after_header;
  for (std::size_t i = 0; i < palette.size(); i += 3) {
    after_header += little_endian({palette[i + 2], palette[i + 1], palette[i], 0}, 1);
  }
  const bool alpha = picture.channels == 4;
  if (alpha) after_header = little_endian({0xFF0000, 0xFF00, 0xFF, 0xFF000000}, 4);
  std::string pixels;
  for (Index y = 0; y < picture.height; ++y) {
    std::string row = packed_row(picture, top_down ? y : picture.height - 1 - y);
    for (Index x = 0; picture.channels > 1 && x < picture.width; ++x) {
      std::swap(row[x * picture.channels], row[x * picture.channels + 2]);
    }
    row.resize(ceil_div(std::ssize(row), 4) * 4);
    pixels += row;
  }
  const Index start = 54 + std::ssize(after_header);
  write_text(path, "BM" +
                       little_endian({start + std::ssize(pixels), 0, start, alpha ? 56 : 40,
                                      picture.width, top_down ? -picture.height : picture.height},
                                     4) +
                       little_endian({1, picture.bits * picture.channels}, 2) +
                       little_endian({alpha ? 3 : 0, 0, 0, 0, std::ssize(palette) / 3, 0}, 4) +
                       after_header + pixels);
}

void save_jpeg(const Path& path, const Picture& picture, int orientation) {
  std::FILE* const file = std::fopen(path.c_str(), "wb");
  jpeg_error_mgr errors{};
  jpeg_compress_struct state{};
  state.err = jpeg_std_error(&errors);
  jpeg_create_compress(&state);
  jpeg_stdio_dest(&state, file);
  state.image_height = picture.height;
  state.image_width = picture.width;
  state.input_components = static_cast<int>(picture.channels);
  state.in_color_space = picture.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&state);
  jpeg_set_quality(&state, 100, TRUE);
  state.comp_info[0].h_samp_factor = state.comp_info[0].v_samp_factor = 1;
  jpeg_start_compress(&state, TRUE);
  const std::string exif =
      "Exif" + little_endian({0, 0x4949, 42, 8, 0, 1, 0x112, 3, 1, 0, orientation, 0, 0, 0}, 2);
  jpeg_write_marker(&state, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()),
                    exif.size());
  for (Index y = 0; y < picture.height; ++y) {
    std::string bytes = packed_row(picture, y);
    auto* row = reinterpret_cast<JSAMPROW>(bytes.data());
    jpeg_write_scanlines(&state, &row, 1);
  }
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  std::fclose(file);
}

void save_tiff(const Path& path, const Picture& picture, TiffForm form,
               const std::vector<std::uint8_t>& palette) {
  TIFF* const tiff = TIFFOpen(path.c_str(), form.mode);
  const int grey = form.inverted ? PHOTOMETRIC_MINISWHITE : PHOTOMETRIC_MINISBLACK;
  const int kind = picture.channels > 2 ? PHOTOMETRIC_RGB : grey;
  for (const auto& [tag, value] :
       {std::pair<int, Index>(TIFFTAG_IMAGELENGTH, picture.height),
        {TIFFTAG_IMAGEWIDTH, picture.width},
        {TIFFTAG_SAMPLESPERPIXEL, picture.channels},
        {TIFFTAG_BITSPERSAMPLE, picture.bits},
        {TIFFTAG_PHOTOMETRIC, palette.empty() ? kind : PHOTOMETRIC_PALETTE},
        {TIFFTAG_PLANARCONFIG, form.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG},
        {TIFFTAG_COMPRESSION, form.jpeg ? COMPRESSION_JPEG : COMPRESSION_LZW},
        {TIFFTAG_ROWSPERSTRIP, form.jpeg ? 16 : 2}}) {
    TIFFSetField(tiff, tag, static_cast<int>(value));
  }
  const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  if (picture.channels % 2 == 0) TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha);
  std::vector<std::uint16_t> maps(3 << picture.bits);
  for (std::size_t i = 0; i < palette.size(); ++i)
    maps[(i % 3 << picture.bits) + i / 3] = 257 * palette[i];
  if (!palette.empty()) {
    TIFFSetField(tiff, TIFFTAG_COLORMAP, maps.data(), &maps[1 << picture.bits],
                 &maps[2 << picture.bits]);
  }
  const Index planes = form.planar ? picture.channels : 1;
  for (Index line = 0; line < planes * picture.height; ++line) {
    std::string row = packed_row(picture, line % picture.height, line / picture.height, planes);
    for (std::size_t i = 0; picture.bits == 16 && i < row.size(); i += 2)
      std::swap(row[i], row[i + 1]);
    TIFFWriteScanline(tiff, row.data(), line % picture.height, line / picture.height);
  }
  TIFFClose(tiff);
}

std::vector<Picture> save_noise_views(const Path& folder, const Shape& grid, const Shape& size) {
  create_directories(folder);
  std::vector<Picture> views;
  for (Index view = 0; view < element_count(grid); ++view) {
    views.push_back(noise_picture(size[0], size[1], 3, 8, view));
    save_png(folder / fmt::format("{}_{}.png", view / grid[1], view % grid[1]), views.back());
  }
  return views;
}

}  // namespace ff::test
