#include "src/io/raw/mrc.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstring>

#include "src/core/arrays/rearranged.hpp"
#include "src/core/length.hpp"
#include "src/io/raw/little_endian.hpp"
#include "src/io/raw/raw_array.hpp"

namespace ff::io {
namespace {

/// Where the header's fields begin, in bytes. Fields of three numbers run x, y, z.
namespace mrc_field {
constexpr Index sizes = 0;  ///< columns, rows and sections
constexpr Index mode = 12;
constexpr Index samples = 28;  ///< how many voxels the cell spans
constexpr Index cell = 40;     ///< its sides in angstroms, and then its angles
constexpr Index axes = 64;     ///< which of x = 1, y = 2 and z = 3 the three sizes count
constexpr Index least = 76;
constexpr Index greatest = 80;
constexpr Index space_group = 88;
constexpr Index extended_bytes = 92;
constexpr Index version = 108;
constexpr Index integers_per_frame = 128;  ///< in the extended header; int16, as is the next
constexpr Index floats_per_frame = 130;
constexpr Index imod_stamp = 152;
constexpr Index imod_flags = 156;
constexpr Index stamp = 208;
constexpr Index byte_order = 212;
constexpr Index deviation = 216;
constexpr Index end = 1024;
}  // namespace mrc_field

struct MrcHeader {
  std::string bytes;
  bool swapped = false;

  template <class T>
  [[nodiscard]] T at(Index field, Index element = 0) const {
    std::array<char, sizeof(T)> stored{};
    std::memcpy(stored.data(), &bytes[field + element * std::ssize(stored)], stored.size());
    if (swapped) std::ranges::reverse(stored);
    return std::bit_cast<T>(stored);
  }
  [[nodiscard]] Index whole(Index field, Index element = 0) const {
    return at<std::int32_t>(field, element);
  }
  [[nodiscard]] Shape shape() const {
    return {whole(mrc_field::sizes, 2), whole(mrc_field::sizes, 1), whole(mrc_field::sizes, 0)};
  }
  [[nodiscard]] bool stamped() const { return bytes.compare(mrc_field::stamp, 4, "MAP ") == 0; }

