// Memory that a projector needs only within a call.
#pragma once

#include <map>

#include "kernels/core/array.hpp"

namespace ff::tomo {

/// Copies refer to the same memory, so projectors that take turns on one executor can share it.
class Workspace {
 public:
  /// Each use has memory of its own, so that none frees what a captured graph of another reads.
  enum class Use : std::uint8_t { any, volume, projections };

  /// It holds until a larger one is asked for.
  template <class T>
  View<T> room(Index count, Device device, Use use = Use::any) const {
    Array<char>& bytes = shared_->rooms[use];
    if (const Index needed = count * Index{sizeof(T)}; bytes.size() < needed) {
      bytes = {};
      bytes = {{needed}, device};
    }
    return {reinterpret_cast<T*>(bytes.data()), {count}, device};
  }

  /// The one further object of the kernels that use this, such as their textures.
  template <class T>
  T& kept() const {
    if (!shared_->kept) shared_->kept = std::make_shared<T>();
    return *static_cast<T*>(shared_->kept.get());
  }

 private:
  struct Shared {
    std::map<Use, Array<char>> rooms;
    std::shared_ptr<void> kept;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace ff::tomo
