#include <fmt/format.h>

#include "src/core/length.hpp"
#include "src/emc/formats/structure_file.hpp"
#include "src/io/raw/mrc.hpp"

namespace ff::emc {

Molecule read_map(const Path& path, double level) {
  const io::MrcFile mrc = io::open_mrc(path);
  if (mrc.voxel.empty() || mrc.is_skew) {
    throw InputError(
        fmt::format("{} has {}.\nResample it on a rectangular grid, and save it with "
                    "its voxel size.",
                    path.string(), mrc.is_skew ? "a skew cell" : "no voxel size"));
  }
  const Shape& shape = mrc.array->shape();
  const std::array step{mrc.voxel[2] / angstrom, mrc.voxel[1] / angstrom, mrc.voxel[0] / angstrom};
  Molecule molecule{path, {}, {0.5 / step[0], 0.5 / step[1], 0.5 / step[2]}};
  for_each_block(shape, transfer_values, [&](const Box& block, Index voxel) {
    for (const float value : read_values<float>(*mrc.array, block)) {
      const auto [row, x] = std::div(voxel++, shape[2]);
      const auto [z, y] = std::div(row, shape[1]);
      if (!std::isfinite(value) || std::ssize(molecule.atoms) == most_atoms) {
        throw InputError(
            fmt::format("{} has a value that is not finite, or over {} above the level.\nMend it, "
                        "or raise --level.",
                        path.string(), most_atoms));
      }
      if (value < level || value == 0) continue;
      molecule.atoms.push_back({{static_cast<double>(x) * step[0], static_cast<double>(y) * step[1],
                                 static_cast<double>(z) * step[2]},
                                value,
                                0});
    }
  });
  if (molecule.atoms.empty())
    throw InputError(fmt::format("{} has no value over {}.\nLower --level.", path.string(), level));
  molecule.centre();
  return molecule;
}

}  // namespace ff::emc
