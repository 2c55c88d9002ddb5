#include "tests/support/files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <tiffio.h>

#include <fstream>

#include "src/io/open_array.hpp"

namespace ff::test {
namespace {

template <class T>
void append(std::string& bytes, float value, bool reversed) {
  const auto number = static_cast<T>(value);
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
  if (reversed) std::reverse(bytes.end() - sizeof number, bytes.end());
}

io::Handle string_type(const std::string& value) {
  io::Handle type(H5Tcopy(H5T_C_S1));
  H5Tset_size(*type, value.size() + 1);
  return type;
}

void write_page(TIFF* tiff, Index rows, Index columns, const float* values, TiffStyle style) {
  const Index height = style.tiled ? 16 : 3;
  const Index width = style.tiled ? 16 : columns;
  TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, static_cast<std::uint32_t>(rows));
  TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, static_cast<std::uint32_t>(columns));
  TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, style.integers ? 16 : 32);
  TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT,
               style.integers ? SAMPLEFORMAT_UINT : SAMPLEFORMAT_IEEEFP);
  TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
  TIFFSetField(tiff, TIFFTAG_COMPRESSION, style.compressed ? COMPRESSION_LZW : COMPRESSION_NONE);
  TIFFSetField(tiff, style.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
               static_cast<std::uint32_t>(height));
  if (style.tiled) TIFFSetField(tiff, TIFFTAG_TILEWIDTH, static_cast<std::uint32_t>(width));
  std::uint32_t number = 0;
  for (const Range band : split_range({0, rows}, height)) {
    for (const Range strip : split_range({0, columns}, width)) {
      std::string bytes;
      for (Index i = 0; i < (style.tiled ? height : band.size()) * width; ++i) {
        const Index row = band.begin + i / width;
        const Index column = strip.begin + i % width;
        const float value = row < rows && column < columns ? values[row * columns + column] : 0;
        (style.integers ? append<std::uint16_t> : append<float>)(bytes, value, false);
      }
      (style.tiled ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, number++, bytes.data(),
                                                                   std::ssize(bytes));
    }
  }
  TIFFWriteDirectory(tiff);
}

}  // namespace

void write_text(const Path& path, const std::string& text) {
  std::ofstream(path, std::ios::binary) << text;
}

std::string read_text(const Path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

Values read_array(const std::string& name) {
  const Source source = io::open_array(name);
  const Box all = whole_box(source->shape());
  if (!source->info().complex) return read_values<float>(*source, all);
  return download(as_floats(view_of(read_values<Complex>(*source, all))));
}

void write_npy(const Path& path, const Shape& shape, const Values& values, const std::string& descr,
               bool fortran_order) {
  std::string bytes = fmt::format(
      "{:117}\n", fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({},), }}", descr,
                              fortran_order ? "True" : "False", fmt::join(shape, ", ")));
  bytes.insert(0, std::string("\x93NUMPY\x01\x00\x76\x00", 10));
  for (const float value : values) {
    const bool reversed = descr[0] == '>';
    if (descr.ends_with("f4") || descr.ends_with("c8")) append<float>(bytes, value, reversed);
    if (descr.ends_with("f8") || descr.ends_with("c16")) append<double>(bytes, value, reversed);
    if (descr.ends_with("u2")) append<std::uint16_t>(bytes, value, reversed);
    if (descr.ends_with("i2")) append<std::int16_t>(bytes, value, reversed);
  }
  write_text(path, bytes);
}

void write_tiff(const Path& path, const Shape& shape, const Values& values, TiffStyle style) {
  TIFF* const tiff = TIFFOpen(path.c_str(), style.mode);
  for (Index page = 0; page < shape[0]; ++page) {
    write_page(tiff, shape[1], shape[2], &values[page * shape[1] * shape[2]], style);
  }
  TIFFClose(tiff);
}

Hdf5Writer::Hdf5Writer(const Path& path)
    : file_(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)),
      links_(H5Pcreate(H5P_LINK_CREATE)) {
  H5Pset_create_intermediate_group(*links_, 1);
}

void Hdf5Writer::numbers(const std::string& name, const Shape& shape, const Values& values,
                         hid_t type, hid_t layout) const {
  const io::Handle dataset(H5Dcreate2(*file_, name.c_str(), type, *io::dataspace_of(shape), *links_,
                                      layout, H5P_DEFAULT));
  ASSERT_TRUE(dataset);
  if (values.empty()) return;
  ASSERT_GE(H5Dwrite(*dataset, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), 0);
}

void Hdf5Writer::text(const std::string& name, const std::string& value) const {
  const io::Handle type = string_type(value);
  const io::Handle dataset(H5Dcreate2(*file_, name.c_str(), *type, *io::dataspace_of({}), *links_,
                                      H5P_DEFAULT, H5P_DEFAULT));
  ASSERT_GE(H5Dwrite(*dataset, *type, H5S_ALL, H5S_ALL, H5P_DEFAULT, value.c_str()), 0);
}

void Hdf5Writer::attribute(const std::string& object, const std::string& name,
                           const std::string& value) const {
  const io::Handle type = string_type(value);
  const io::Handle attribute(H5Acreate_by_name(*file_, object.c_str(), name.c_str(), *type,
                                               *io::dataspace_of({}), H5P_DEFAULT, H5P_DEFAULT,
                                               H5P_DEFAULT));
  ASSERT_GE(H5Awrite(*attribute, *type, value.c_str()), 0);
}

io::Handle chunked(const Shape& chunk) {
  io::Handle layout(H5Pcreate(H5P_DATASET_CREATE));
  const std::vector<hsize_t> lengths(chunk.begin(), chunk.end());
  H5Pset_chunk(*layout, static_cast<int>(lengths.size()), lengths.data());
  H5Pset_deflate(*layout, 1);
  return layout;
}

}  // namespace ff::test
