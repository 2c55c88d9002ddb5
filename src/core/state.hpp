// What a computation needs in order to resume. It names each array and number once, and the same
// calls both save and restore them.
#pragma once

#include <cstring>

#include "src/core/space.hpp"

namespace ff {

/// Names and types are part of the checkpoint's format. All ranks make the same calls.
class State {
 public:
  virtual ~State() = default;

  /// This rank's part of a vector. Another run may cut the whole into other parts.
  virtual void array(const std::string& name, const View<float>& part, const Space& space) = 0;

  /// Data that are the same on every rank, as they are in all the calls below.
  virtual void bytes(const std::string& name, std::string& content) = 0;

  void array(const std::string& name, const View<float>& whole) {
    array(name, whole, {whole.shape(), whole.device(), Communicator::self()});
  }

  template <class T>
    requires std::is_arithmetic_v<T>
  void list(const std::string& name, std::vector<T>& values) {
    std::string content(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
    bytes(name, content);
    values.resize(content.size() / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), content.data(), values.size() * sizeof(T));
  }

  template <class T>
  void value(const std::string& name, T& number) {
    std::vector<T> one{number};
    list(name, one);
    number = one.at(0);
  }
};

}  // namespace ff
