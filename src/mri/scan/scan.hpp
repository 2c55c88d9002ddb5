// A multi-coil scan, whatever file it came from. Its samples stay in the file until they are
// loaded.
#pragma once

#include <array>
#include <optional>

#include "src/core/arrays/array_source.hpp"
#include "src/mri/scan/header.hpp"

namespace ff::mri {

constexpr Index most_coils = 1024;
constexpr const char* plain_format = "plain array";

/// What sets one image of a scan apart from the others.
struct Labels {
  Index slice = 0;
  Index contrast = 0;
  Index phase = 0;
  Index repetition = 0;
  Index set = 0;

  auto operator<=>(const Labels&) const = default;
};

/// An image's position and orientation in the patient's coordinates (LPS): millimetres towards the
/// left, the back and the head.
struct Pose {
  using Vector = std::array<double, 3>;

  Vector middle{};
  std::array<Vector, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};  ///< of the image's x, y and z
};

/// Samples that follow each other both in the file and in their series.
struct Readout {
  Range in_scan;  ///< among all samples that are used, in the file's order
  Index in_series;
  Index partition = 0;  ///< its layer in a stack

  // Its place in a Cartesian scan.
  Index line = 0;
  Index echo = 0;         ///< the sample at kx = 0, counted in the direction of rising kx
  bool reversed = false;  ///< kx falls from sample to sample

  // Where the scan is rearranged in time.
  Index moved = 0;  ///< how much later it lies in its series than in that of the file
  Index time = 0;   ///< its time point in a basis
};

/// A *series* is the samples that make one image: one combination of the labels.
struct Series {
  Labels labels;
  std::vector<Source> parts;  ///< arrays [coil, ...] that hold its samples, end to end
  std::vector<Readout> readouts;
  Pose pose{};

  [[nodiscard]] Index samples() const {
    return readouts.back().in_series + readouts.back().in_scan.size();
  }
};

/// A row of numbers for each sample. Series may share rows.
struct SampleTable {
  std::string name;
  Index columns = 0;
  std::vector<double> values;
  bool from_bart = false;
  Index last_axis = 0;  ///< the length of the fastest axis of the rows, where the file has axes
  std::function<Index(const Readout&)> first_row = [](const Readout& readout) {
    return readout.in_scan.begin;
  };

  /// Column `number` of the table, for each sample of a series.
  [[nodiscard]] std::vector<double> column(const Series& series, Index number) const;
};

struct Noise {
  Source samples;    ///< [coil, ...], or absent
  double dwell = 0;  ///< microseconds, or 0 where unknown
};

struct Scan {
  std::string name;
  std::string format;
  Index coils = 0;
  std::vector<Series> series;         ///< in the order of their labels
  std::vector<Series> stored_series;  ///< the file's, where they have been rearranged in time
  Shape sample_shape;                 ///< of one coil in one part, where the file has such axes
  Index readout_length = 0;           ///< where the file tells it, and all have one length
  Shape bart_series;                  ///< BART's dimensions from 4 on, slowest first

  /// The sample_shape in the file, and its axis that was moved to the end, if one was.
  std::optional<std::pair<Shape, std::size_t>> stored_axes;

  SampleTable trajectory;        ///< with no columns where the file has none
  std::string trajectory_units;  ///< where the format fixes them
  Shape image_shape;             ///< where a file without a header records it
  bool cartesian = false;        ///< the readouts' lines and partitions stand in for a trajectory
  std::optional<MrdHeader> header;
  Noise noise;
  double dwell = 0;  ///< microseconds, or 0 where unknown

  /// The readouts that are meant for the coil maps, where some are for nothing else.
  std::shared_ptr<const Scan> calibration;
  bool has_own_encoding = false;  ///< in such a scan: its header is not that of the images

  [[nodiscard]] Index samples() const;
  [[nodiscard]] Index most_samples() const;  ///< of one series

  /// The series of each slice.
  [[nodiscard]] std::vector<Range> slices() const;
};

template <class Test>
bool any_readout(const Scan& scan, Test test) {
  return std::any_of(scan.series.begin(), scan.series.end(), [&](const Series& series) {
    return std::any_of(series.readouts.begin(), series.readouts.end(), test);
  });
}

/// From complex samples [coil, ...], and a trajectory as for trajectory_table. With no trajectory
/// the scan is Cartesian.
Scan scan_of(const Source& samples, const Source& trajectory);

/// A scan of samples alone, with no trajectory. With `bart_axes` they have BART's dimensions, in
/// reverse.
Scan scan_of_array(const Source& array, bool bart_axes, std::string format);

/// An image's sides as a file stores them. 0 stands for a number that is no side.
Shape sides_in(const std::vector<double>& numbers);

/// Whether its samples are one array whose axes no format defines.
bool is_plain_array(const Scan& scan);

/// For a scan without records. Unless its file tells, it is the fastest axis of the samples or of
/// the trajectory, whichever is shorter.
Index array_readout_length(const Scan& scan);

/// Rearranges the axes of such a scan's array, as with_axes does.
void rearrange_axes(const std::vector<int>& axes, Scan& scan);

/// Throws InputError where it has too many coils or samples.
void check_limits(const Scan& scan);

/// Gives the scan that trajectory, in place of any that it has. Its shape also tells where a plain
/// array has its coils: first, last, or nowhere.
void use_trajectory(const Source& array, Scan& scan);

/// Series without samples, from the scan's sample_shape and bart_series.
std::vector<Series> bart_series_of(const Scan& scan);

/// A scan that has a trajectory but no samples.
Scan scan_of_trajectory(const Source& trajectory);

/// Reads a trajectory [..., column] or [column, ...], whose columns are kx, ky, perhaps kz, and
/// perhaps a weight. Throws InputError unless it fits the scan.
SampleTable trajectory_table(const Source& array, const Scan& scan);

/// The shape of a trajectory's rows.
Shape rows_of_trajectory(const Source& array);

/// Whether one shape only merges or splits the other's axes. Equal counts alone would hide readouts
/// and spokes that have changed places.
bool nest(const Shape& a, const Shape& b);

/// A number for each sample. Throws InputError unless they fit the scan.
SampleTable value_table(const Source& array, const Scan& scan);

/// A weight for each sample. Throws InputError unless they fit the scan, and none is negative.
SampleTable weight_table(const Source& array, const Scan& scan);

}  // namespace ff::mri
