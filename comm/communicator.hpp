#pragma once

#include <mpi.h>

#include <memory>
#include <string>
#include <vector>

#include "comm/partition.hpp"
#include "kernels/core/array.hpp"

namespace ff {

class SumChannel;

/// A group of ranks. Every member makes each collective call, in the same order and with arrays of
/// the same size. Copies refer to the same group.
class Communicator {
 public:
  static Communicator world();
  static Communicator self();

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;

  /// For parallel HDF5 alone.
  [[nodiscard]] MPI_Comm mpi() const;

  /// The ranks that give the same colour, in their present order.
  [[nodiscard]] Communicator split(int colour) const;

  void barrier() const;
  [[nodiscard]] double sum(double value) const;
  [[nodiscard]] double least(double value) const;
  [[nodiscard]] std::vector<double> sum_each(std::vector<double> values) const;
  [[nodiscard]] double broadcast(double value_on_rank_0) const;
  [[nodiscard]] std::vector<std::string> gather_all(const std::string& text) const;

  /// Sends lines [line, value] of host memory to one rank, while it receives some from another.
  void exchange(const View<const float>& sent, int to, const View<float>& received, int from) const;

  /// Starts to sum an array in place over the ranks: through NCCL on a GPU, once the kernels queued
  /// so far have finished, and through MPI on the host. Later work runs meanwhile, but must leave
  /// the array alone until finish_sums.
  template <class T>
  void start_sum(const View<T>& values) const {
    start_float_sum(as_floats(values));
  }

  void finish_sums() const;

  template <class T>
  void sum(const View<T>& values) const {
    start_sum(values);
    finish_sums();
  }

 private:
  struct Group;

  Communicator(MPI_Comm handle, bool owned);
  void start_float_sum(const View<float>& values) const;

  std::shared_ptr<Group> group_;
};

/// All ranks as a grid. A sum runs over this rank's row or over its column.
struct RankGrid {
  RankGrid(const Communicator& ranks, GridShape shape)
      : all(ranks),
        row(ranks.split(shape.row_of(ranks.rank()))),
        column(ranks.split(shape.column_of(ranks.rank()))) {}

  Communicator all;
  Communicator row;
  Communicator column;
};

}  // namespace ff
