#include "jobs/holo/optics_record.hpp"

#include <fmt/format.h>

#include "kernels/holo/propagator.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/open_array.hpp"

namespace ff::jobs {

io::Attributes field_attributes(const holo::Optics& optics, bool phase_only) {
  return {{"axes", "frame,channel,y,x"},
          {"mode", name_of(optics.mode, holo::mode_names())},
          {"phase_only", Index{phase_only ? 1 : 0}}};
}

void write_optics(io::ResultFile& file, const holo::Optics& optics) {
  const holo::Hogels& hogels = optics.hogels;
  file.write_table("/wavelengths", {optics.channels()}, optics.wavelengths,
                   {{"axes", "channel"}, {"units", "m"}});
  file.write_table("/pitch", {2}, {optics.pitch_y, optics.pitch_x},
                   {{"axes", "axis"}, {"units", "m"}});
  file.write_table("/hogel", {2}, {1.0 * hogels.down, 1.0 * hogels.across}, {{"axes", "axis"}});
  file.write_table("/distance", {}, {optics.distance}, {{"units", "m"}});
  file.write_table("/depth_per_disparity", {}, {optics.depth_per_disparity()}, {{"units", "m"}});
}

holo::Hologram open_hologram(const std::string& name) {
  const io::ArrayName parts(name);
  require_file(parts.file);
  const auto refuse = [&](const std::string& finding) {
    throw InputError(fmt::format("{} {}.\nName a result of `fourfold holo make`.", name, finding));
  };
  if (!io::is_hdf5(parts.file)) refuse("is not an HDF5 file");
  const io::Hdf5File file(parts.file);
  const std::string mode = file.attribute("/field", "mode").value_or("");
  if ((mode != "physical" && mode != "openholo") ||
      (!parts.dataset.empty() && parts.dataset != "/field")) {
    refuse("is no hologram");
  }
  const Source field = file.array("/field");
  const Shape& shape = field->shape();
  if (shape.size() != 4 || (shape[1] != 1 && shape[1] != 3) ||
      std::max(shape[2], shape[3]) > holo::longest_side) {
    refuse(fmt::format("has a /field of {}", describe_shape(shape)));
  }
  const auto numbers = [&](const std::string& dataset, Index count, holo::LengthRange range) {
    const Source array = file.array(dataset);
    if (element_count(array->shape()) != count)
      refuse(fmt::format("has a {} of another size", dataset));
    std::vector<double> values = read_values<double>(*array, whole_box(array->shape()));
    for (const double value : values) {
      if (!range.holds(value)) refuse(fmt::format("has {:g} in {}", value, dataset));
    }
    return values;
  };
  const std::vector<double> hogel = numbers("/hogel", 2, {1, holo::longest_side});
  const std::vector<double> pitch = numbers("/pitch", 2, holo::pitch_range);
  const auto down = static_cast<int>(hogel[0]);
  const auto across = static_cast<int>(hogel[1]);
  if (shape[2] % down != 0 || shape[3] % across != 0)
    refuse("has a /hogel that does not divide its /field");
  return {{mode == "physical" ? holo::Mode::physical : holo::Mode::openholo,
           {down, across, static_cast<int>(shape[2] / down), static_cast<int>(shape[3] / across)},
           pitch[0],
           pitch[1],
           numbers("/wavelengths", shape[1], holo::wavelength_range),
           numbers("/distance", 1, holo::distance_range)[0]},
          field,
          file.attribute("/field", "phase_only") == "1"};
}

}  // namespace ff::jobs
