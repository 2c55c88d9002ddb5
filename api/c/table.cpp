#include "api/c/table.hpp"

namespace ff::api {

NumberType type_named(const std::string& name) {
  using enum NumberType::Kind;
  for (const NumberType::Kind kind : {unsigned_integer, signed_integer, real, complex}) {
    for (const int bytes : {1, 2, 4, 8, 16}) {
      if (const NumberType type{kind, bytes}; type.supported() && type.name() == name) return type;
    }
  }
  throw InputError(fmt::format(
      "\"{}\" is no type of number.\nGive one such as uint16, float32 or complex64.", name));
}

}  // namespace ff::api
