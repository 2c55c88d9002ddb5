#include "src/emc/formats/model_files.hpp"

#include "src/core/arrays/rearranged.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/open_array.hpp"
#include "src/io/raw/mrc.hpp"
#include "src/io/raw/raw_array.hpp"
#include "src/io/text/text_table.hpp"

namespace ff::emc {
namespace {

/// In the wrong byte order, a value's last digits become its exponent: some values are then huge,
/// or all are tiny if they were rounded to fewer digits.
bool has_plausible_peak(const ArraySource& values) {
  Box middle = whole_box(values.shape());
  middle[0] = Range{0, 1}.shifted(values.shape()[0] / 2);
  double peak = 0;
  for (const double value : read_values<double>(values, middle))
    peak = std::max(peak, std::abs(value));
  return peak > 1e-60 && peak < 1e60;
}

/// Dragonfly's bare float64, in either byte order.
Source bare_doubles(const Path& path, const Shape& shape) {
  const auto array = [&](bool swapped) {
    return io::open_raw(path, shape, {NumberType::Kind::real, 8, swapped}, 0);
  };
  return array(!has_plausible_peak(*array(false)) && has_plausible_peak(*array(true)));
}

bool is_bare(const Path& path) {
  if (lower_case(path.extension()) != ".bin") return false;
  require_file(path);
  return !io::is_hdf5(path);
}

/// As [x, y, z], which an MRC file holds in reverse.
Source open_as_xyz(const std::string& name, const Texts& usual) {
  const Source array = io::open_array(name, usual);
  const bool is_mrc = array->shape().size() == 3 && io::is_mrc(io::ArrayName(name).file);
  return is_mrc ? reverse_axes(array) : array;
}

}  // namespace

Source open_volumes(const std::string& name) {
  if (!is_bare(name)) return open_as_xyz(name, {"/intens", "/truth"});
  const auto bytes = static_cast<Index>(file_size(Path(name)));
  const Index side = std::lround(std::cbrt(static_cast<double>(bytes) / 8));
  if (8 * side * side * side != bytes) {
    throw InputError(fmt::format(
        "{} has {} bytes, which is no cube of float64 values.\nCopy it again, or save it as HDF5.",
        name, bytes));
  }
  return bare_doubles(name, {side, side, side});
}

Source open_background(const std::string& name) {
  if (!is_bare(name)) return io::without_numbering(io::open_array(name, {"/background"}));
  const auto bytes = static_cast<Index>(file_size(Path(name)));
  if (bytes == 0 || bytes % 8 != 0 || bytes > 8 * most_pixels) {
    throw InputError(
        fmt::format("the background {} has {} bytes, which is not a float64 for each pixel.\nCopy "
                    "it again, or save it as HDF5.",
                    name, bytes));
  }
  return bare_doubles(name, {1, bytes / 8});
}

Volumes read_volumes(const std::string& name, bool flat, bool gaussian) {
  return stored_volumes(open_volumes(name), flat, gaussian);
}

bool names_density(const std::string& name) {
  const io::ArrayName parts(name);
  require_file(parts.file);
  if (!parts.dataset.empty()) return parts.dataset.ends_with("density");
  if (io::is_hdf5(parts.file)) return io::Hdf5File(parts.file).has("/density");
  return io::is_mrc(parts.file) && io::open_mrc(parts.file).array->shape().back() % 2 == 0;
}

Source open_densities(const std::string& name) {
  return open_as_xyz(name, {"/density", "/true_density"});
}

Source open_support(const std::string& name) {
  return open_as_xyz(name, {"/support"});
}

Source open_unmeasured(const std::string& name) {
  return open_as_xyz(name, {"/mask"});
}

Source open_rotations(const std::string& name) {
  const io::ArrayName parts(name);
  require_file(parts.file);
  if (io::is_hdf5(parts.file) || io::is_array_file(parts.file))
    return io::open_array(name, {"/quaternions"});
  Source rows = io::open_counted_table(parts.file).rows;
  check_column_names(*rows, "wxyz", "scalar, x, y, z, weight");
  return rows;
}

}  // namespace ff::emc
