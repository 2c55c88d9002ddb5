#include "jobs/holo/stored_hologram.hpp"

#include "jobs/cli/job_file.hpp"
#include "src/holo/datasets.hpp"
#include "src/holo/modulator/encoding_settings.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/open_array.hpp"

namespace ff::jobs {
namespace {

/// A result of 0.1.0 has its modulator only in its job, which names a look-up table but does not
/// hold it.
std::optional<holo::Decoding> decoding_by_job(const DatasetReader& file, const holo::Code& code,
                                              Index channels) {
  const std::string job = file.text("/", "job");
  if (job.empty() || !setting_in(job, "lut").empty()) {
    warn_once(
        fmt::format("{} does not hold its modulator's table, so its field is shown.", file.name()));
    return std::nullopt;
  }
  holo::EncodingSettings settings;
  Options options;
  settings.declare(options, "");
  for (const Option& option : options.all()) {
    if (const Texts texts = setting_in(job, option.name); !texts.empty())
      option.assign(texts, file.name() + ": " + option.name);
  }
  return decoding_of(code, settings.modulator(std::vector<double>(channels)), 65536);
}

}  // namespace

holo::Hologram open_hologram(const std::string& name) {
  const io::ArrayName parts(name);
  require_file(parts.file);
  if (!io::is_hdf5(parts.file)) holo::refuse_hologram(name, "is not an HDF5 file");
  if (!parts.dataset.empty() && parts.dataset != "/field")
    holo::refuse_hologram(name, "is no hologram");
  const auto file = io::datasets_of(parts.file);
  return holo::stored_hologram(*file, std::bind_front(decoding_by_job, std::cref(*file)));
}

}  // namespace ff::jobs
