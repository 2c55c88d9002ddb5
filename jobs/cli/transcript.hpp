// What a run has said, for the record in its result.
#pragma once

#include <mutex>

#include "src/core/text.hpp"

namespace ff::jobs {

/// Lines in their order. Of very many it keeps the first and the last. Threads may add at once.
class KeptLines {
 public:
  void add(const std::string& line);

  /// Returns the lines, with one that counts any that were left out, and starts afresh.
  Texts take();

 private:
  std::mutex lock_;
  Texts lines_;
  Index left_out_ = 0;
};

struct Transcript {
  KeptLines notes;
  KeptLines warnings;
};

}  // namespace ff::jobs
