// Named texts and arrays: the settings that a caller gives.
#pragma once

#include <map>

#include "api/c/python_host.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/core/options.hpp"

namespace ff::api {

/// What fourfold_free takes.
class Handle {
 public:
  virtual ~Handle() = default;
};

struct Borrowed {
  const void* data = nullptr;
  NumberType type;
  Shape shape;
  int gpu = -1;

  bool operator==(const Borrowed&) const = default;
  [[nodiscard]] Device device() const { return gpu < 0 ? Device::cpu : Device::cuda; }
};

/// Throws InputError unless it is such as "float32".
NumberType type_named(const std::string& name);

struct Entries {
  std::map<std::string, std::string> texts;
  std::map<std::string, Borrowed> arrays;
};

/// Reads a table's entries, and refuses those that nobody asks for.
class Keywords {
 public:
  /// `owner` is what they are for, such as "mri.Nufft". The entries must outlive this.
  Keywords(std::string owner, const Entries& entries, bool lent);

  /// Null where it is not given. Ask for all arrays before `apply`.
  const Borrowed* array(const std::string& name);
  Source source(const std::string& name);

  /// Whether that array is given and has no values, as where a rank has no views.
  bool is_empty(const std::string& name);

  /// Sets the options from the texts. Throws InputError for any other entry, and for a required
  /// option that is missing.
  void apply(const Options& options) const;

  /// On this thread's device, for as long as the result lives. It is the caller's own array if that
  /// is lent, there and of that type. T is float, double or Complex.
  template <class T>
  std::shared_ptr<const View<T>> kept(const std::string& name);

  [[nodiscard]] const Entries& entries() const { return entries_; }

 private:
  std::string owner_;
  const Entries& entries_;
  bool lent_;
  Texts array_names_;
};

}  // namespace ff::api

struct fourfold_table final : ff::api::Handle, ff::api::Entries {
  bool lends = false;  ///< this and the rest are as in fourfold_set_host
  fourfold_listener listen = nullptr;
  fourfold_allocator allocate = nullptr;
  fourfold_releaser release = nullptr;
  const fourfold_operator* previous = nullptr;

  std::map<std::string, std::string> type_names;  ///< of the arrays
  std::vector<std::vector<float>> owned;          ///< the values of a command's results
};
