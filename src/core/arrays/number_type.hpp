// Numbers as raw files store them.
#pragma once

#include "src/core/arrays/array_source.hpp"

namespace ff {

struct NumberType {
  enum class Kind : std::uint8_t { unsigned_integer, signed_integer, real, complex };

  Kind kind = Kind::real;
  int bytes = 4;
  bool swapped = false;  ///< in the byte order that this machine does not use

  [[nodiscard]] bool integer() const { return kind != Kind::real && !complex(); }
  [[nodiscard]] bool complex() const { return kind == Kind::complex; }
  [[nodiscard]] bool supported() const;
  [[nodiscard]] std::string name() const;
  bool operator==(const NumberType&) const = default;
};

template <class T>
constexpr NumberType type_of() {
  using enum NumberType::Kind;
  return {std::is_class_v<T>            ? complex
          : std::is_floating_point_v<T> ? real
          : std::is_signed_v<T>         ? signed_integer
                                        : unsigned_integer,
          sizeof(T)};
}

/// Converts `count` stored numbers into to[offset], to[offset + 1], ...
void convert_numbers(NumberType type, const char* stored, Index count, Destination to,
                     Index offset);

}  // namespace ff
