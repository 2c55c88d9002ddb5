// The options that choose a reconstruction method.
#pragma once

#include "jobs/tomo/partition.hpp"
#include "src/tomo/fbp.hpp"

namespace ff::jobs {

enum class Method : std::uint8_t { fbp, sirt, cgls };

struct MethodSettings {
  Method method = Method::fbp;
  std::optional<tomo::Filter> filter;
  std::optional<Index> iterations;
  std::optional<double> relaxation;
  std::optional<double> lower;
  std::optional<double> upper;
  std::optional<bool> matched;
  std::string start;
  std::string volume_mask;
  std::string projection_mask;

  void declare(Options& options);

  /// Refuses options that the method would ignore, and fills in its defaults.
  void complete();

  [[nodiscard]] std::string name() const;
  [[nodiscard]] tomo::BackProjection back_projection() const;
  [[nodiscard]] Bounds bounds() const;
  [[nodiscard]] Footprint footprint() const;
};

}  // namespace ff::jobs
