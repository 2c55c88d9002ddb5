#include "src/tomo/spread_projector.hpp"

namespace ff::tomo {
namespace {

Share with_views(Share share, Range views) {
  share.views = views;
  return share;
}

Space domain_of(const Geometry& geometry, const Share& share, const RankGrid& grid, Device device) {
  return part_of_space(piece_box(geometry, share), volume_box(geometry, {{}, {}, share.all_slices}),
                       device, piece_holders(share, grid));
}

Space range_of(const Geometry& geometry, const Share& share, const RankGrid& grid, Device device) {
  return part_of_space(
      projection_box(geometry, share),
      projection_box(geometry, {{0, std::ssize(geometry.views)}, share.all_rows, {}}), device,
      grid.all);
}

RowsOf<const float> as_source(const RowsOf<float>& rows) {
  return {rows.values, rows.views, rows.rows};
}

}  // namespace

SpreadProjector::SpreadProjector(const Geometry& geometry, const Shares& shares, Range views,
                                 const RankGrid& grid, ProjectorSettings settings,
                                 const SpreadProjector* sibling)
    : LinearOperator(domain_of(geometry, shares.at(grid.all.rank()), grid, settings.vectors()),
                     range_of(geometry, with_views(shares.at(grid.all.rank()), views), grid,
                              settings.vectors())),
      grid_(grid),
      share_(with_views(shares.at(grid.all.rank()), views)),
      columns_(geometry.columns),
      buffers_(sibling != nullptr ? sibling->buffers_ : std::make_shared<Buffers>()) {
  if (share_.in_pieces) {
    make_room(
        buffers_->slab,
        padded_slices(share_.slices, grid.row.size()) * geometry.volume[1] * geometry.volume[2],
        settings.vectors());
  }
  if (share_.banded) {
    plan_rounds(geometry, shares, settings);
  } else {
    add_projector(geometry, {views, share_.rows}, settings);
  }
}

SlabProjector* SpreadProjector::add_projector(const Geometry& geometry, Chunk chunk,
                                              ProjectorSettings settings) {
  const Share share{chunk.views, chunk.band, share_.slices};
  if (settings.staging) {
    if (!buffers_->stage)
      buffers_->stage = std::make_shared<StagedProjector::Stage>(settings.device);
    return projectors_
        .emplace_back(std::make_unique<StagedProjector>(geometry, share, settings, buffers_->stage))
        .get();
  }
  auto added = std::make_unique<Projector>(geometry, share, RankGrid(), settings, buffers_->first);
  if (buffers_->first == nullptr) buffers_->first = added.get();
  return projectors_.emplace_back(std::move(added)).get();
}

void SpreadProjector::plan_rounds(const Geometry& geometry, const Shares& shares,
                                  ProjectorSettings settings) {
  const Shares slabs = column_of(shares, {grid_.column.size(), grid_.row.size()}, grid_.row.rank());
  const int own = grid_.column.rank();
  const Bands bands(geometry, slices_of(slabs), share_.views,
                    views_per_chunk(geometry, slabs[own].views.size()));
  for (Index number = 0; number < bands.rounds(); ++number) {
    const Chunk chunk = bands.in_round(own, number);
    Round& round = rounds_.emplace_back(
        Round{chunk, chunk.views.empty() ? nullptr : add_projector(geometry, chunk, settings)});
    Index lent = 0;
    Index owned = 0;
    for (int peer = 0; peer < std::ssize(slabs); ++peer) {
      const auto list = [&](const Chunk& of, Range rows, Index& lines, std::vector<Parcel>& all) {
        if (peer == own || of.lines_in(rows) == 0) return;
        all.push_back({peer, of.views, of.rows_in(rows), lines});
        lines += of.lines_in(rows);
      };
      list(chunk, slabs[peer].rows, lent, round.lent);
      list(bands.in_round(peer, number), share_.rows, owned, round.owned);
    }
    make_room(buffers_->band, chunk.lines_in(chunk.band) * columns_, settings.vectors());
    make_room(buffers_->lent, lent * columns_, settings.vectors());
    make_room(buffers_->owned, owned * columns_, settings.vectors());
  }
}

Index SpreadProjector::bytes(const Geometry& geometry, const Shares& shares, GridShape grid,
                             int rank, ProjectorSettings settings) {
  const Share& share = shares.at(rank);
  Index values = share.in_pieces ? padded_slices(share.slices, grid.columns) * geometry.volume[1] *
                                       geometry.volume[2]
                                 : 0;
  Chunk widest{share.views, share.rows};
  Index textures = 1;
  if (share.banded) {
    const Index length = views_per_chunk(geometry, share.views.size());
    widest = {Range{0, std::min(length, share.views.size())}.shifted(share.views.begin),
              share.shadow};
    // A band may lie wholly in the rows of others. This rank's own may be in any other band.
    Index lines = 2 * widest.lines_in(share.shadow);
    for (const Share& other : column_of(shares, grid, grid.column_of(rank))) {
      if (other.slices != share.slices)
        lines += Chunk{widest.views, other.shadow}.lines_in(share.rows);
    }
    // A shorter last chunk may take a texture of its own.
    if (settings.vectors() == Device::cuda && share.views.size() % length != 0) ++textures;
    values += (lines + (textures - 1) * widest.lines_in(share.shadow)) * geometry.columns;
  }
  if (settings.staging) return values * Index{sizeof(float)};
  return values * Index{sizeof(float)} +
         Projector::bytes_in_chunks(geometry, {share.views, widest.band, share.slices},
                                    widest.views.size(), settings);
}

RowsOf<float> SpreadProjector::rows_in(const View<float>& buffer, const Parcel& parcel) const {
  return {buffer.part({parcel.start * columns_, buffer.size()})
              .reshaped({parcel.views.size(), parcel.rows.size(), columns_}),
          parcel.views, parcel.rows};
}

RowsOf<float> SpreadProjector::band_of(const Round& round) const {
  return rows_in(buffers_->band, {0, round.chunk.views, round.chunk.band, 0});
}

std::vector<Message> SpreadProjector::messages(const View<float>& buffer,
                                               const std::vector<Parcel>& parcels) const {
  std::vector<Message> all;
  all.reserve(parcels.size());
  for (const Parcel& parcel : parcels) all.push_back({parcel.peer, rows_in(buffer, parcel).values});
  return all;
}

View<float> SpreadProjector::padded_slab() const {
  return buffers_->slab.reshaped(
      {padded_slices(share_.slices, grid_.row.size()), domain().shape[1], domain().shape[2]});
}

void SpreadProjector::do_forward(const View<const float>& volume, const View<float>& projections) {
  View<const float> slab = volume;
  if (share_.in_pieces) {
    copy(volume, padded_slab().part(share_.piece.shifted(-share_.slices.begin)));
    grid_.row.allgather(padded_slab());
    slab = padded_slab().part({0, share_.slices.size()});
  }
  if (!share_.banded) return projectors_.front()->forward(slab, projections);
  project_bands(slab, {projections, share_.views, share_.rows});
}

void SpreadProjector::do_adjoint(const View<const float>& projections, const View<float>& volume) {
  const View<float> slab =
      share_.in_pieces ? padded_slab().part({0, share_.slices.size()}) : volume;
  if (share_.banded) {
    back_project_bands({projections, share_.views, share_.rows}, slab);
  } else {
    projectors_.front()->adjoint(projections, slab);
  }
  if (!share_.in_pieces) return grid_.row.allreduce(volume);
  grid_.row.reduce_scatter(padded_slab());
  copy(padded_slab().part(share_.piece.shifted(-share_.slices.begin)), volume);
}

void SpreadProjector::project_bands(const View<const float>& slab, const RowsOf<float>& own) const {
  const auto add_arrivals = [&](const Round& round) {
    grid_.column.finish();
    for (const Parcel& parcel : round.owned)
      copy_common_rows(as_source(rows_in(buffers_->owned, parcel)), own, true);
  };
  fill(own.values, 0);
  const Round* under_way = nullptr;
  for (const Round& round : rounds_) {
    const RowsOf<float> band = band_of(round);
    if (round.projector != nullptr) round.projector->forward(slab, band.values);
    copy_common_rows(as_source(band), own, true);
    if (under_way != nullptr) add_arrivals(*under_way);
    for (const Parcel& parcel : round.lent)
      copy_common_rows(as_source(band), rows_in(buffers_->lent, parcel), false);
    grid_.column.start_messages(domain().device, messages(buffers_->lent, round.lent),
                                messages(buffers_->owned, round.owned));
    under_way = &round;
  }
  if (under_way != nullptr) add_arrivals(*under_way);
}

void SpreadProjector::back_project_bands(const RowsOf<const float>& own,
                                         const View<float>& slab) const {
  const auto send = [&](const Round& round) {
    for (const Parcel& parcel : round.owned)
      copy_common_rows(own, rows_in(buffers_->owned, parcel), false);
    grid_.column.start_messages(domain().device, messages(buffers_->owned, round.owned),
                                messages(buffers_->lent, round.lent));
  };
  if (!rounds_.empty()) send(rounds_.front());
  if (projectors_.empty()) fill(slab, 0);
  for (const Round& round : rounds_) {
    const RowsOf<float> band = band_of(round);
    copy_common_rows(own, band, false);
    grid_.column.finish();
    for (const Parcel& parcel : round.lent)
      copy_common_rows(as_source(rows_in(buffers_->lent, parcel)), band, false);
    if (&round != &rounds_.back()) send((&round)[1]);
    if (round.projector == nullptr) continue;
    &round == rounds_.data() ? round.projector->adjoint(band.values, slab)
                             : round.projector->add_adjoint(band.values, slab);
  }
}

}  // namespace ff::tomo
