// Molecules from PDB and mmCIF files, and from MRC maps.
#pragma once

#include "src/core/input_log.hpp"
#include "src/emc/data/molecule.hpp"

namespace ff::emc {

constexpr Index most_atoms = Index{1} << 27;

/// The first model without its waters, as the assembly of that name, or for "none" as the file has
/// it. By default it is the first assembly, if there is any; its name is then stored.
Molecule read_atoms(const Path& path, std::string& assembly);

/// A scatterer for each voxel over the level, whose value counts as its electrons.
Molecule read_map(const Path& path, double level);

/// Whether this build has gemmi, which read_atoms needs.
bool reads_atoms();

}  // namespace ff::emc
