#pragma once

#include "src/holo/view.hpp"

namespace ff::jobs {

/// Of a result of `holo make`. Throws InputError for any other file.
holo::Hologram open_hologram(const std::string& name);

}  // namespace ff::jobs
