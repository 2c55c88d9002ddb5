// The projector for vectors that lie on the host, as they are too large for the device.
#pragma once

#include <deque>

#include "src/core/arrays/ferry.hpp"
#include "src/tomo/projector.hpp"

namespace ff::tomo {

/// The device takes one thin slab after another, and for each the band of rows in its shadow, in
/// chunks of views. A band travels while the next is computed. All slabs have one thickness and all
/// bands one height, so that their projectors can share their working memory.
class StagedProjector final : public SlabProjector {
 public:
  /// What projectors that take turns share.
  struct Stage {
    explicit Stage(Device device) : ferry(device) {}

    Array<float> slab;
    std::array<Array<float>, 2> bands;
    std::deque<Projector> projectors;
    Ferry ferry;
  };

  /// For a share's views, rows and slices, with the settings' `staging`.
  StagedProjector(const Geometry& geometry, const Share& share, ProjectorSettings settings,
                  std::shared_ptr<Stage> stage);

  /// Its memory on the device, where the projectors that share a stage have that many different
  /// numbers of views.
  static Index bytes(const Geometry& geometry, const Share& share, ProjectorSettings settings,
                     int view_counts);

  void add_adjoint(const View<const float>& projections, const View<float>& volume) override;

 private:
  struct Turn {
    Range views;
    Projector* projector;
  };

  struct Slab {
    Range slices;
    Range fresh;  ///< those of its slices that the slab before does not have
    Range band;
    std::vector<Turn> turns{};
  };

  static std::vector<Slab> slabs_of(const Geometry& geometry, const Share& share, Index thickness);

  void do_forward(const View<const float>& volume, const View<float>& projections) override;
  void do_adjoint(const View<const float>& projections, const View<float>& volume) override;
  void back_project(const View<const float>& projections, const View<float>& volume,
                    Ferry::Way way);

  [[nodiscard]] View<float> on_stage(const Slab& slab) const;
  [[nodiscard]] View<float> band_of(const Slab& slab, std::size_t turn) const;
  void move_slab(Ferry::Way way, const Slab& slab, const View<const float>& volume) const;
  void start_band(Ferry::Way way, const Slab& slab, std::size_t turn,
                  const View<const float>& projections) const;

  Share share_;
  std::shared_ptr<Stage> stage_;
  std::vector<Slab> slabs_;
};

}  // namespace ff::tomo
