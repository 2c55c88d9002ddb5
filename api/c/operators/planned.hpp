// An operator with its device, which threads and streams use in turn.
#pragma once

#include <mutex>

#include "api/c/operators/operator.hpp"
#include "api/c/runs.hpp"
#include "kernels/core/stream_turns.hpp"

namespace ff::api {

struct Application {
  int what;
  Index batch;
  const float* in;
  float scale;
  const float* add_to;
  float* out;
};

/// What operators that share plans have in common.
struct Engine {
  explicit Engine(Run own_run) : run(std::move(own_run)) {}

  Run run;
  std::recursive_mutex lock;  ///< a host's allocator may collect garbage, and so free an operator
  std::unique_ptr<StreamTurns> turns;
};

}  // namespace ff::api

struct fourfold_operator final : ff::api::Handle {
 public:
  fourfold_operator(const std::string& kind, const fourfold_table& settings, int gpu, void* stream);
  fourfold_operator(const fourfold_operator&) = delete;
  fourfold_operator& operator=(const fourfold_operator&) = delete;
  ~fourfold_operator() override;

  [[nodiscard]] const ff::Shape& shape(bool of_range) const {
    return of_range ? map_->range : map_->domain;
  }

  void apply(const ff::api::Application& call, void* stream);

 private:
  void apply_to(const ff::api::Application& call, const ff::api::GivenItems& in,
                const ff::api::GivenItems& add_to, const ff::api::Items& out);

  std::shared_ptr<ff::api::Engine> engine_;
  std::unique_ptr<ff::api::Operator> map_;
  ff::api::Scratch scratch_;
};
