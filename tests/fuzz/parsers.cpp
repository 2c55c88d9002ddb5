#include "tests/fuzz/parsers.hpp"

#include "jobs/cli/command_line.hpp"
#include "jobs/cli/job_file.hpp"
#include "jobs/commands.hpp"
#include "jobs/emc/config.hpp"
#include "src/core/length.hpp"
#include "src/core/memory_plan.hpp"
#include "src/emc/data/detector.hpp"
#include "src/emc/data/rotations.hpp"
#include "src/emc/data/volumes.hpp"
#include "src/emc/formats/detector_file.hpp"
#include "src/emc/formats/model_files.hpp"
#include "src/emc/formats/panel_detector.hpp"
#include "src/emc/formats/photon_file.hpp"
#include "src/holo/formats/ohc.hpp"
#include "src/holo/formats/openholo_config.hpp"
#include "src/holo/formats/view_names.hpp"
#include "src/holo/modulator/tables.hpp"
#include "src/io/files/checkpoint_file.hpp"
#include "src/io/image/image_formats.hpp"
#include "src/io/open_array.hpp"
#include "src/io/raw/little_endian.hpp"
#include "src/io/text/text_file.hpp"
#include "src/mri/formats/mrd_header.hpp"
#include "src/tomo/formats/scan_file.hpp"
#include "src/tomo/geometry/angles.hpp"
#include "src/tomo/geometry/deformation.hpp"
#include "src/tomo/geometry/shifts.hpp"
#include "tests/support/scanners.hpp"

