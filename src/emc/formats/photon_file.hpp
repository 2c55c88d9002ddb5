// Files of frames: Dragonfly's .emc and HDF5 forms, and plain arrays [frame, ...].
#pragma once

#include "src/emc/data/photons.hpp"
#include "src/io/hdf5/result_file.hpp"

namespace ff::emc {

Photons open_photons(const std::string& name);

/// Whether it is an HDF5 file with photons, or with the /frames that PhotonWriter makes.
bool holds_photons(const Path& path);

/// Writes Dragonfly's HDF5 form of whole counts, or real values as /frames [frame, pixel].
class PhotonWriter {
 public:
  PhotonWriter(io::ResultFile& file, Index frames, Index pixels, bool real);

  /// Frames [frame, pixel] on the host, from that number on.
  void write(const View<const float>& frames, Index first);

 private:
  io::ResultFile& file_;
  bool real_;
};

}  // namespace ff::emc
