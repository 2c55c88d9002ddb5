// Reads an array's next box to a device, while the job computes.
#pragma once

#include <atomic>
#include <future>
#include <optional>

#include "kernels/core/background_copy.hpp"
#include "src/core/arrays/array_source.hpp"

namespace ff {

/// Between start and finish, other threads may use the file libraries only under library_lock.
class ReadAhead {
 public:
  ReadAhead(Source source, Index most_values, Device device);
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;
  ~ReadAhead() { abandoned_ = true; }

  void start(const Box& box);

  /// Waits for the box. It stays valid until the next start.
  View<const float> finish();

 private:
  void read(const Box& box, const View<float>& values) const;

  Source source_;
  Array<float> values_;
  std::optional<HostBuffer> staging_;
  std::atomic<bool> abandoned_ = false;
  std::future<View<float>> reading_;
};

}  // namespace ff
