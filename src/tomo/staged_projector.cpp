#include "src/tomo/staged_projector.hpp"

#include "kernels/core/boxes.hpp"
#include "src/tomo/geometry/ray_geometry.hpp"

namespace ff::tomo {
namespace {

/// Chunks are about equal. The slice projector cannot add to a slab, so it takes all views at once.
Index staged_views(const Geometry& geometry, Range views, Staging staging) {
  if (views.empty()) return 1;
  return ceil_div(views.size(), is_about_z(geometry) ? 1 : ceil_div(views.size(), staging.views));
}

/// A Ferry only reads what it takes to the device.
View<float> as_load(const View<const float>& values) {
  return {const_cast<float*>(values.data()), values.shape(), values.device()};
}

}  // namespace

std::vector<StagedProjector::Slab> StagedProjector::slabs_of(const Geometry& geometry,
                                                             const Share& share, Index thickness) {
  thickness = std::clamp<Index>(share.slices.size(), 1, thickness);
  std::vector<Slab> slabs;
  Index height = 0;
  for (const Range fresh : split_range(share.slices, thickness)) {
    const Range shadow = rows_touching(geometry, fresh);
    slabs.push_back({{fresh.end - thickness, fresh.end}, fresh, shadow});
    height = std::max(height, std::min(shadow.size(), share.rows.size()));
  }
  for (Slab& slab : slabs) {
    slab.band = Range{0, height}.shifted(
        std::clamp(slab.band.begin, share.rows.begin, share.rows.end - height));
  }
  return slabs;
}

StagedProjector::StagedProjector(const Geometry& geometry, const Share& share,
                                 ProjectorSettings settings, std::shared_ptr<Stage> stage)
    : SlabProjector({shape_of(volume_box(geometry, share)), Device::cpu, Communicator::self()},
                    {shape_of(projection_box(geometry, share)), Device::cpu, Communicator::self()}),
      share_(share),
      stage_(std::move(stage)),
      slabs_(slabs_of(geometry, share, settings.staging.value().slices)) {
  const Index views = staged_views(geometry, share.views, settings.staging.value());
  std::deque<Projector>& projectors = stage_->projectors;
  for (Slab& slab : slabs_) {
    make_room(stage_->slab, slab.slices.size() * geometry.volume[1] * geometry.volume[2],
              settings.device);
    for (Array<float>& band : stage_->bands)
      make_room(band, views * slab.band.size() * geometry.columns, settings.device);
    for (const Range some : split_range(share.views, views)) {
      if (slab.band.empty() ||
          (!is_about_z(geometry) && rows_in_shadow(geometry, slab.fresh, some).empty()))
        continue;
      projectors.emplace_back(geometry, Share{some, slab.band, slab.slices}, RankGrid(), settings,
                              projectors.empty() ? nullptr : &projectors.front());
      slab.turns.push_back({some, &projectors.back()});
    }
  }
}

// Each number of views in a chunk may take a texture of its own, and a last chunk is shorter.
Index StagedProjector::bytes(const Geometry& geometry, const Share& share,
                             ProjectorSettings settings, int view_counts) {
  const std::vector<Slab> slabs = slabs_of(geometry, share, settings.staging.value().slices);
  if (slabs.empty() || share.views.empty()) return 0;
  const Index views = staged_views(geometry, share.views, settings.staging.value());
  const Share chunk{Range{0, views}.shifted(share.views.begin), slabs[0].band, slabs[0].slices};
  constexpr Index table_bytes_per_view = sizeof(RayView) + sizeof(DetectorMap);
  const Index bands = 2 + (is_about_z(geometry) ? 0 : view_counts);
  const Index values =
      volume_of(volume_box(geometry, chunk)) + bands * volume_of(projection_box(geometry, chunk));
  return values * Index{sizeof(float)} +
         Projector::bytes_in_chunks(geometry, {share.views, chunk.rows, chunk.slices}, views,
                                    settings) +
         std::ssize(slabs) * share.views.size() * table_bytes_per_view;
}

View<float> StagedProjector::on_stage(const Slab& slab) const {
  return stage_->slab.reshaped({slab.slices.size(), domain().shape[1], domain().shape[2]});
}

View<float> StagedProjector::band_of(const Slab& slab, std::size_t turn) const {
  return stage_->bands.at(turn % 2).reshaped(
      {slab.turns[turn].views.size(), slab.band.size(), range().shape[2]});
}

void StagedProjector::move_slab(Ferry::Way way, const Slab& slab,
                                const View<const float>& volume) const {
  stage_->ferry.start(way, {{as_load(volume.part(slab.fresh.shifted(-share_.slices.begin))),
                             on_stage(slab).part(slab.fresh.shifted(-slab.slices.begin))}});
  stage_->ferry.finish();
}

void StagedProjector::start_band(Ferry::Way way, const Slab& slab, std::size_t turn,
                                 const View<const float>& projections) const {
  const Range views = slab.turns[turn].views;
  const Range rows = slab.band.shifted(-share_.rows.begin);
  const View<float> lines =
      as_load(projections).reshaped({share_.views.size() * share_.rows.size(), range().shape[2]});
  std::vector<Ferry::Load> loads;
  loads.reserve(views.size());
  for (Index view = 0; view < views.size(); ++view) {
    loads.push_back(
        {lines.part(rows.shifted((views.begin + view - share_.views.begin) * share_.rows.size())),
         band_of(slab, turn).part({view, view + 1})});
  }
  stage_->ferry.start(way, loads);
}

void StagedProjector::do_forward(const View<const float>& volume, const View<float>& projections) {
  const auto waits = stage_->ferry.guard();
  // The host clears views while the device projects onto them.
  Index cleared = 0;
  const auto clear_up_to = [&](Index view) {
    const Index end = std::max(view - share_.views.begin, cleared);
    fill(projections.part({std::exchange(cleared, end), end}), 0);
  };
  for (const Slab& slab : slabs_) {
    fill(on_stage(slab).part({0, slab.slices.size() - slab.fresh.size()}), 0);
    move_slab(Ferry::Way::to_device, slab, volume);
    for (std::size_t turn = 0; turn < slab.turns.size(); ++turn) {
      slab.turns[turn].projector->forward(on_stage(slab), band_of(slab, turn));
      clear_up_to(slab.turns[turn].views.end);
      start_band(Ferry::Way::adding_to_host, slab, turn, projections);
    }
  }
  clear_up_to(share_.views.end);
  stage_->ferry.finish();
}

void StagedProjector::back_project(const View<const float>& projections, const View<float>& volume,
                                   Ferry::Way way) {
  const auto waits = stage_->ferry.guard();
  for (const Slab& slab : slabs_) {
    slab.turns.empty() ? fill(on_stage(slab), 0)
                       : start_band(Ferry::Way::to_device, slab, 0, projections);
    for (std::size_t turn = 0; turn < slab.turns.size(); ++turn) {
      turn + 1 < slab.turns.size() ? start_band(Ferry::Way::to_device, slab, turn + 1, projections)
                                   : stage_->ferry.finish();
      Projector& projector = *slab.turns[turn].projector;
      turn == 0 ? projector.adjoint(band_of(slab, turn), on_stage(slab))
                : projector.add_adjoint(band_of(slab, turn), on_stage(slab));
    }
    move_slab(way, slab, volume);
  }
}

void StagedProjector::do_adjoint(const View<const float>& projections, const View<float>& volume) {
  back_project(projections, volume, Ferry::Way::to_host);
}

void StagedProjector::add_adjoint(const View<const float>& projections, const View<float>& volume) {
  back_project(projections, volume, Ferry::Way::adding_to_host);
}

}  // namespace ff::tomo
