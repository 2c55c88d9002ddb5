#include "kernels/core/stream_turns.hpp"

namespace ff {
namespace {

std::unique_ptr<StreamTurns> make_turns(Cpu) {
  return std::make_unique<StreamTurns>();
}

}  // namespace

std::unique_ptr<StreamTurns> make_turns(Device device) {
  return dispatch(device, [](auto backend) { return make_turns(backend); });
}

}  // namespace ff
