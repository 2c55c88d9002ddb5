// Runs the MRI commands on simulated scenes.
#pragma once

#include "tests/support/mri_files.hpp"
#include "tests/support/mri_scenes.hpp"
#include "tests/support/program.hpp"

namespace ff::test {

class MriCommandTest : public DeviceCommandTest {
 protected:
  /// Of `mri recon`, whose result is out.h5.
  [[nodiscard]] Complexes image(const Words& arguments, int ranks = 0) const {
    return to_complex(result(Words{"mri", "recon"} + arguments, ranks, "/image"));
  }

  void save(const std::string& name, const Shape& shape, const Complexes& values) const {
    write_npy(folder / name, shape, to_pairs(values), "<c8");
  }

  /// Writes y.npy and k.npy, in readouts of that length, and returns the words that name the scan.
  [[nodiscard]] Words save(const Scene& scene, Index length) const {
    const Index readouts = std::ssize(scene.trajectory) / length;
    save("y.npy", {scene.coils, readouts, length}, scene.samples);
    write_npy(folder / "k.npy", {readouts, length, 2}, columns_of(scene.trajectory, 2));
    return {"y.npy", "--traj", "k.npy", "--shape",
            std::to_string(scene.shape[1]) + "," + std::to_string(scene.shape[2])};
  }

  void expect_refused(const Words& arguments, const std::string& cause, int ranks = 0) const {
    EXPECT_THAT(fourfold(Words{"mri", "recon"} + arguments + Words{"-o", "bad.h5"}, ranks),
                Refused(cause));
  }

  /// [a, b] becomes [b, a].
  static Complexes transposed(const Complexes& values, Index rows) {
    const Index columns = std::ssize(values) / rows;
    Complexes result(values.size());
    for (Index i = 0; i < std::ssize(values); ++i)
      result[i % columns * rows + i / columns] = values[i];
    return result;
  }
};

}  // namespace ff::test
