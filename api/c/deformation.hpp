#pragma once

#include "api/c/keywords.hpp"
#include "src/tomo/geometry/deform_settings.hpp"

namespace ff::api {

/// From the keywords that begin with "deform".
tomo::DeformSettings deformation_in(Keywords& keywords);

}  // namespace ff::api
