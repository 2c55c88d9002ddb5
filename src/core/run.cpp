#include "src/core/run.hpp"

#include <utility>

namespace ff {
namespace {

thread_local const Run* scoped_run = nullptr;

Checkpointer* no_checkpoints() {
  static Checkpointer stateless;
  return &stateless;
}

}  // namespace

Run::Run(Executor own_executor, Communicator all_ranks)
    : executor(std::move(own_executor)),
      ranks(std::move(all_ranks)),
      checkpoints(no_checkpoints()),
      placements(ranks.size()) {
  for (int rank = 0; rank < ranks.size(); ++rank) {
    placements[rank].host = fmt::format("of rank {}", rank);
    placements[rank].gpu = executor.gpu();
  }
}

const Run& Run::current() {
  if (scoped_run != nullptr) return *scoped_run;
  thread_local const Run own;
  return own;
}

Run::Scope::Scope(const Run& run, const Executor& executor)
    : outer_(std::exchange(scoped_run, &run)), executing_(executor) {}

Run::Scope::~Scope() {
  scoped_run = outer_;
}

}  // namespace ff
