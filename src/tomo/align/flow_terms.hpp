// What one round of estimating a deformation computes on the device. The volume x is the FBP of all
// views with the present fields, and each key's error e is the FBP of the residual b - A x, with
// each view weighted by its nearness in time to that key.
#pragma once

#include "src/tomo/align/matcher.hpp"

namespace ff::tomo {

struct FlowTerms {
  double residual = 0;         ///< |b - A x| / |b|, smoothed, and without the outer rows
  std::vector<float> squares;  ///< as mean_flow_terms gives them
  std::vector<std::vector<float>> products;  ///< likewise, by key
};

/// For a geometry with a deformation, this rank's share of its `views`, and nodes of that `shape`.
/// Every rank gets the result. Collective.
FlowTerms flow_terms(const Communicator& ranks, const Geometry& geometry,
                     const MatchSettings& settings, const View<const float>& views,
                     const Shape& shape);

/// Its peak device memory, without the views.
Index flow_terms_bytes(Device device, const Geometry& geometry, const MatchSettings& settings,
                       Range views);

}  // namespace ff::tomo
