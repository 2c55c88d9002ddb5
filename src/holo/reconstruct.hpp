// Holography: from the views of a light field to complex fields [frame, channel, y, x].
//
//   const holo::Plan plan = holo::plan(run, holo::light_field_of(views), settings);
//   MemorySink sink(fields);  // of plan.shape()
//   holo::reconstruct(run, plan, sink);
#pragma once

#include "src/core/arrays/array_sink.hpp"
#include "src/holo/modulator/decoder.hpp"
#include "src/holo/modulator/encoder.hpp"
#include "src/holo/plan.hpp"
#include "src/solve/iteration.hpp"

namespace ff::holo {

struct Result {
  PlaneSource planes;              ///< it refers to the plan
  std::optional<Encoder> encoder;  ///< makes their levels, if there is an encoding
  History history;                 ///< of the fit to a modulator, if there was one
  std::vector<double> powers;      ///< each channel's mean intensity, with 1 for white
  Array<float> disparity;          ///< [y, x] as in SceneDepth, if the plan maps it
  Array<float> preview;            ///< [shot, channel, y, x] of linear light, if it was asked for
};

/// What the plan's levels show, without the powers.
Decoding decoding_of(const Plan& plan, const Code& code);

/// Each rank adds its planes. Collective.
Result reconstruct(const Run& run, const Plan& plan, ArraySink& fields);

}  // namespace ff::holo
