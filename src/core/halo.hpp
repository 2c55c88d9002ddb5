#pragma once

#include <optional>

#include "src/core/space.hpp"

namespace ff {

/// The planes on either side of a rank's part of a vector, where ranks split its first axis. All
/// calls are collective over the space's holders, also for a part that is empty.
class Halo {
 public:
  /// In a `periodic` vector the first and the last plane are neighbours.
  Halo(const Space& space, bool periodic);

  /// Each returns that plane of the vector, until the next call. It is not given() beyond a face.
  [[nodiscard]] View<const float> before(const View<const float>& part) const;
  [[nodiscard]] View<const float> after(const View<const float>& part) const;

 private:
  [[nodiscard]] View<const float> pass_on(const View<const float>& part, Index plane,
                                          std::optional<int> to, std::optional<int> from) const;

  Communicator holders_;
  Index planes_;
  std::optional<int> earlier_;  ///< the rank with the plane before
  std::optional<int> later_;
  Array<float> received_;
};

}  // namespace ff
