// What a run has said, for the record in its result.
#pragma once

#include <mutex>

#include "src/core/text.hpp"

namespace ff::jobs {

/// Distinct lines in their order. Of very many it keeps the first and the last. Threads may add at
/// once.
class KeptLines {
 public:
  void add(const std::string& line);

  /// With one that counts any that were left out.
  [[nodiscard]] Texts lines() const;

  void clear();

 private:
  mutable std::mutex lock_;
  Texts lines_;
  Index left_out_ = 0;
};

struct Transcript {
  KeptLines notes;
  KeptLines warnings;
};

}  // namespace ff::jobs
