// The XML header of an ISMRMRD file.
#pragma once

#include <string>

#include "src/mri/scan/header.hpp"

namespace ff::io {

/// Reads the encoding of that number. `name` is the file's, for messages.
mri::MrdHeader parse_mrd_header(const std::string& xml, Index encoding, const std::string& name);

}  // namespace ff::io
