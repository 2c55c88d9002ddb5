#include "src/core/arrays/number_type.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace ff {
namespace {

/// IEEE 754 binary16, which C++20 lacks.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 31;
    const int mantissa = bits & 1023;
    double magnitude = std::ldexp(mantissa + (exponent > 0 ? 1024 : 0), std::max(exponent, 1) - 25);
    if (exponent == 31) magnitude = mantissa == 0 ? INFINITY : NAN;
    return bits >> 15 == 0 ? magnitude : -magnitude;
  }
};

template <class Stored, class T>
void convert(bool swapped, const char* stored, Index count, T* to) {
  if (!swapped) {  // apart, so that it vectorises
    for (Index i = 0; i < count; ++i) {
      Stored value{};
      std::memcpy(&value, stored + i * sizeof value, sizeof value);
      to[i] = static_cast<T>(static_cast<double>(value));
    }
    return;
  }
  for (Index i = 0; i < count; ++i) {
    std::array<char, sizeof(Stored)> bytes{};
    std::reverse_copy(stored + i * bytes.size(), stored + (i + 1) * bytes.size(), bytes.begin());
    to[i] = static_cast<T>(static_cast<double>(std::bit_cast<Stored>(bytes)));
  }
}

/// Converts from the one of the types that has the right size.
template <class... Stored, class T>
void convert_sized(NumberType type, const char* stored, Index count, T* to) {
  ((type.bytes == sizeof(Stored) ? convert<Stored>(type.swapped, stored, count, to) : void()), ...);
}

}  // namespace

bool NumberType::supported() const {
  if (complex()) return bytes == 8 || bytes == 16;
  return bytes == 2 || bytes == 4 || bytes == 8 || (bytes == 1 && integer());
}

std::string NumberType::name() const {
  constexpr std::array kinds{"uint", "int", "float", "complex"};
  return kinds.at(static_cast<std::size_t>(kind)) + std::to_string(8 * Index{bytes});
}

void convert_numbers(NumberType type, const char* stored, Index count, Destination to,
                     Index offset) {
  ensure(type.supported(), "only supported numbers can be converted");
  if (type.complex()) {
    return convert_numbers({NumberType::Kind::real, type.bytes / 2, type.swapped}, stored,
                           2 * count, reinterpret_cast<float*>(std::get<Complex*>(to)), 2 * offset);
  }
  const auto convert_to = [&](auto* values) {
    using namespace std;
    if (type.kind == NumberType::Kind::unsigned_integer) {
      convert_sized<uint8_t, uint16_t, uint32_t, uint64_t>(type, stored, count, values + offset);
    } else if (type.kind == NumberType::Kind::signed_integer) {
      convert_sized<int8_t, int16_t, int32_t, int64_t>(type, stored, count, values + offset);
    } else {
      convert_sized<Half, float, double>(type, stored, count, values + offset);
    }
  };
  if (std::holds_alternative<float*>(to)) return convert_to(std::get<float*>(to));
  convert_to(std::get<double*>(to));
}

}  // namespace ff
