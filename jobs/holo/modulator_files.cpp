#include "jobs/holo/modulator_files.hpp"

#include "src/io/open_array.hpp"

namespace ff::jobs {

void ModulatorFiles::declare(Options& options) {
  options.add("lut", tables, "A table of what to send for each level; once, or for each wavelength")
      .path();
  options
      .add("response", responses,
           "A table of the phase that each level gives; once, or for each wavelength")
      .path();
}

void ModulatorFiles::open(holo::EncodingSettings& settings) const {
  for (const std::string& name : tables) settings.tables.push_back(io::open_array(name));
  for (const std::string& name : responses) settings.responses.push_back(io::open_array(name));
}

}  // namespace ff::jobs
