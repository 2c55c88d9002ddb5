// What a scan's values mean, judged from a few of its views.
#pragma once

#include "src/tomo/prepare/projection_reader.hpp"

namespace ff::tomo {

/// The default: counts if the values are integers or come with flats or darks, and otherwise
/// attenuation (line integrals).
Quantity usual_quantity(const Scan& scan);

/// The counts of the open beam: the median of the brighter edge of the detector, over some views.
/// With `looks_inside`, edges that slits shade are passed over.
double estimate_air_level(const Scan& scan, bool looks_inside);

/// Whether the middle view is brighter at its edges than on the whole, as counts and transmissions
/// are and line integrals are not.
bool has_bright_edges(const Scan& scan);

/// The level of emission's dark ground: the median of the darker edge of the detector.
double estimate_ground_level(const Scan& scan);

/// Whether the sample is brighter than both edges of the detector, by far more than anything is
/// darker.
bool is_bright_on_dark(const Scan& scan);

/// The level of the open beam, where both edges clearly show one with the sample's shadow between
/// them; otherwise 0.
double open_beam_at_edges(const Scan& scan);

}  // namespace ff::tomo
