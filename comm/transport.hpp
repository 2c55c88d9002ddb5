// The interfaces behind a Communicator, which MPI and NCCL implement.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/array.hpp"

namespace ff {

/// In-place collectives on an array that is cut into equal blocks, one for each rank in order.
enum class Collective : std::uint8_t {
  allreduce,       ///< every rank gets the sum
  reduce_scatter,  ///< each gets the sum of its own block, and the rest is undefined
  allgather        ///< each gives its own block, and gets all
};

/// An array that goes to, or comes from, one rank.
struct Message {
  int peer;
  View<float> values;
};

/// Runs the collectives on the arrays of one device. `start` may return before they are done.
class Channel {
 public:
  virtual ~Channel() = default;
  virtual void start(Collective collective, const View<float>& values) = 0;
  virtual void start(const std::vector<Message>& sent, const std::vector<Message>& received) = 0;
  virtual void finish() = 0;
};

enum class Reduction : std::uint8_t { sum, min };

class Transport {
 public:
  virtual ~Transport() = default;

  virtual void reduce(Reduction reduction, std::span<double> values) = 0;
  virtual std::vector<std::string> allgather_text(const std::string& text) = 0;

  /// As Communicator::exchange.
  virtual void exchange(const View<const float>& sent, int to, const View<float>& received,
                        int from) = 0;

  virtual std::unique_ptr<Transport> split(int colour) = 0;
  virtual std::unique_ptr<Channel> open(Device device) = 0;

  /// As Communicator::clock.
  [[nodiscard]] virtual double clock() const = 0;

  int rank = 0;
  int size = 1;
};

}  // namespace ff
