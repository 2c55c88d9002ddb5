// The options that choose a reconstruction method.
#pragma once

#include "jobs/job.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/tomo/fbp.hpp"

namespace ff::jobs {

enum class Method : std::uint8_t { fbp, fdk, sirt, cgls, tv };

struct MethodSettings {
  std::optional<Method> method;
  std::optional<tomo::Filter> filter;
  std::optional<bool> parker;
  std::optional<double> pad;
  bool offset_scan = false;
  bool circular_mask = false;
  std::optional<Index> iterations;
  std::optional<double> relaxation;
  std::optional<double> lambda;
  std::optional<double> lambda_relative;
  std::optional<double> lower;
  std::optional<double> upper;
  std::optional<bool> matched;
  std::string start;
  std::string volume_mask;
  std::string projection_mask;

  void declare(Options& options);

  /// Chooses a method that suits the geometry, which messages call `source`. Refuses options that
  /// the method would ignore, and fills in its defaults.
  void complete(const Console& console, const tomo::Geometry& geometry, const std::string& source);

  [[nodiscard]] bool direct() const { return method == Method::fbp || method == Method::fdk; }
  [[nodiscard]] std::string name() const;
  [[nodiscard]] tomo::BackProjection back_projection() const;
  [[nodiscard]] tomo::FbpSettings fbp() const;
  [[nodiscard]] Bounds bounds() const;

 private:
  void choose(const Console& console, const tomo::Geometry& geometry, const std::string& source);
};

}  // namespace ff::jobs
