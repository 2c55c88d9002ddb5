#include "jobs/emc/describe.hpp"

#include "jobs/emc/input.hpp"
#include "jobs/length.hpp"
#include "src/emc/formats/cxi.hpp"
#include "src/io/text/text_table.hpp"

namespace ff::jobs {
namespace {

void describe_config(const io::Path& path, const Console& console) {
  EmcSettings settings;
  Options options;
  settings.declare(options);
  settings.data = path;
  settings.complete(options, console);
  console.answer("{}: a config for emc recon, which writes to {}", path.string(),
                 settings.output_folder);
  const EmcInput input(console, settings);
}

void describe_photons(const io::Path& path, const Console& console) {
  const emc::PhotonFile file = emc::open_photons(path);
  double sum = 0;
  Index empty = 0;
  file.read([&](Index, std::span<const emc::Entry> entries) {
    for (const emc::Entry& entry : entries) sum += std::isfinite(entry.value) ? entry.value : 0;
    empty += entries.empty() ? 1 : 0;
  });
  console.answer("{}: {} frames of {} pixels, with {:.7g} photons on average; {} are empty",
                 file.name, file.frames, file.pixels, sum / static_cast<double>(file.frames),
                 empty);
}

void describe_cxi(const io::Path& path, const Console& console) {
  const emc::RawFrames raw = emc::open_raw_frames(path);
  const auto text = [](std::optional<double> length) {
    return length ? length_text(*length) : "unknown";
  };
  const std::vector<bool> defects = read_defects(raw, emc::MaskMeaning::cxi_bits);
  console.answer(
      "{}: frames of {} for emc convert; {} masked pixels; distance {}, pixel {}, wavelength {}{}",
      raw.frames->name(), io::describe(raw.frames->shape()),
      std::count(defects.begin(), defects.end(), true), text(raw.distance), text(raw.pixel_width),
      text(raw.wavelength), raw.corrections);
}

/// Returns whether the table has a line of counts.
bool describe_counted_table(const io::Path& path, const Console& console) {
  const auto [heading, rows] = io::open_counted_table(path);
  if (heading.size() == 3) {
    console.answer("{}", describe(emc::read_detector(path)));
  } else if (!heading.empty()) {
    console.answer("{}: {} under their count, as of quaternions or a detector", path.string(),
                   io::describe(rows->shape()));
  }
  return !heading.empty();
}

}  // namespace

bool describe_emc_file(const io::Path& path, const Console& console) {
  const std::string extension = io::lower_case(path.extension());
  if (extension == ".dat" && !io::is_hdf5(path)) return describe_counted_table(path, console);
  const bool photons = extension == ".emc" || emc::holds_photons(path);
  const bool detector = emc::holds_detector(path);
  const bool cxi = emc::holds_cxi(path);
  if (extension == ".ini") describe_config(path, console);
  if (photons) describe_photons(path, console);
  if (detector) console.answer("{}", describe(emc::read_detector(path)));
  if (cxi) describe_cxi(path, console);
  return extension == ".ini" || photons || detector || cxi;
}

}  // namespace ff::jobs
