#include "src/tomo/prepare/share_reader.hpp"

#include "comm/redistribute.hpp"
#include "kernels/core/boxes.hpp"
#include "kernels/tomo/prepare/rings.hpp"

namespace ff::tomo {

ShareReader::ShareReader(const Scan& scan, const Correction& correction,
                         std::optional<int> ring_window, std::vector<Share> shares)
    : scan_(scan),
      correction_(correction),
      ring_window_(ring_window),
      as_read_(shares),
      for_rings_(shares),
      final_(std::move(shares)) {
  if (!ring_window && !correction.paganin_strength) return;
  Range views;
  Range rows;
  Range new_rows;
  for (const Share& share : final_) {
    views = hull_of(views, share.views);
    rows = hull_of(rows, share.rows);
    new_rows = hull_of(new_rows, share.new_rows);
  }
  const auto ranks = static_cast<int>(final_.size());
  for (int rank = 0; rank < ranks; ++rank) {
    as_read_[rank] = {share_of(views, ranks, rank), rows, {}, new_rows};
    for_rings_[rank] = ring_window ? Share{views, share_of(rows, ranks, rank), {}} : as_read_[rank];
  }
  passes_on_ = ranks > 1 && (ring_window || boxes(as_read_) != boxes(final_));
}

Box ShareReader::box_of(const Share& share) const {
  return {share.views, share.rows, {0, correction_.window_on(scan_).width()}};
}

std::vector<Box> ShareReader::boxes(const std::vector<Share>& shares) const {
  std::vector<Box> all;
  all.reserve(shares.size());
  for (const Share& share : shares) all.push_back(box_of(share));
  return all;
}

Box ShareReader::box_in_file(int rank) const {
  return ProjectionReader::box_in_file(scan_, correction_, as_read_[rank].views,
                                       as_read_[rank].rows);
}

Index ShareReader::batch_of(const Share& share) const {
  return std::min(ProjectionReader::usual_batch(scan_, correction_, share.rows),
                  share.views.size());
}

Reads ShareReader::reads(int rank, bool fetched) const {
  const Share& own = as_read_[rank];
  Box box = box_in_file(rank);
  if (volume_of(box_of(own)) == 0) return {};
  Reads all = ProjectionReader::first_reads(scan_, correction_, own.rows, batch_of(own));
  for (const Range views : split_range(own.views, fetched ? own.views.size() : batch_of(own))) {
    box[0] = views;
    const Reads blocks = blocks_of(scan_.projections, box);
    all.insert(fetched ? all.begin() : all.end(), blocks.begin(), blocks.end());
  }
  return all;
}

Index ShareReader::locked_bytes(int rank) const {
  const Box box = box_in_file(rank);
  return batch_of(as_read_[rank]) * box[1].size() * box[2].size() * Index{sizeof(float)};
}

Index ShareReader::passing_bytes(int rank) const {
  Index most = 0;
  for (std::size_t other = 0; passes_on_ && other < final_.size(); ++other) {
    for (const auto& [from, to] : {std::pair(&as_read_, &for_rings_), {&for_rings_, &final_}}) {
      if (from->at(rank).views == to->at(rank).views && from->at(rank).rows == to->at(rank).rows)
        continue;
      most = std::max(most, volume_of(overlap_of(box_of(from->at(rank)), box_of(to->at(other)))));
    }
  }
  return 2 * most * Index{sizeof(float)};  // what it sends, and about as much that it receives
}

Index ShareReader::bytes(int rank) const {
  const Shape read = shape_of(box_of(as_read_[rank]));
  const Shape between = shape_of(box_of(for_rings_[rank]));
  const Range rows = as_read_[rank].rows;
  const Index batch = batch_of(as_read_[rank]);
  const Index working = std::max(ProjectionReader::bytes(scan_, correction_, rows, batch),
                                 ring_window_ ? ring_removal_bytes(between) : 0);
  if (!passes_on_) return working;
  return working + std::max(element_count(read), element_count(between)) * Index{sizeof(float)};
}

CorrectedShare ShareReader::read(const Communicator& ranks, Device device,
                                 const std::function<void(double)>& progress,
                                 const View<const float>& fetched) const {
  const Share& own = as_read_[ranks.rank()];
  CorrectedShare result{{shape_of(box_of(own)), device}, {}};
  Array<float>& frames = result.projections;
  if (frames.size() > 0) {
    const Index batch = batch_of(own);
    const ProjectionReader reader(scan_, correction_, own.rows, batch, device);
    for (const Range views : split_range({0, own.views.size()}, batch)) {
      result.faults.add(reader.read(views.shifted(own.views.begin), frames.part(views),
                                    own.new_rows, fetched.given() ? fetched.part(views) : fetched));
      progress(static_cast<double>(views.end) / static_cast<double>(own.views.size()));
    }
  }
  frames = redistribute(ranks, std::move(frames), boxes(as_read_), boxes(for_rings_));
  if (ring_window_) result.dead_columns = remove_rings(*ring_window_, frames);
  frames = redistribute(ranks, std::move(frames), boxes(for_rings_), boxes(final_));
  return result;
}

}  // namespace ff::tomo
