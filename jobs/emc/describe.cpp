#include "jobs/emc/describe.hpp"

#include "jobs/emc/files.hpp"
#include "src/core/length.hpp"
#include "src/emc/formats/cxi.hpp"
#include "src/emc/formats/detector_file.hpp"
#include "src/emc/formats/photon_file.hpp"
#include "src/io/text/text_table.hpp"

namespace ff::jobs {
namespace {

void describe_config(const Path& path, const Log& log) {
  EmcFiles files;
  emc::Settings settings;
  Options options;
  files.declare(options);
  settings.declare(options);
  files.data = path;
  files.complete(options, settings);
  emc::Data data = files.open(log, settings);
  settings.complete(log, take_backgrounds(data, settings));
  log.answer("{}: a config for emc recon, which writes to {}", path.string(), files.output_folder);
  Run alone;
  alone.log = log;
  const emc::Input input(alone, std::move(data), settings);
}

void describe_photons(const Path& path, const Log& log) {
  const emc::Photons file = emc::open_photons(path);
  double sum = 0;
  Index empty = 0;
  file.read({0, file.frames}, [&](Index, std::span<const emc::Entry> entries) {
    for (const emc::Entry& entry : entries) sum += std::isfinite(entry.value) ? entry.value : 0;
    empty += entries.empty() ? 1 : 0;
  });
  log.answer("{}: {} frames of {} pixels, with {:.7g} photons on average; {} are empty", file.name,
             file.frames, file.pixels, sum / static_cast<double>(file.frames), empty);
}

void describe_cxi(const Path& path, const Log& log) {
  const emc::RawFrames raw = emc::open_raw_frames(path);
  const auto text = [](std::optional<double> length) {
    return length ? length_text(*length) : "unknown";
  };
  const std::vector<emc::Mask> defects = read_defects(raw, emc::MaskMeaning::cxi_bits);
  log.answer(
      "{}: frames of {} for emc convert; {} masked pixels; distance {}, pixel {}, wavelength {}{}",
      raw.frames->name(), describe_shape(raw.frames->shape()),
      std::count(defects.begin(), defects.end(), emc::Mask::ignored), text(raw.distance),
      text(raw.pixel_width), text(raw.wavelength), raw.corrections);
}

/// Returns whether the table has a line of counts.
bool describe_counted_table(const Path& path, const Log& log) {
  const auto [heading, rows] = io::open_counted_table(path);
  if (heading.size() == 3) {
    log.answer("{}", describe(emc::read_detector(path)));
  } else if (!heading.empty()) {
    log.answer("{}: {} under their count, as of quaternions or a detector", path.string(),
               describe_shape(rows->shape()));
  }
  return !heading.empty();
}

}  // namespace

bool describe_emc_file(const Path& path, const Log& log) {
  const std::string extension = lower_case(path.extension());
  if (extension == ".dat" && !io::is_hdf5(path)) return describe_counted_table(path, log);
  const bool photons = extension == ".emc" || emc::holds_photons(path);
  const bool detector = emc::holds_detector(path);
  const bool cxi = emc::holds_cxi(path);
  if (extension == ".ini") describe_config(path, log);
  if (photons) describe_photons(path, log);
  if (detector) log.answer("{}", describe(emc::read_detector(path)));
  if (cxi) describe_cxi(path, log);
  return extension == ".ini" || photons || detector || cxi;
}

}  // namespace ff::jobs
