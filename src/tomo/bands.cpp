#include "src/tomo/bands.hpp"

#include "src/tomo/geometry/about_z.hpp"
#include "src/tomo/geometry/ray_geometry.hpp"

namespace ff::tomo {

Range Chunk::rows_in(Range rows) const {
  const Index begin = std::max(band.begin, rows.begin);
  return {begin, std::max(begin, std::min(band.end, rows.end))};
}

// The slice projector cannot add to a slab, so it takes all views at once.
Index views_per_chunk(const Geometry& geometry, Index views) {
  constexpr Index multiple = 16;
  if (is_about_z(geometry)) return std::max<Index>(views, 1);
  return std::clamp<Index>(ceil_div(views, 4 * multiple), 1, 128 / multiple) * multiple;
}

Bands::Bands(const Geometry& geometry, const std::vector<Range>& slabs, Range views,
             Index chunk_views) {
  const std::optional<RowMap> map =
      is_about_z(geometry) ? std::optional(RowMap(geometry)) : std::nullopt;
  for (const Range slices : slabs) {
    std::vector<Chunk>& own = chunks_.emplace_back();
    if (slices.empty()) continue;
    Range hull;
    Index height = 0;
    for (const Range some : split_range(views, chunk_views)) {
      const Range band = map ? map->rows_touching(slices) : rows_in_shadow(geometry, slices, some);
      if (band.empty()) continue;
      own.push_back({some, band});
      hull = hull_of(hull, band);
      height = std::max(height, band.size());
    }
    for (Chunk& chunk : own)
      chunk.band = Range{0, height}.shifted(std::min(chunk.band.begin, hull.end - height));
  }
}

Index Bands::rounds() const {
  return std::ssize(std::ranges::max(chunks_, {}, &std::vector<Chunk>::size));
}

}  // namespace ff::tomo
