// Files of frames: Dragonfly's .emc and HDF5 forms, and plain arrays [frame, ...].
#pragma once

#include <span>

#include "kernels/emc/frames.hpp"
#include "src/io/hdf5/result_file.hpp"

namespace ff::emc {

constexpr Index most_frames = Index{1} << 28;

/// Takes a frame's number and its pixels that are not 0. A pixel may come twice.
using FrameVisitor = std::function<void(Index, std::span<const Entry>)>;

struct PhotonFile {
  std::string name;
  Index frames = 0;
  Index pixels = 0;

  /// Goes through the frames in order. Throws InputError on a pixel that is out of range.
  std::function<void(const FrameVisitor&)> read;

  io::Source array{};  ///< where the frames are one
};

/// Calls visit(frames [frame, pixel] on the host, the first one's number) for consecutive blocks of
/// an array [frame, ...]. Ranks that all do so together divide the unpacking.
void for_each_frame_block(const io::Source& array, const std::optional<Communicator>& ranks,
                          const std::function<void(const View<float>&, Index)>& visit);

/// As file.read, by all those ranks together.
void read_together(const PhotonFile& file, const std::optional<Communicator>& ranks,
                   const FrameVisitor& visit);

PhotonFile open_photons(const std::string& name);

/// Whether it is an HDF5 file with photons, or with the /frames that PhotonWriter makes.
bool holds_photons(const io::Path& path);

/// Calls visit for each frame of an array [frame, pixel] on the host, counting from `first`.
void visit_dense(const View<const float>& frames, Index first, const FrameVisitor& visit);

/// Writes Dragonfly's HDF5 form of whole counts, or real values as /frames [frame, pixel].
class PhotonWriter {
 public:
  PhotonWriter(io::ResultFile& file, Index frames, Index pixels, bool real);

  /// The next frames [frame, pixel], on the host.
  void append(const View<const float>& frames);

 private:
  io::ResultFile& file_;
  bool real_;
  Index written_ = 0;
};

}  // namespace ff::emc
