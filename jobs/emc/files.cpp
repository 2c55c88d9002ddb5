#include "jobs/emc/files.hpp"

#include <map>

#include "jobs/emc/config.hpp"
#include "src/core/arrays/dataset_reader.hpp"
#include "src/emc/formats/detector_file.hpp"
#include "src/emc/formats/model_files.hpp"
#include "src/emc/formats/photon_file.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/open_array.hpp"
#include "src/io/raw/packed_file.hpp"
#include "src/io/text/text_table.hpp"

namespace ff::jobs {
namespace {

void expand_list(std::string& list, const Path& config, Texts& names, const char* what) {
  if (list.empty()) return;
  if (!names.empty()) {
    throw InputError(
        fmt::format("the {} are named both directly and by the list {}.\nDrop one.", what, list));
  }
  names = read_file_list(std::exchange(list, {}), config);
}

/// A file that is named several times is read once.
std::vector<emc::Detector> read_detectors(const Texts& names) {
  std::vector<emc::Detector> detectors;
  std::map<Path, std::size_t> known;
  for (const std::string& name : names) {
    require_file(name);
    const auto [first, is_new] = known.emplace(std::filesystem::canonical(name), detectors.size());
    detectors.push_back(is_new ? emc::read_detector(name)
                               : emc::Detector(detectors[first->second]));
  }
  return detectors;
}

}  // namespace

void EmcFiles::declare(Options& options) {
  options.add("data", data, "Dragonfly's config.ini, or a photon file").positional().path();
  options
      .add("photons", photons, "A photon file: .emc, HDF5 or an array of frames; may be repeated")
      .path();
  options.add("photons-list", photons_list, "A file that names them, one per line").path();
  options
      .add("detector", detector,
           "One for all photon files, or one for each (default: in those files)")
      .path();
  options.add("detector-list", detector_list, "A file that names them, one per line").path();
  options
      .add("background", background,
           "Each pixel's mean photons from all but the particle, for all detectors or for each; or "
           "none (default: the detector's)")
      .path({"none"});
  options.add("background-list", background_list, "A file that names them, one per line").path();
  options.add("bgscale", bgscale, "For each frame, a factor on the background (default: 1)").path();
  options.add("blacklist", blacklist, "For each frame, 1 to skip it or 0").path();
  options.heading("Model and rotations");
  options.add("quat", quat, "The rotations, as quaternions with weights (default: by --num-div)")
      .path();
  options.add("probs", probs, "An earlier result at a coarser sampling, which this run refines")
      .path();
  options.add("start-model", start_model, "The first model (default: noise)").path();
  options.heading("Method");
  options.add("scale", scale, "The first scales, one for each frame (default: 1)").path();
  options.heading("Files for Dragonfly's viewer");
  // These are not recorded, so that repeating a run replaces nothing.
  options
      .add("iteration-files", iteration_files,
           "Write output_NNN.h5 and the log (default: with a config, or the next three options)")
      .unrecorded();
  options.add("output-folder", output_folder, "For output_NNN.h5 (default: data)")
      .path()
      .shown_as("DIR")
      .unrecorded();
  options.add("log", log, "Dragonfly's log (default: EMC.log)").path().unrecorded();
  options
      .add("save-prob", save_prob, "Also write the probabilities into output_NNN.h5 (default: off)")
      .unrecorded();
}

void EmcFiles::complete(const Options& options, emc::Settings& settings) {
  Path config;
  if (!data.empty() && is_config(data)) {
    config = std::exchange(data, {});
    const bool friedel_by_option = settings.friedel_sym.has_value();
    apply_config(config, options);
    settings.as_dragonfly = true;
    // Dragonfly's 0, which is its default, holds only for 2-D classes.
    if (!friedel_by_option && settings.friedel_sym == false) settings.friedel_sym.reset();
  } else if (!data.empty()) {
    photons.insert(photons.begin(), std::exchange(data, {}));
  }
  expand_list(photons_list, config, photons, "photons");
  expand_list(detector_list, config, detector, "detectors");
  expand_list(background_list, config, background, "backgrounds");
  if (photons.empty()) {
    throw InputError(
        config.empty()
            ? "emc recon needs a config or photons.\nFor example: fourfold emc recon config.ini -o "
              "out.h5"
            : fmt::format("{} names no photons.\nAdd in_photons_file or in_photons_list to [emc].",
                          config.string()));
  }
  for (std::size_t i = detector.empty() ? 0 : photons.size(); i < photons.size(); ++i) {
    const Path file = io::ArrayName(photons[i]).file;
    require_file(file);
    if (!emc::holds_detector(file)) {
      if (file.extension() != ".emc") io::refuse_if_packed(file);
      throw InputError(
          fmt::format("{} holds no detector, and none is named.\nGive --detector, or "
                      "in_detector_file in a config. Raw frames go through `emc convert` first.",
                      photons[i]));
    }
    detector.push_back(file);
  }
  iteration_files =
      iteration_files.value_or((!config.empty() && settings.starts == 1) ||
                               !output_folder.empty() || !log.empty() || save_prob == true);
  if (*iteration_files && settings.starts > 1)
    throw InputError(
        "the files for Dragonfly's viewer follow one run, and --starts makes several.\nAdd "
        "--no-iteration-files, or drop --starts.");
  if (save_prob == true && !*iteration_files)
    throw InputError(
        "save_prob writes into output_NNN.h5.\nDrop --no-iteration-files, or add --no-save-prob.");
  if (output_folder.empty()) output_folder = config.parent_path() / "data";
  if (log.empty()) log = config.parent_path() / "EMC.log";
}

emc::Data EmcFiles::open(const Log& console, emc::Settings& settings) {
  emc::Data opened{{}, read_detectors(detector)};
  if (!start_model.empty())
    opened.start =
        emc::read_volumes(start_model, settings.flat.value_or(false), settings.as_uppsala());
  for (const std::string& name : photons) opened.photons.push_back(emc::open_photons(name));
  if (!quat.empty()) {
    settings.refuse_num_div();
    settings.quaternions = emc::open_rotations(quat);
  }
  if (!blacklist.empty())
    settings.blacklist = io::without_numbering(io::open_array(blacklist, {"/blacklist"}));
  if (settings.need_scaling == false && !scale.empty())
    emc::warn_of_unread_scales(console, std::exchange(scale, {}));
  if (!scale.empty()) settings.scales = io::without_numbering(io::open_array(scale, {"/scale"}));
  for (const std::string& name : background)
    settings.backgrounds.push_back(lower_case(name) == "none" ? nullptr
                                                              : emc::open_background(name));
  if (!bgscale.empty())
    settings.background_scales =
        io::without_numbering(io::open_array(bgscale, {"/bgscale", "/scale"}));
  if (!probs.empty()) emc::refine_from(*io::datasets_of(probs), opened, settings);
  return opened;
}

}  // namespace ff::jobs
