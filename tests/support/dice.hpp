#pragma once

#include <cmath>
#include <string>

#include "kernels/core/random.hpp"
#include "kernels/core/shape.hpp"

namespace ff::test {

/// How many seeded scenes a test tries: the usual few, or as many as FOURFOLD_SCENES says.
inline std::uint64_t scene_count(std::uint64_t usual = 2) {
  const char* const wanted = std::getenv("FOURFOLD_SCENES");
  return wanted != nullptr ? std::stoull(wanted) : usual;
}

/// Random choices that a seed repeats, with any compiler's library.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : seed_(seed) {}

  double real(double least, double most) {
    return std::lerp(least, most, uniform(random_words(seed_, 1, thrown_++).a));
  }

  /// Both ends included.
  Index whole(Index least, Index most) {
    return least + random_words(seed_, 1, thrown_++).a % (most - least + 1);
  }

  bool coin() { return whole(0, 1) == 1; }

  Shape shape(Index axes, Index longest) {
    Shape lengths(axes);
    for (Index& length : lengths) length = whole(1, longest);
    return lengths;
  }

  template <class T>
  T one_of(const std::vector<T>& choices) {
    return choices[whole(0, std::ssize(choices) - 1)];
  }

 private:
  std::uint64_t seed_;
  Index thrown_ = 0;
};

}  // namespace ff::test
