// How a reconstruction lets its state be saved, and resumes from a saved one.
#pragma once

#include <functional>
#include <memory>

#include "src/core/state.hpp"

namespace ff {

/// A handle from Checkpointer::keep. Its section is saved with every checkpoint while it lives.
using CheckpointSection = std::shared_ptr<void>;

/// A computation's state is made of named sections, each of which is kept while its work goes on.
/// This base class saves nothing. All calls but `allow_abort` and `would_stop` are collective.
class Checkpointer {
 public:
  using Visit = std::function<void(State&)>;

  virtual ~Checkpointer() = default;

  /// Whether an earlier run has saved that section.
  [[nodiscard]] virtual bool holds(const std::string& /*section*/) const { return false; }

  /// Registers a section, whose contents `visit` names. If an earlier run has saved the section, it
  /// is first restored through `visit`.
  [[nodiscard]] virtual CheckpointSection keep(const std::string& /*section*/,
                                               const Visit& /*visit*/) {
    return nullptr;
  }

  /// Call it between two units of work, when every kept section is consistent. It may save them,
  /// and may throw to stop the run.
  virtual void poll() {}

  /// Whether this rank knows that the next poll will stop the run.
  [[nodiscard]] virtual bool would_stop() const { return false; }

  /// Call it often within a long unit of work, on any rank. It saves nothing, and throws only where
  /// the caller gives the run up.
  virtual void allow_abort() {}

  /// Returns `find()`, or on resuming the value that it gave in the first run, since another device
  /// might round it differently. A value from the checkpoint is logged.
  virtual double inferred(const std::string& /*name*/, const std::function<double()>& find) {
    return find();
  }

  /// The same for `count` numbers, which are not logged. They are the values "`name` 0" and so on.
  virtual std::vector<double> inferred_list(const std::string& /*name*/, Index /*count*/,
                                            const std::function<std::vector<double>()>& find) {
    return find();
  }

  [[nodiscard]] virtual bool has_inferred(const std::string& /*name*/) const { return false; }
};

}  // namespace ff
