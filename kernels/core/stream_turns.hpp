// Lets work on several streams use the same buffers, one after the other.
#pragma once

#include <memory>

#include "kernels/core/backend.hpp"

namespace ff {

/// For the GPU and the present stream of this thread's executor. Work that is being captured into a
/// graph takes no turn: whoever launches the graph orders it.
class StreamTurns {
 public:
  virtual ~StreamTurns() = default;

  /// Makes the stream wait for the last turn, and marks the end of this one.
  virtual void begin() {}
  virtual void end() noexcept {}

  /// Waits for all turns. While the result lives, this thread may free memory without spoiling a
  /// capture that is under way.
  [[nodiscard]] virtual std::shared_ptr<void> finish() noexcept { return nullptr; }
};

/// On the CPU, whose work is done when its call returns, they do nothing.
std::unique_ptr<StreamTurns> make_turns(Device device);

std::unique_ptr<StreamTurns> make_turns(Cuda);

}  // namespace ff
