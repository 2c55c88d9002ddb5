// What a scan's trajectory means: its units, its third column, and the image that it encodes.
#pragma once

#include "src/mri/nufft.hpp"
#include "src/mri/scan/periods.hpp"
#include "src/mri/scan/trajectory_units.hpp"

namespace ff::mri {

enum class ThirdColumn : std::uint8_t { kz, weight };

/// What is made of a stored trajectory that lies on a lattice.
enum class Intent : std::uint8_t {
  reconstruction,  ///< it is Cartesian, and solved on the field that it encodes
  plain_operator,  ///< it is taken as it is, on the image or on the maps' field
  format_1,        ///< as in release 0.1.0, whose checkpoint the job resumes; maps have one set too
};

/// What the user, or another file, says. The rest is inferred.
struct ImageRequest {
  std::optional<Units> units;
  std::optional<ThirdColumn> third_column;
  Shape shape;       ///< [z, y, x], or empty
  Shape maps_shape;  ///< serves as the shape where neither that nor a header gives it
  std::optional<double> pad{};
  std::vector<double> field{};  ///< of view, as for pixel_of
  Intent intent = Intent::plain_operator;
};

struct ImageGeometry {
  /// Throws InputError where the trajectory is not finite, is out of range, or is ambiguous.
  ImageGeometry(const Scan& scan, const ImageRequest& request);

  [[nodiscard]] Trajectory trajectory(const Scan& scan, const Series& series) const;

  /// Sets `solved`, `pad_gain` and `lattice`. An axis with a period is solved on just that, since
  /// the samples cannot tell its copies apart; the others are padded. If all have one, `pad` limits
  /// them.
  void solve_on(std::optional<double> pad);

  /// Whether padding can widen the field.
  [[nodiscard]] bool has_open_axis() const;

  Shape kept;      ///< [z, y, x] of the result
  Shape solved;    ///< the image that is solved for, which has the same middle
  Triple voxel{};  ///< millimetres; 0 where unknown
  std::array<std::optional<Period>, 3> periods{};
  bool lattice = false;  ///< all samples lie at whole multiples of 1 / solved

  /// The operator on `solved` is weaker by this factor than it would be without padding.
  double pad_gain = 1;

  Units units = Units::cycles_per_pixel;
  bool units_guessed = false;
  double largest = 0;  ///< the largest |k| along any axis, as stored
  double fill = 0;     ///< that over the edge of k-space
  bool has_kz = false;
  bool stack = false;  ///< kz comes from the partitions
  Index middle_line = 0;
  Index middle_partition = 0;
  std::optional<Index> weight_column;
  Triple stored_scale{};  ///< from the stored values to cycles per encoded pixel
  Triple scale{};         ///< from the stored values to cycles per pixel of the image

 private:
  void read_lattice(const Scan& scan, const ImageRequest& request);
  void read_trajectory(const Scan& scan, const ImageRequest& request);

  /// Keeps a Cartesian scan at the scale of its encoded field, whatever field is solved.
  void weigh_periods();

  bool layered_ = false;  ///< the header's partitions give z its period
  bool snaps_ = false;    ///< samples may be moved onto a lattice that they miss by rounding
};

}  // namespace ff::mri
