// What a result says of its hologram, so that it can be shown later.
#pragma once

#include "src/holo/plan.hpp"
#include "src/holo/view.hpp"
#include "src/io/hdf5/result_file.hpp"

namespace ff::jobs {

/// The attributes of /field.
io::Attributes field_attributes(const holo::Optics& optics, bool phase_only);

/// Writes the datasets beside /field.
void write_optics(io::ResultFile& file, const holo::Plan& plan);

/// The attributes of /encoded, and /response, which says what each of its values shows.
io::Attributes level_attributes(const holo::Code& code);
void write_response(io::ResultFile& file, const holo::Decoding& decoding);

/// Throws InputError unless it is a whole result of `holo make`.
holo::Hologram open_hologram(const std::string& name);

}  // namespace ff::jobs
