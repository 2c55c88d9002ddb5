// The stored views as small grey pictures, in which their motion is sought.
#pragma once

#include <map>

#include "kernels/holo/sweep.hpp"
#include "src/holo/views/view_samples.hpp"

namespace ff::holo {

/// Levels from 0 to about 1, which follow the eye as those of sRGB do. Each view is decoded once,
/// when it is first needed.
class GreyViews {
 public:
  /// The light field must outlive this.
  GreyViews(const LightField& source, const Tone& tone, Shape size);

  [[nodiscard]] const LightField& source() const { return source_; }
  [[nodiscard]] const Shape& size() const { return size_; }

  /// Those stored views at a size, each scaled to their common mean. Dark ones are brightened, so
  /// that the exposure does not matter.
  [[nodiscard]] std::vector<Picture> pictures(const std::vector<Index>& numbers, const Shape& size);

 private:
  const LightField& source_;
  LightMeter meter_;
  bool linear_;
  Shape size_;
  ViewReader read_;
  std::map<Index, Picture> decoded_;
};

/// The middle 9 or 10 views each way of an ordered grid, `stride` views apart.
struct GridSample {
  GridSample(const Shape& stored_grid, Order grid_order, Index view_stride = 1);

  /// The row or column in the whole ordered grid.
  [[nodiscard]] Index place(std::size_t axis, Index own) const;

  /// Of the view in its row v and column u.
  [[nodiscard]] Index stored_number(Index v, Index u) const;
  [[nodiscard]] Index middle_number() const { return stored_number(counts[0] / 2, counts[1] / 2); }

  Shape stored;
  Order order;
  Index stride;
  Shape counts;
};

/// The disparities that a search tries, in the pictures' pixels per step of the sample.
struct Trials {
  float first = -4;
  float step = 0.125;
  int count = 65;

  [[nodiscard]] float last() const { return first + step * static_cast<float>(count - 1); }
};

/// How the camera is taken to move from one view of a line to the next; not at all for a line that
/// is left out.
struct Motion {
  int down;
  int across;
};

/// The row and the column through one view of a sample, on the device.
class Cross {
 public:
  Cross(GreyViews& views, const GridSample& sample, Index v, Index u, const Shape& size,
        Trials trials, Device device);

  /// By the mean cost of the lines' arms.
  [[nodiscard]] Matches match(Motion row, Motion column) const;

  /// By the cheaper half of the arms, for a grid that is in order.
  [[nodiscard]] Matches disparities() const;

  [[nodiscard]] static Index bytes(const Shape& size, Trials trials);

 private:
  [[nodiscard]] Sweep sweep(Motion row, Motion column) const;

  Shape counts_;
  int v_;
  int u_;
  Trials trials_;
  int margin_;
  Array<float> views_;  ///< the row, and then the column
};

/// Whether a pixel's cost falls clearly at its disparity.
bool is_sure(const Matches& matches, std::size_t pixel);

}  // namespace ff::holo
