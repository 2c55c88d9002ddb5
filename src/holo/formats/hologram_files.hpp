// Holograms as other programs, or --export, save them: a picture or an .ohc file for each frame.
#pragma once

#include "src/holo/formats/ohc.hpp"

namespace ff::holo {

/// The files that a name stands for, in order: itself, those of a pattern or a folder, or the
/// numbered frames that an export of that name makes. None if it is of another type.
std::vector<Path> hologram_files(const std::string& name);

/// The files that an export of that name could have made, for any number of frames and colours.
std::set<Path> numbered_exports(const Path& name);

bool is_ohc(const Path& path);

/// With the field as [frame, channel, y, x].
io::OhcFile open_field_files(const std::string& name, const std::vector<Path>& files);

/// The levels [frame, channel, y, x]. Grey pictures named 0_..., 1_... and 2_... are three
/// channels, and colour pictures whose colours are all the same are one, unless `channels` says
/// otherwise.
Source open_level_pictures(const std::string& name, const std::vector<Path>& files,
                           std::optional<Index> channels);

}  // namespace ff::holo
