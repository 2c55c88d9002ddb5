// Counter-based random numbers: a value depends on (seed, stream, index) alone, never on the rank,
// thread or back end that draws it.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/core/backend.hpp"

namespace ff {

struct RandomWords {
  std::uint32_t a, b, c, d;
};

/// Philox 4x32 with 10 rounds (Salmon et al., SC 2011); the counter is (index, stream).
FF_HD inline RandomWords random_words(std::uint64_t seed, std::uint64_t stream,
                                      std::uint64_t index) {
  const auto low = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
  const auto high = [](std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32U); };
  RandomWords words{low(index), high(index), low(stream), high(stream)};
  std::uint32_t key_low = low(seed);
  std::uint32_t key_high = high(seed);
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * words.a;
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * words.c;
    words = {high(second) ^ words.b ^ key_low, low(second), high(first) ^ words.d ^ key_high,
             low(first)};
    key_low += 0x9E3779B9;
    key_high += 0xBB67AE85;
  }
  return words;
}

/// Uniform in the open interval (0, 1).
FF_HD inline double uniform(std::uint32_t word) {
  return (word + 0.5) * 0x1p-32;
}

/// Standard normal, by Box and Muller's method.
FF_HD inline double normal(RandomWords words) {
  return std::sqrt(-2 * std::log(uniform(words.a))) * std::cos(2 * M_PI * uniform(words.b));
}

/// Poisson counts: by inversion up to a mean of 100, and above that from a normal variate with
/// the Cornish-Fisher term that matches the skew.
FF_HD inline double poisson(double mean, RandomWords words) {
  if (mean > 100) {
    const double z = normal(words);
    return std::floor(mean + std::sqrt(mean) * z + (z * z - 1) / 6 + 0.5);
  }
  double probability = std::exp(-mean);
  double remaining = uniform(words.a) - probability;
  int count = 0;
  while (remaining > 0 && probability > 0) {
    ++count;
    probability *= mean / count;
    remaining -= probability;
  }
  return count;
}

}  // namespace ff
