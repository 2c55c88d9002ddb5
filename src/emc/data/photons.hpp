// Frames of photons, from a file or from an array.
#pragma once

#include <span>

#include "comm/communicator.hpp"
#include "kernels/emc/frames.hpp"
#include "src/core/arrays/array_source.hpp"

namespace ff::emc {

constexpr Index most_frames = Index{1} << 28;

/// Takes a frame's number and its pixels that are not 0. A pixel may come twice.
using FrameVisitor = std::function<void(Index, std::span<const Entry>)>;

struct Photons {
  std::string name;
  Index frames = 0;
  Index pixels = 0;

  /// Goes through a range of the frames in order. Throws InputError on a pixel that is out of
  /// range.
  std::function<void(Range, const FrameVisitor&)> read;

  Source array{};  ///< set if the frames are a dense array
};

/// As many frames at a time as a buffer holds.
std::vector<Range> frame_blocks(Range frames, Index pixels);

/// Calls visit(frames [frame, pixel] on the host, the first one's number) for consecutive blocks of
/// these frames of an array [frame, ...]. If `ranks` is given, it is collective, and they divide
/// the decompression.
void for_each_frame_block(const Source& array, Range frames,
                          const std::optional<Communicator>& ranks,
                          const std::function<void(const View<float>&, Index)>& visit);

/// As file.read. If `ranks` is given, it is collective, as for for_each_frame_block.
void read_together(const Photons& file, Range frames, const std::optional<Communicator>& ranks,
                   const FrameVisitor& visit);

/// Calls visit for each frame of an array [frame, pixel] on the host, counting from `first`.
void visit_dense(const View<const float>& frames, Index first, const FrameVisitor& visit);

/// From an array [frame, pixel] or [frame, y, x].
Photons dense_photons(const Source& array);

/// From the rows of a matrix [frame, pixel] in CSR form: frame f has the `counts` and `places` from
/// starts[f] to starts[f + 1].
Photons csr_photons(const std::string& name, Index pixels, const Source& starts,
                    const Source& places, const Source& counts);

/// Photons with these sizes, to which a file's reader adds `read`. Throws InputError on sizes
/// outside the limits.
Photons checked_sizes(const std::string& name, Index frames, Index pixels);

}  // namespace ff::emc
