// Reads each rank's share of a scan with all corrections. Paganin's filter needs every row of a
// view, and ring removal every view of a row, so for those the ranks redistribute the data between
// steps.
#pragma once

#include "comm/communicator.hpp"
#include "src/tomo/decomposition.hpp"
#include "src/tomo/prepare/projection_reader.hpp"

namespace ff::tomo {

struct CorrectedShare {
  Array<float> projections;
  PixelFaults faults{};    ///< the ranks' faults add up to the scan's
  Index dead_columns = 0;  ///< dead detector pixels that ring removal filled in; these add up too
};

class ShareReader {
 public:
  /// `shares` has one for each rank. The scan must outlive this.
  ShareReader(const Scan& scan, const Correction& correction, std::optional<int> ring_window,
              std::vector<Share> shares);

  /// The most memory that a rank needs beside its share.
  [[nodiscard]] Index bytes(int rank) const;

  /// What a rank reads of the scan's projections.
  [[nodiscard]] Box box_in_file(int rank) const;

  /// All reads that `read` makes, in order. If box_in_file is `fetched` ahead, its reads come
  /// first.
  [[nodiscard]] Reads reads(int rank, bool fetched) const;

  /// The host memory that `read` takes: page-locked for copies to a GPU, and temporary for
  /// redistributing.
  [[nodiscard]] Index locked_bytes(int rank) const;
  [[nodiscard]] Index passing_bytes(int rank) const;

  /// Reads and corrects this rank's share, and calls `progress` with the fraction that is read.
  /// `fetched`, if given, holds the values of box_in_file. Collective.
  [[nodiscard]] CorrectedShare read(const Communicator& ranks, Device device,
                                    const std::function<void(double)>& progress,
                                    const View<const float>& fetched = {}) const;

 private:
  [[nodiscard]] Index batch_of(const Share& share) const;
  [[nodiscard]] Box box_of(const Share& share) const;
  [[nodiscard]] std::vector<Box> boxes(const std::vector<Share>& shares) const;

  const Scan& scan_;
  Correction correction_;
  std::optional<int> ring_window_;
  std::vector<Share> as_read_;
  std::vector<Share> for_rings_;
  std::vector<Share> final_;
  bool passes_on_ = false;
};

}  // namespace ff::tomo
