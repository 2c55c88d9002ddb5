// The projector of the iterative methods, whose vectors are spread over all ranks.
#pragma once

#include "kernels/tomo/row_copy.hpp"
#include "src/tomo/bands.hpp"
#include "src/tomo/staged_projector.hpp"

namespace ff::tomo {

/// Maps a rank's piece of the volume to its views of its own rows; see Share.
///
/// Forward, the ranks of a slab gather their pieces. Each then projects the slab onto its band,
/// chunk by chunk, and sends the rows that others own to them while it computes the next chunk.
/// The owners add them up. The adjoint takes the same ways backwards.
class SpreadProjector final : public LinearOperator<float> {
 public:
  /// It takes `views`, which are some or all of this rank's, and shares its working memory with a
  /// `sibling`, as Projector does. The ranks of a column of the grid give the same views.
  SpreadProjector(const Geometry& geometry, const Shares& shares, Range views, const RankGrid& grid,
                  ProjectorSettings settings, const SpreadProjector* sibling = nullptr);

  /// The most memory that it holds on that rank, where the vectors lie.
  static Index bytes(const Geometry& geometry, const Shares& shares, GridShape grid, int rank,
                     ProjectorSettings settings);

 private:
  /// Rows that pass between this rank and the peer with another slab.
  struct Parcel {
    int peer;
    Range views;
    Range rows;
    Index start;  ///< in its buffer, in lines
  };

  struct Round {
    Chunk chunk;
    SlabProjector* projector;     ///< null for an empty chunk
    std::vector<Parcel> lent{};   ///< of this rank's band, which others own
    std::vector<Parcel> owned{};  ///< of other ranks' bands, which this one owns
  };

  /// Each holds lines of the detector or of the volume.
  struct Buffers {
    Array<float> slab;  ///< padded to equal pieces
    Array<float> band;
    Array<float> lent;
    Array<float> owned;
    const Projector* first = nullptr;
    std::shared_ptr<StagedProjector::Stage> stage;
  };

  void plan_rounds(const Geometry& geometry, const Shares& shares, ProjectorSettings settings);
  SlabProjector* add_projector(const Geometry& geometry, Chunk chunk, ProjectorSettings settings);

  void do_forward(const View<const float>& volume, const View<float>& projections) override;
  void do_adjoint(const View<const float>& projections, const View<float>& volume) override;
  void project_bands(const View<const float>& slab, const RowsOf<float>& own) const;
  void back_project_bands(const RowsOf<const float>& own, const View<float>& slab) const;

  [[nodiscard]] RowsOf<float> rows_in(const View<float>& buffer, const Parcel& parcel) const;
  [[nodiscard]] RowsOf<float> band_of(const Round& round) const;
  [[nodiscard]] std::vector<Message> messages(const View<float>& buffer,
                                              const std::vector<Parcel>& parcels) const;
  [[nodiscard]] View<float> padded_slab() const;

  RankGrid grid_;
  Share share_;  ///< with the views that it takes
  Index columns_;
  std::shared_ptr<Buffers> buffers_;
  std::vector<std::unique_ptr<SlabProjector>> projectors_;
  std::vector<Round> rounds_;  ///< none unless the share is banded
};

}  // namespace ff::tomo
