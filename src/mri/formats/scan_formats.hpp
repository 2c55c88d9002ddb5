// The readers behind open_scan.
#pragma once

#include "src/mri/formats/mrd_file.hpp"
#include "src/mri/scan/scan.hpp"

namespace ff::mri {

Scan open_mrd(const io::MrdFile& file);
Noise open_mrd_noise(const io::MrdFile& file, Index coils);

}  // namespace ff::mri
