#include "src/mri/formats/nifti.hpp"

#include <cmath>
#include <cstring>

#include "src/io/raw/raw_array.hpp"

namespace ff::io {

void write_nifti(const ArraySource& source, const Shape& shape, const Affine& affine,
                 const RawFile& file) {
  ensure(element_count(shape) == element_count(source.shape()) &&
             *std::max_element(shape.begin(), shape.end()) <= longest_nifti_axis,
         "a NIfTI file needs a shape that it can hold");
  std::string header(352, '\0');
  const auto put = [&](std::size_t offset, auto value) {
    std::memcpy(header.data() + offset, &value, sizeof value);
  };
  put(0, std::int32_t{348});
  put(40, static_cast<std::int16_t>(shape[0] == 1 ? 3 : 4));
  for (std::size_t axis = 0; axis < 7; ++axis) {
    put(42 + 2 * axis, static_cast<std::int16_t>(axis < 4 ? shape[3 - axis] : 1));
    const double step =
        axis < 3 ? std::hypot(affine[0][axis], affine[1][axis], affine[2][axis]) : 1;
    put(80 + 4 * axis, static_cast<float>(step));
  }
  put(70, std::int16_t{16});  // float32
  put(72, std::int16_t{32});  // bits
  put(76, 1.0F);
  put(108, static_cast<float>(header.size()));
  put(112, 1.0F);             // slope
  put(123, std::int8_t{2});   // millimetres
  put(254, std::int16_t{1});  // the affine gives the scanner's coordinates
  for (std::size_t i = 0; i < 12; ++i) put(280 + 4 * i, static_cast<float>(affine[i / 4][i % 4]));
  header.replace(344, 3, "n+1");
  write_raw(file, header, source, RawValues::magnitude);
}

}  // namespace ff::io
