// The steps of iterative phasing, for a batch of real densities [start, x, y, z] and their half
// spectra, in which q = 0 has index 0.
#pragma once

#include "kernels/core/complex.hpp"
#include "kernels/core/random.hpp"
#include "kernels/emc/model_grid.hpp"

namespace ff::emc {

/// A cube or a square. Phasing takes only even sides.
struct DensityGrid {
  int side;
  bool flat;

  [[nodiscard]] FF_HD int rows() const { return flat ? side : side * side; }
  [[nodiscard]] FF_HD int half() const { return side / 2 + 1; }
  [[nodiscard]] FF_HD int voxels() const { return rows() * side; }
  [[nodiscard]] FF_HD int frequencies() const { return rows() * half(); }

  [[nodiscard]] Shape shape(Index items) const {
    return flat ? Shape{items, side, side} : Shape{items, side, side, side};
  }
  [[nodiscard]] Shape half_shape(Index items) const {
    return flat ? Shape{items, side, half()} : Shape{items, side, side, half()};
  }

  /// Of a value of the half spectrum.
  [[nodiscard]] FF_HD Point frequency(int i) const {
    const auto wrapped = [&](int index) {
      return static_cast<float>(index > side / 2 ? index - side : index);
    };
    const int row = i / half();
    const auto last = static_cast<float>(i - row * half());
    return flat ? Point{wrapped(row), last, 0}
                : Point{wrapped(row / side), wrapped(row % side), last};
  }

  /// How many values of the whole spectrum it stands for.
  [[nodiscard]] FF_HD int multiplicity(int i) const {
    const int last = i % half();
    return last == 0 || 2 * last == side ? 1 : 2;
  }

  /// Of a voxel, from the index side / 2.
  [[nodiscard]] FF_HD Point position(int voxel) const {
    const auto centred = [&](int index) {
      const int offset = index % side - side / 2;
      return static_cast<float>(offset);
    };
    return flat ? Point{centred(voxel / side), centred(voxel), 0}
                : Point{centred(voxel / side / side), centred(voxel / side), centred(voxel)};
  }
};

/// With y the density that has the measured moduli, x becomes y where it keeps to the constraints,
/// and otherwise a x + b y.
struct Feedback {
  float a;
  float b;
  bool reflects;  ///< it is 2 y - x that must be positive
  bool positive = true;

  [[nodiscard]] FF_HD float next(float x, float y, bool inside) const {
    return inside && (!positive || (reflects ? 2 * y - x : y) > 0) ? y : a * x + b * y;
  }
};

/// A modulus that is not negative is imposed, and the magnitude of any other is a cap.
FF_HD inline Cx with_modulus(Cx value, float modulus, float gain) {
  const float length = sqrtf(squared(value));
  const float wanted = gain * (modulus >= 0 ? modulus : fminf(length, -modulus));
  return length > 0 ? wanted / length * value : Cx{wanted, 0};
}

namespace loops {

/// Uniform noise up to `height` in the support. `numbers` are the starts'.
struct DrawStart {
  int voxels;
  float height;
  std::uint64_t seed;
  const Index* numbers;
  const std::uint8_t* first_support;
  std::uint8_t* support;
  float* x;

  FF_HD void operator()(Index i) const {
    support[i] = first_support[i % voxels];
    x[i] = support[i] == 0 ? 0
                           : height * static_cast<float>(uniform(
                                          random_words(seed, numbers[i / voxels], i % voxels).a));
  }
};

struct ImposeModuli {
  int frequencies;
  int starts;
  float gain;
  const float* moduli;
  Cx* spectra;

  FF_HD void operator()(Index i) const {
    for (Index at = i; at < Index{starts} * frequencies; at += frequencies)
      spectra[at] = with_modulus(spectra[at], moduli[i], gain);
  }
};

struct FeedBack {
  Feedback feedback;
  const std::uint8_t* support;
  const float* projected;
  float* iterates;
  FF_HD void operator()(Index i) const {
    iterates[i] = feedback.next(iterates[i], projected[i], support[i] != 0);
  }
};

/// Convolves with a Gaussian of `sigma` voxels. A task takes one frequency of all starts.
struct BlurSpectrum {
  DensityGrid grid;
  int starts;
  float sigma;
  Cx* spectra;

  FF_HD void operator()(Index i) const {
    const float width = static_cast<float>(M_PI) * sigma / static_cast<float>(grid.side);
    const float gain =
        expf(-2 * width * width * squared_length(grid.frequency(static_cast<int>(i))));
    for (Index at = i; at < Index{starts} * grid.frequencies(); at += grid.frequencies())
      spectra[at] = gain * spectra[at];
  }
};

/// A team takes one index along x of one start.
struct PeakOfPlane {
  int plane_voxels;
  const float* values;
  float* peaks;

  template <class Team>
  FF_KERNEL void operator()(Index plane, Team team) const {
    float own = -INFINITY;
    for (int i = team.member(); i < plane_voxels; i += Team::size) {
      const float value = values[plane * plane_voxels + i];
      own = value > own ? value : own;
    }
    own = team.max(own);
    if (team.member() == 0) peaks[plane] = own;
  }
};

/// The support is what reaches `share` of the highest of a start's peaks. Teams are as above.
struct Wrap {
  DensityGrid grid;
  float share;
  const float* peaks;
  const float* values;
  std::uint8_t* support;

  template <class Team>
  FF_KERNEL void operator()(Index plane, Team team) const {
    const int plane_voxels = grid.voxels() / grid.side;
    float own = -INFINITY;
    for (int i = team.member(); i < grid.side; i += Team::size)
      own = fmaxf(own, peaks[plane / grid.side * grid.side + i]);
    const float least = share * team.max(own);
    for (Index i = plane * plane_voxels + team.member(); i < (plane + 1) * plane_voxels;
         i += Team::size)
      support[i] = values[i] >= least ? 1 : 0;
  }
};

struct CountSupport {
  const std::uint8_t* support;
  FF_HD double operator()(Index i) const { return support[i]; }
};

struct ModulusError {
  DensityGrid grid;
  const float* moduli;
  const Cx* spectrum;

  FF_HD double operator()(Index i) const {
    const double difference = sqrtf(squared(spectrum[i])) - moduli[i];
    return moduli[i] < 0 ? 0 : grid.multiplicity(static_cast<int>(i)) * difference * difference;
  }
};

/// The spectrum of the reference's correlation with a density, or with its inversion.
struct CrossSpectrum {
  bool inverted;
  const Cx* reference;
  const Cx* spectrum;
  Cx* product;
  FF_HD void operator()(Index i) const {
    product[i] = reference[i] * (inverted ? spectrum[i] : conj(spectrum[i]));
  }
};

/// Inverts a density if asked, and moves it by `shift` voxels.
struct MoveSpectrum {
  DensityGrid grid;
  bool inverted;
  Point shift;
  Cx* spectrum;

  FF_HD void operator()(Index i) const {
    const Point q = grid.frequency(static_cast<int>(i));
    spectrum[i] =
        (inverted ? conj(spectrum[i]) : spectrum[i]) *
        turn(-(double{q.x} * shift.x + double{q.y} * shift.y + double{q.z} * shift.z) / grid.side);
  }
};

struct AddPhase {
  const Cx* spectrum;
  Cx* sum;
  FF_HD void operator()(Index i) const {
    const float length = sqrtf(squared(spectrum[i]));
    if (length > 0) sum[i] += 1 / length * spectrum[i];
  }
};

}  // namespace loops
}  // namespace ff::emc
