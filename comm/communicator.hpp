#pragma once

#include "comm/partition.hpp"
#include "comm/transport.hpp"

namespace ff {

/// What a rank has put into collectives.
struct Traffic {
  Index bytes = 0;  ///< the array data that it sends, with collectives as ring algorithms
  Index calls = 0;
};

/// A group of ranks. Every member makes each collective call, in the same order and with arrays of
/// the same size. Copies refer to the same group.
class Communicator {
 public:
  explicit Communicator(std::unique_ptr<Transport> transport);

  /// This rank alone. It works without MPI, and on any thread.
  static Communicator self();

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;

  [[nodiscard]] const Transport& transport() const;

  /// A clock in seconds, for timing this rank's work.
  [[nodiscard]] double clock() const;

  /// This rank's traffic so far, in this group and in those split from it.
  [[nodiscard]] Traffic traffic() const;

  /// The subgroup of the ranks that give the same colour, in their present order.
  [[nodiscard]] Communicator split(int colour) const;

  /// This rank's group of that many consecutive ranks. A group of all shares their connections.
  [[nodiscard]] Communicator part_of(int ranks) const {
    return ranks >= size() ? *this : split(rank() / ranks);
  }

  void barrier() const;
  /// Every allreduce is a sum. This and the next two reduce one number over the ranks.
  [[nodiscard]] double allreduce(double value) const;
  [[nodiscard]] double min(double value) const;
  [[nodiscard]] double max(double value) const { return -min(-value); }
  [[nodiscard]] std::vector<double> allreduce_each(std::vector<double> values) const;
  void allreduce_in_place(std::span<double> values) const { reduce(Reduction::sum, values); }
  /// Sums exactly, modulo 2^64.
  [[nodiscard]] std::vector<std::uint64_t> allreduce_wrapping(
      std::vector<std::uint64_t> values) const;
  [[nodiscard]] double broadcast(double value_on_rank_0) const;
  [[nodiscard]] std::vector<std::string> allgather_text(const std::string& text) const;

  /// Sends a 2-D host array to rank `to` while receiving one from rank `from`, as MPI_Sendrecv
  /// does. The rows of both must have the same length.
  void exchange(const View<const float>& sent, int to, const View<float>& received, int from) const;

  /// Starts to sum an array in place over the ranks: through NCCL on a GPU, once the kernels queued
  /// so far have finished, and through MPI on the host. Later work runs meanwhile, but must leave
  /// the array alone until finish.
  template <class T>
  void start_allreduce(const View<T>& values) const {
    start(Collective::allreduce, as_floats(values));
  }

  /// Starts to send and receive arrays on that device, likewise. All members call it, each with any
  /// messages or none. Those between two ranks pair up in their order, and have equal sizes.
  void start_messages(Device device, const std::vector<Message>& sent,
                      const std::vector<Message>& received) const;

  /// Waits for all that has been started.
  void finish() const;

  template <class T>
  void allreduce(const View<T>& values) const {
    start_allreduce(values);
    finish();
  }

  /// The two halves of an allreduce, in place (see Collective). Both wait for their result.
  void reduce_scatter(const View<float>& values) const;
  void allgather(const View<float>& values) const;

 private:
  struct Group;

  void reduce(Reduction reduction, std::span<double> values) const;
  void start(Collective collective, const View<float>& values) const;
  [[nodiscard]] Channel& channel(Device device) const;

  std::shared_ptr<Group> group_;
};

/// All ranks as a 2-D grid, with communicators for this rank's row and column.
struct RankGrid {
  /// A row or a column that is all the ranks shares their connections.
  RankGrid(const Communicator& ranks, GridShape shape)
      : all(ranks),
        row(ranks.part_of(shape.columns)),
        column(shape.columns == 1 ? ranks : ranks.split(shape.column_of(ranks.rank()))) {}

  /// This rank alone.
  RankGrid() : RankGrid(Communicator::self(), {}) {}

  RankGrid(Communicator all_ranks, Communicator own_row, Communicator own_column)
      : all(std::move(all_ranks)), row(std::move(own_row)), column(std::move(own_column)) {}

  [[nodiscard]] GridShape shape() const { return {column.size(), row.size()}; }

  Communicator all;
  Communicator row;
  Communicator column;
};

}  // namespace ff
