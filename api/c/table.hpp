// Named texts and arrays: the settings that a caller gives, or the results that it gets.
#pragma once

#include <map>

#include "api/c/python_host.hpp"
#include "src/core/arrays/in_memory.hpp"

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
  std::string type_name = type.name();

  bool operator==(const Borrowed&) const = default;
  [[nodiscard]] Device device() const { return gpu < 0 ? Device::cpu : Device::cuda; }
};

/// Throws InputError unless it is such as "float32".
NumberType type_named(const std::string& name);

struct Entries {
  std::map<std::string, std::string> texts;
  std::map<std::string, Borrowed> arrays;
};

}  // namespace ff::api

struct fourfold_table final : ff::api::Handle, ff::api::Entries {
  bool lends = false;  ///< this and the rest are as in python_host.hpp
  fourfold_listener listen = nullptr;
  fourfold_allocator allocate = nullptr;
  fourfold_releaser release = nullptr;
  const fourfold_operator* previous = nullptr;
  fourfold_follower follow = nullptr;
  bool takes_steps = false;

  std::vector<std::shared_ptr<void>> owned;  ///< the values of a command's results
};
