#include "src/tomo/align/binned_views.hpp"

#include <bit>

#include "kernels/core/boxes.hpp"
#include "kernels/tomo/prepare/frame_corrections.hpp"
#include "src/tomo/prepare/projection_feed.hpp"

namespace ff::tomo {
namespace {

/// The passes in which ranks read their views: all at once, unless the views are binned as they
/// come.
std::vector<Shares> reading_passes(const ScanInput& input, const Geometry& geometry, Index bin,
                                   int ranks) {
  const int count = input.needs_all_views() ? 1 : static_cast<int>(std::min<Index>(bin * bin, 64));
  std::vector<Shares> passes(count);
  for (int pass = 0; pass < count; ++pass) {
    for (int rank = 0; rank < ranks; ++rank)
      passes[pass].push_back(
          {share_of(views_of(geometry, ranks, rank), count, pass), {0, geometry.rows}, {}});
  }
  return passes;
}

}  // namespace

Index bin_leaving(const Geometry& geometry, Index columns) {
  return static_cast<Index>(
      std::bit_floor(static_cast<std::size_t>(std::max<Index>(geometry.columns / columns, 1))));
}

void check_bin(std::string_view option, Index bin, const Geometry& geometry) {
  const Index coarsest = bin_leaving(geometry, 8);
  if (!std::has_single_bit(static_cast<std::size_t>(bin)) || bin > coarsest)
    throw InputError(
        fmt::format("{} is {}, but takes a power of two up to {}.", option, bin, coarsest));
}

Window binned_by(const Geometry& geometry, Index bin) {
  Index row_bin = bin;
  while (row_bin > 1 && geometry.rows / row_bin < 8) row_bin /= 2;
  return {{0, geometry.rows}, {0, geometry.columns}, row_bin, bin};
}

Range views_of(const Geometry& geometry, int ranks, int rank) {
  return share_of({0, std::ssize(geometry.views)}, ranks, rank);
}

Array<float> load_views(const Run& run, const ScanInput& input, const Geometry& geometry,
                        Index bin) {
  const Window window = binned_by(geometry, bin);
  const Range own = views_of(geometry, run.ranks.size(), run.ranks.rank());
  Array<float> views({own.size(), window.height(), window.width()}, run.device());
  const std::vector<Shares> passes = reading_passes(input, geometry, bin, run.ranks.size());
  ProjectionFeed feed(run, input, geometry, passes, run.device());
  for (const Shares& pass : passes) {
    bin_frames(feed.next(), 0, window.bin_rows, window.bin_columns,
               views.part(pass[run.ranks.rank()].views.shifted(-own.begin)));
  }
  const double squares = run.ranks.allreduce(dot(views, views));
  if (squares > 0) {
    const double count = run.ranks.allreduce(static_cast<double>(views.size()));
    axpby(static_cast<float>(std::sqrt(count / squares)), views, 0, views);
  }
  return views;
}

// A pass is held twice while the next is read ahead.
Index loading_bytes(const ScanInput& input, const Geometry& geometry, Index bin, int ranks,
                    int rank) {
  const Shares pass = reading_passes(input, geometry, bin, ranks)[0];
  return input.reader(geometry, pass).bytes(rank) +
         2 * volume_of(projection_box(geometry, pass[rank])) * Index{sizeof(float)};
}

Array<float> coarser_views(const View<const float>& views, const Window& from, const Window& to) {
  if (to.bin_columns == from.bin_columns) return {};
  Array<float> binned({views.extent(0), to.height(), to.width()}, views.device());
  bin_frames(views, 0, to.bin_rows / from.bin_rows, to.bin_columns / from.bin_columns, binned);
  return binned;
}

}  // namespace ff::tomo
