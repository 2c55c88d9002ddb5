// Where slabs cast their shadows. A slab's *band* is the rows of the detector that it reaches in a
// *chunk* of views. The slabs' projections onto their bands add up to the whole.
#pragma once

#include "src/tomo/decomposition.hpp"

namespace ff::tomo {

struct Chunk {
  Range views{};
  Range band{};

  /// Its pixels in these rows, over the columns.
  [[nodiscard]] Range rows_in(Range rows) const;
  [[nodiscard]] Index lines_in(Range rows) const { return views.size() * rows_in(rows).size(); }
};

/// How many views a chunk has, in a share of that many. Each chunk stages the slab anew, and only
/// the chunks after the first hide their exchanges.
Index views_per_chunk(const Geometry& geometry, Index views);

/// The chunks of some views for each of several slabs. A slab has only those that it reaches, so
/// along a helix slabs work on different views in the same *round*. All its bands have one height,
/// so that they can share their working memory.
class Bands {
 public:
  Bands(const Geometry& geometry, const std::vector<Range>& slabs, Range views, Index chunk_views);

  [[nodiscard]] Index rounds() const;
  [[nodiscard]] const std::vector<Chunk>& of(std::size_t slab) const { return chunks_.at(slab); }

  /// Empty once the slab has had all its chunks.
  [[nodiscard]] Chunk in_round(std::size_t slab, Index round) const {
    return round < std::ssize(of(slab)) ? of(slab)[round] : Chunk{};
  }

 private:
  std::vector<std::vector<Chunk>> chunks_;
};

}  // namespace ff::tomo
