// NeXus scans, where one dataset holds frames of all kinds and an image_key sorts them.
#pragma once

#include "src/io/hdf5/hdf5_file.hpp"
#include "src/tomo/formats/scan_file.hpp"

namespace ff::tomo {

/// Where a scan's parts lie in its file.
struct NexusLayout {
  std::string standard;  ///< "NXtomo", or "NeXus" where the file names no definition
  std::string entry;
  std::string data;      ///< the frames
  std::string detector;  ///< the group with the image_key
  std::string angles;    ///< empty where none were found
};

std::vector<std::string> nxtomo_entries(const io::Hdf5File& file);
NexusLayout nxtomo_layout(const std::string& entry);

/// The groups with a 3-D `data` that has an image_key as long in the same entry. Of several links
/// to one dataset, only the first is listed.
Texts keyed_groups(const io::Hdf5File& file);

/// Nothing unless the group is of that kind. Throws InputError where it could have several keys,
/// or several lists of angles if those are to be read.
std::optional<NexusLayout> keyed_layout(const io::Hdf5File& file, const std::string& group,
                                        const ScanOptions& options);

Scan open_nexus(const io::Hdf5File& file, const NexusLayout& layout, const ScanOptions& options);

/// The frames' indices, by their keys.
struct FrameKinds {
  Index total = 0;
  std::vector<Index> projections;
  std::vector<Index> flats;
  std::vector<Index> darks;
};

/// Throws InputError unless the array's first axis has that length.
void require_frame_count(const ArraySource& list, Index frames);

/// Fills in the scan's recorded lengths and energy, its cone, its detector's flips, and the shifts
/// of a moving sample.
void read_nexus_geometry(const io::Hdf5File& file, const NexusLayout& layout,
                         const FrameKinds& kinds, const ScanOptions& options, Scan& scan);

}  // namespace ff::tomo