  /// How many values it claims; infinite if the sizes or the mode make no sense in this byte order.
  [[nodiscard]] double claimed_values() const {
    constexpr Index highest_mode = 101;
    double values =
        whole(mrc_field::mode) < 0 || whole(mrc_field::mode) > highest_mode ? HUGE_VAL : 1;
    for (const Index size : shape()) values *= size > 0 ? static_cast<double>(size) : HUGE_VAL;
    return values;
  }
};

/// Many writers leave the byte order's stamp out or get it wrong. In the wrong order, small numbers
/// become huge.
MrcHeader read_mrc_header(const StoredBytes& file) {
  const MrcHeader plain{file.part({0, mrc_field::end})};
  if (std::ssize(plain.bytes) < mrc_field::end)
    refuse_damaged_bytes(file.name(), "it is shorter than an MRC header");
  const MrcHeader swapped{plain.bytes, true};
  const MrcHeader& header = swapped.claimed_values() < plain.claimed_values() ? swapped : plain;
  if (std::isinf(header.claimed_values()) || header.whole(mrc_field::extended_bytes) < 0)
    refuse_damaged_bytes(file.name(), "its MRC header has impossible sizes or no known mode");
  return header;
}

/// MRC2014's bytes are signed. IMOD flags whether its own are, and in other files a greatest value
/// over 127 shows that they are not.
bool has_signed_bytes(const MrcHeader& header) {
  constexpr Index imod = 1146047817;
  if (header.whole(mrc_field::imod_stamp) == imod)
    return (header.whole(mrc_field::imod_flags) & 1) != 0;
  return header.at<float>(mrc_field::least) < 0 || header.at<float>(mrc_field::greatest) <= 127;
}

NumberType mrc_number_type(const MrcHeader& header, const std::string& name) {
  using enum NumberType::Kind;
  const Index mode = header.whole(mrc_field::mode);
  if (mode == 0) return {has_signed_bytes(header) ? signed_integer : unsigned_integer, 1};
  if (mode == 1) return {signed_integer, 2, header.swapped};
  if (mode == 2) return {real, 4, header.swapped};
  if (mode == 6) return {unsigned_integer, 2, header.swapped};
  if (mode == 12) return {real, 2, header.swapped};
  throw InputError(fmt::format(
      "{} has MRC mode {}, but only 0, 1, 2, 6 and 12 are read.\nSave it in mode 2, as floats.",
      name, mode));
}

/// For each of z, y and x, the stored axis that runs along it. Old files leave the field empty.
std::vector<int> mrc_axis_order(const MrcHeader& header, const std::string& name) {
  const Shape along{header.whole(mrc_field::axes, 2), header.whole(mrc_field::axes, 1),
                    header.whole(mrc_field::axes, 0)};
  if (!header.stamped() || along == Shape{0, 0, 0}) return {0, 1, 2};
  if (!std::ranges::is_permutation(along, Shape{1, 2, 3}))
    refuse_damaged_bytes(name, "its MRC header does not name each axis once");
  std::vector<int> order(3);
  for (int stored = 0; stored < 3; ++stored) order[3 - along[stored]] = stored;
  return order;
}

/// Writers that know no size give 0 or exactly 1 angstrom, and files with no stamp anything.
std::vector<double> voxel_of_cell(const MrcHeader& header) {
  std::vector<double> sides;
  for (const Index axis : {2, 1, 0}) {
    sides.push_back(header.at<float>(mrc_field::cell, axis) /
                    static_cast<double>(header.whole(mrc_field::samples, axis)));
  }
  const auto known = [](double side) { return std::isfinite(side) && side > 0; };
  if (!header.stamped() || !known(sides[1]) || !known(sides[2]) || sides[2] == 1) return {};
  if (!known(sides[0])) sides[0] = sides[2];
  for (double& side : sides) side *= angstrom;
  return sides;
}

/// FEI's old extended header has 32 floats for each frame: the tilt in degrees first, and the pixel
/// in metres at index 11.
void read_fei_header(const StoredBytes& file, const MrcHeader& header, MrcFile& mrc) {
  constexpr Index floats = 32;
  constexpr Index record_bytes = floats * Index{sizeof(float)};
  constexpr Index usual_bytes = 1024 * record_bytes;
  const Index frames = header.shape()[0];
  const Index bytes = header.whole(mrc_field::extended_bytes);
  const bool declared = header.at<std::int16_t>(mrc_field::integers_per_frame) == 0 &&
                        header.at<std::int16_t>(mrc_field::floats_per_frame) == floats;
  const bool from_fei = declared || (!header.stamped() && bytes == usual_bytes);
  if (!from_fei || bytes < frames * record_bytes) return;
  const MrcHeader records{file.part(Range{0, frames * record_bytes}.shifted(mrc_field::end)),
                          header.swapped};
  for (Index frame = 0; frame < frames; ++frame)
    mrc.tilts.push_back(records.at<float>(frame * record_bytes));
  if (std::ranges::count(mrc.tilts, mrc.tilts[0]) == frames) mrc.tilts.clear();
  // A program that bins the frames corrects the cell, and copies these records as they are.
  const double pixel = records.at<float>(0, 11);
  if (mrc.voxel.empty() && pixel > 1e-13 && pixel < 1e-3) mrc.voxel.assign(3, pixel);
}

struct MrcStatistics {
  double least = 0;
  double greatest = 0;
  double mean = 0;
  double deviation = 0;  ///< the root mean square about the mean
};

/// Of the finite values. Sums are taken about the first, so that an offset costs no digits.
MrcStatistics mrc_statistics(const ArraySource& array) {
  MrcStatistics found;
  double count = 0;
  double first = 0;
  double sum = 0;
  double squares = 0;
  for_each_block(array.shape(), transfer_values, [&](const Box& block, Index) {
    for (const double value : read_values<float>(array, block)) {
      if (!std::isfinite(value)) continue;
      if (count++ == 0) first = found.least = found.greatest = value;
      found.least = std::min(found.least, value);
      found.greatest = std::max(found.greatest, value);
      sum += value - first;
      squares += (value - first) * (value - first);
    }
  });
  if (count == 0) return found;
  found.mean = first + sum / count;
  found.deviation = std::sqrt(std::max(squares - sum * sum / count, 0.0) / count);
  return found;
}

}  // namespace

bool is_mrc(const Path& path) {
  const std::string extension = lower_case(path.extension());
  if (extension == ".mrc" || extension == ".mrcs" || extension == ".st" || extension == ".ali")
    return true;
  // The mode has a zero byte, which tells the stamp from the same word in a text.
  const MrcHeader header{file_bytes(path)->part({0, mrc_field::end})};
  return std::ssize(header.bytes) == mrc_field::end && header.stamped() &&
         header.bytes[mrc_field::mode + 1] == 0;
}

MrcFile open_mrc(const Path& path) {
  require_file(path);
  const Bytes file = file_bytes(path);
  const MrcHeader header = read_mrc_header(*file);
  const Source stored = open_raw(file, header.shape(), mrc_number_type(header, file->name()),
                                 mrc_field::end + header.whole(mrc_field::extended_bytes));
  MrcFile mrc{with_axes(stored, mrc_axis_order(header, file->name())), voxel_of_cell(header), {}};
  for (const Index angle : {3, 4, 5}) {
    const float degrees = header.at<float>(mrc_field::cell, angle);
    mrc.is_skew = mrc.is_skew || (degrees != 0 && std::abs(degrees - 90) > 0.01F);
  }
  read_fei_header(*file, header, mrc);
  return mrc;
}

void write_mrc(const ArraySource& array, const RawFile& file, const std::vector<double>& voxel) {
  ensure(array.shape().size() == 3, "an MRC file has three axes");
  std::string header(mrc_field::end, '\0');
  const auto put = [&](Index field, const std::string& bytes) {
    header.replace(field, bytes.size(), bytes);
  };
  const auto size = [&](int axis) { return static_cast<std::int32_t>(array.shape()[axis]); };
  const auto side = [&](int axis) {
    return static_cast<float>(size(axis) * (voxel.empty() ? 1 : voxel[axis] / angstrom));
  };
  const MrcStatistics values = file.part == 0 ? mrc_statistics(array) : MrcStatistics();
  put(mrc_field::sizes, packed(size(2), size(1), size(0)));
  put(mrc_field::mode, packed(2));
  put(mrc_field::samples, packed(size(2), size(1), size(0)));
  put(mrc_field::cell, packed(side(2), side(1), side(0), 90.0F, 90.0F, 90.0F));
  put(mrc_field::axes, packed(1, 2, 3));
  put(mrc_field::least,
      packed(static_cast<float>(values.least), static_cast<float>(values.greatest),
             static_cast<float>(values.mean)));
  put(mrc_field::space_group, packed(1));  // a volume, and no stack of pictures
  put(mrc_field::version, packed(20140));
  put(mrc_field::stamp, "MAP ");
  put(mrc_field::byte_order, "DD");  // little-endian
  put(mrc_field::deviation, packed(static_cast<float>(values.deviation)));
  write_raw(file, header, array, RawValues::real);
}

}  // namespace ff::io
