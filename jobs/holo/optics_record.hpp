// What a result says of its hologram, so that it can be shown later.
#pragma once

#include "jobs/options.hpp"
#include "src/holo/optics.hpp"
#include "src/io/hdf5/result_file.hpp"

namespace ff::jobs {

Choices<holo::Mode> holo_modes();

/// Creates /field, and writes the datasets beside it.
void create_hologram(io::ResultFile& file, const holo::Optics& optics, Index frames,
                     bool phase_only);

struct StoredHologram {
  holo::Optics optics;
  io::Source field;  ///< [frame, channel, y, x]
  bool phase_only;   ///< it is meant for a modulator that shows its phase alone
};

/// Throws InputError unless it is a whole result of `holo make`.
StoredHologram open_hologram(const std::string& name);

}  // namespace ff::jobs
