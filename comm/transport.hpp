// What carries a group's collectives.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/array.hpp"

namespace ff {

/// In place. An array's pieces are its equal parts, one for each rank in order.
enum class Collective : std::uint8_t {
  allreduce,       ///< every rank gets the sum
  reduce_scatter,  ///< each gets the sum of its own piece, and the rest is undefined
  allgather        ///< each gives its own piece, and gets all
};

/// Carries the arrays of one device.
class Channel {
 public:
  virtual ~Channel() = default;
  virtual void start(Collective collective, const View<float>& values) = 0;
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

  /// Runs while this rank does.
  [[nodiscard]] virtual double clock() const = 0;

  int rank = 0;
  int size = 1;
};

}  // namespace ff
