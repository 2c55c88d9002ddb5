// What a result says of its hologram, so that it can be shown later.
#pragma once

#include "src/core/arrays/dataset_reader.hpp"
#include "src/holo/reconstruct.hpp"
#include "src/holo/view.hpp"

namespace ff::holo {

Attributes field_attributes(const Plan& plan);

/// All that a result holds beside /field, or beside /intensity.
void write_result(DatasetWriter& file, const Plan& plan, Result& result);
void write_result(DatasetWriter& file, const ViewPlan& plan);

/// Those of /intensity.
Attributes intensity_attributes(const ViewPlan& plan);

/// What levels of that code show in that many channels, if it is known.
using DecodingOf = std::function<std::optional<Decoding>(const Code&, Index channels)>;

/// Throws InputError unless they are a whole result of `holo make`.
Hologram stored_hologram(const DatasetReader& datasets, const DecodingOf& without_response);

[[noreturn]] void refuse_hologram(const std::string& name, const std::string& finding);

}  // namespace ff::holo