namespace ff::test {
namespace {

/// A sound file that is compressed may hold far more than the fuzzer has time to read.
constexpr Index most_values = Index{1} << 20;

void parse_array(const Path& path) {
  const Source array = io::open_array(path);
  if (element_count(array->shape()) <= most_values)
    read_values<Complex>(*array, whole_box(array->shape()));
}

void parse_bart_header(const Path& path) {
  write_text(Path(path).replace_extension(".cfl"), std::string(48, 'x'));
  parse_array(path);
}

void parse_picture(const Path& path) {
  const Image header = io::read_image(path, io::ImagePart::header);
  if (header.height * header.width <= most_values) io::read_image(path);
}

void parse_shifts(const Path& path) {
  std::vector<tomo::ViewVectors> views = tomo::circular_views({0, 90}, {}, 0);
  tomo::apply_shifts(*io::open_array(path), views);
}

void parse_scan(const Path& path) {
  const Source frames = tomo::open_scan(path, {}).projections;
  if (element_count(frames->shape()) <= most_values)
    read_values<float>(*frames, whole_box(frames->shape()));
}

/// Puts the file among the sound headers and frames of all three scanners, and opens `header`.
void parse_among_frames(const Path& path, const std::string& header) {
  static const Scratch scan;
  const ScannerScan made;
  if (scan.names().empty()) {
    made.write_frames(scan / "scan_", 4, 1, counting(24));
    made.write_frames(scan / "scan", 4, 0, counting(30));
    made.write_frames(scan / "scan", 5, 1, counting(24));
  }
  for (const char* const name : {"scan.xtekct", "scan.log", "scan.pca", "scan.pcp", "scan.ang"})
    remove(Path(scan / name));
  if (path.filename() != header)
    write_text(scan / header, header == "scan.pca" ? made.waygate() : made.nikon());
  copy_file(path, scan.path() / path.filename());
  parse_scan(scan / header);
}

void parse_scanner_header(const Path& path) {
  parse_among_frames(path, path.filename());
}

void parse_look_up_table(const Path& path) {
  holo::Modulator modulator(3, {.bits = 1});
  holo::read_tables({io::open_array(path)}, {638e-9, 520e-9, 450e-9}, modulator);
}

void parse_response(const Path& path) {
  holo::Modulator modulator(3);
  holo::read_responses({io::open_array(path)}, {638e-9, 520e-9, 450e-9}, std::nullopt, modulator);
}

void parse_geom(const Path& path) {
  emc::Geom geom = emc::read_geom(path);
  for (emc::GeomPanel& panel : geom.panels) panel.distance.dataset.clear();
  geom.shift = {};
  const emc::PanelLayout layout(geom);
  if (layout.pixels > most_values) return;
  const emc::PlacedPanels panels(geom, layout, 1);
  std::ignore = panels.masks(Log(), 0);
  std::ignore = panels.detector(panels.distance(), emc::Polarization::x);
  std::ignore = panels.assemble(std::vector<double>(layout.pixels));
}

void parse_ohc(const Path& path) {
  const Source field = io::open_ohc(path).field;
  read_values<Complex>(*field, whole_box(field->shape()));
}

/// A line for each file of a folder.
void parse_view_names(const Path& path) {
  const Scratch views;
  std::vector<std::string> names = io::read_lines(path);
  names.resize(std::min<std::size_t>(names.size(), 40));
  for (std::string& name : names) {
    std::erase(name, '/');
    write_text(views / (name.substr(0, 100) + ".png"), "x");
  }
  holo::find_views(views.path(), {});
}

void parse_checkpoint(const Path& path) {
  io::CheckpointReader checkpoint(path);
  checkpoint.section = std::string("a");
  std::string content;
  checkpoint.bytes("b", content);
}

/// Under a right checksum, which the fuzzer would not find.
void parse_checkpoint_index(const Path& path) {
  const std::string start = "fourfold checkpoint, format 1  \n";
  const std::string index = read_text(path);
  write_text(path,
             start + index +
                 io::packed(std::ssize(start), io::checksum(0, index.data(), std::ssize(index))));
  parse_checkpoint(path);
}

void with_options(const jobs::Command& command, const std::function<void(const Options&)>& use) {
  const std::unique_ptr<jobs::Job> job = command.make();
  Options options;
  job->declare(options);
  use(options);
  jobs::job_text(command.name, options);
}

void parse_job_file(const Path& path) {
  const jobs::JobFile file(path);
  with_options(jobs::tomo_recon_command(), [&](const Options& options) { file.apply(options); });
}

void parse_config(const Path& path) {
  with_options(jobs::emc_recon_command(),
               [&](const Options& options) { jobs::apply_config(path, options); });
}

/// A line for each argument.
void parse_command_line(const Path& path) {
  const jobs::Command command = jobs::holo_make_command();
  with_options(command, [&](const Options& options) {
    parse_arguments(command, options, io::read_lines(path));
  });
}

const std::map<std::string, void (*)(const Path&)>& parsers() {
  static const std::map<std::string, void (*)(const Path&)> by_name{
      {"array", parse_array},
      {"bart.hdr", parse_bart_header},
      {"picture", parse_picture},
      {"exif", [](const Path& path) { io::exif_orientation(read_text(path)); }},
      {"angles", [](const Path& path) { tomo::read_angles(*tomo::open_angles(path), false); }},
      {"vectors", [](const Path& path) { tomo::read_vectors(*io::open_array(path)); }},
      {"times", [](const Path& path) { tomo::read_times(*io::open_array(path), 3, 2); }},
      {"shifts", parse_shifts},
      {"scan.xtekct", parse_scanner_header},
      {"scan.log", parse_scanner_header},
      {"scan.pca", parse_scanner_header},
      {"scan.ang", [](const Path& path) { parse_among_frames(path, "scan.xtekct"); }},
      {"scan.pcp", [](const Path& path) { parse_among_frames(path, "scan.pca"); }},
      {"scan.txrm", parse_scan},
      {"scan.mrc", parse_scan},
      {"ismrmrd", [](const Path& path) { io::parse_mrd_header(read_text(path), 0, "a"); }},
      {"photons",
       [](const Path& path) {
         const emc::Photons file = emc::open_photons(path);
         file.read({0, file.frames}, [](Index, auto) {});
       }},
      {"detector", [](const Path& path) { const emc::PixelSet used(emc::read_detector(path)); }},
      {"rotations", [](const Path& path) { emc::read_rotations(emc::open_rotations(path)); }},
      {"volume.bin", [](const Path& path) { emc::read_volumes(path, false, false); }},
      {"background.bin", [](const Path& path) { emc::open_background(path); }},
      {"geom", parse_geom},
      {"config", parse_config},
      {"list", [](const Path& path) { jobs::read_file_list(path, path); }},
      {"openholo", [](const Path& path) { holo::read_openholo_config(path); }},
      {"lut", parse_look_up_table},
      {"response", parse_response},
      {"ohc", parse_ohc},
      {"views", parse_view_names},
      {"checkpoint", parse_checkpoint},
      {"index", parse_checkpoint_index},
      {"job", parse_job_file},
      {"arguments", parse_command_line},
      {"lengths", [](const Path& path) { parse_lengths({read_text(path)}, "a", -1, 1); }},
      {"size", [](const Path& path) { parse_bytes(read_text(path), "a"); }}};
  return by_name;
}

}  // namespace

std::string parse_specimen(const std::string& specimen) {
  static const Scratch folder;
  const std::size_t end = specimen.find('\n');
  const auto parser = parsers().find(specimen.substr(0, end));
  if (end == std::string::npos || parser == parsers().end()) return "no such parser";
  const Path path = folder / parser->first;
  remove(path);  // some file systems flush a file that is rewritten in place
  write_text(path, specimen.substr(end + 1));
  try {
    parser->second(path);
  } catch (const InputError& error) {
    return error.what();
  }
  return {};
}

}  // namespace ff::test
