// `emc simulate --structure`.
#include <fmt/format.h>

#include <numbers>

#include "src/core/arrays/in_memory.hpp"
#include "src/emc/formats/structure_file.hpp"
#include "src/io/raw/mrc.hpp"
#include "tests/support/files.hpp"
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

using std::numbers::pi;

struct PlainAtom {
  std::array<double, 3> place;
  double electrons;
  double b_factor;
};

class EmcStructure : public CommandTest {
 protected:
  static constexpr double voxel = 1 / (2.0 * 100);  // 1 / (wavelength x the distance in pixels)

  [[nodiscard]] Outcome simulate(const std::string& structure, const Words& options = {}) const {
    return fourfold(Words{"emc", "simulate", "--structure", structure, "--side", "24", "--distance",
                          "100mm", "--pixel", "1mm", "--wavelength", "2A", "--frames", "5", "-o",
                          "out.h5", "--overwrite"} +
                    options);
  }

  [[nodiscard]] Values own(const std::string& name) const {
    return read_array(folder / ("out.h5:" + name));
  }

  /// At a fluence of 1e14, from /truth times a pixel's correction, by the direct sum.
  void expect_intensity_of(const std::vector<PlainAtom>& atoms) const {
    const Values truth = own("/truth");
    const auto side = static_cast<Index>(std::lround(std::cbrt(truth.size())));
    const Index pixel = 11 * 24 + 15;  // 0.5 and 3.5 pixels from the beam
    const double path = std::hypot(0.5, 3.5, 100);
    const double exposure = 1e14 * std::pow(2.8179e-9, 2) * 100 / std::pow(path, 3) *
                            (1 - std::pow(0.5 / path, 2)) / own("/corr")[pixel];
    Values found;
    Values wanted;
    for (Index i = 0; i < std::ssize(truth); ++i) {
      const std::array<Index, 3> index{i / side / side - side / 2, i / side % side - side / 2,
                                       i % side - side / 2};
      const double q = voxel * std::hypot(index[0], index[1], index[2]);
      if (q > 16 * voxel) continue;
      std::complex<double> sum = 0;
      for (const auto& [place, electrons, b_factor] : atoms) {
        sum += std::polar(
            electrons * std::exp(-b_factor * q * q / 4),
            -2 * pi * voxel * std::inner_product(place.begin(), place.end(), index.begin(), 0.0));
      }
      found.push_back(truth[i]);
      wanted.push_back(static_cast<float>(exposure * std::norm(sum)));
    }
    EXPECT_LT(distance(found, wanted), 1e-3);
  }

  /// From the six voxels next to q = 0, by Guinier's law.
  [[nodiscard]] double radius_in_truth(double voxel_size) const {
    const Values truth = own("/truth");
    const auto side = static_cast<Index>(std::lround(std::cbrt(truth.size())));
    const Index middle = std::ssize(truth) / 2;
    double logarithms = 0;
    for (const Index step : {Index{1}, side, side * side})
      logarithms += std::log(truth[middle] / truth[middle + step]);
    return std::sqrt(logarithms) / (2 * pi * voxel_size);
  }

  static std::string pdb_atom(const char* residue, char chain, const PlainAtom& atom,
                              const char* element, double occupancy = 1) {
    return fmt::format(
        "HETATM    1 {:>2}   {} {}   1    {:8.3f}{:8.3f}{:8.3f}{:6.2f}{:6.2f}          {:>2}\r\n",
        element, residue, chain, atom.place[0], atom.place[1], atom.place[2], occupancy,
        atom.b_factor, element);
  }

  PlainAtom iron{{3, 1, -2}, 13, 300};
  PlainAtom carbon{{-8, 14, 5}, 6, 20};
  PlainAtom sulphur{{20, -6, 9}, 16, 0};
  Words fluence{"--fluence", "1e14"};
};

TEST_F(EmcStructure, PdbGivesItsFirstAssemblyAndModelWithoutWaters) {
  if (!emc::reads_atoms()) GTEST_SKIP() << "this build has no gemmi";
  write_text(folder / "a.PDB",
             "REMARK 350 BIOMOLECULE: 1\r\n"
             "REMARK 350 APPLY THE FOLLOWING TO CHAINS: A\r\n"
             "REMARK 350   BIOMT1   1  1.000000  0.000000  0.000000        0.00000\r\n"
             "REMARK 350   BIOMT2   1  0.000000  1.000000  0.000000        0.00000\r\n"
             "REMARK 350   BIOMT3   1  0.000000  0.000000  1.000000        0.00000\r\n"
             "REMARK 350   BIOMT1   2  0.000000 -1.000000  0.000000       10.00000\r\n"
             "REMARK 350   BIOMT2   2  1.000000  0.000000  0.000000        0.00000\r\n"
             "REMARK 350   BIOMT3   2  0.000000  0.000000  1.000000        7.00000\r\n"
             "REMARK 350 BIOMOLECULE: 2\r\n"
             "REMARK 350 APPLY THE FOLLOWING TO CHAINS: B\r\n"
             "REMARK 350   BIOMT1   1  1.000000  0.000000  0.000000        0.00000\r\n"
             "REMARK 350   BIOMT2   1  0.000000  1.000000  0.000000        0.00000\r\n"
             "REMARK 350   BIOMT3   1  0.000000  0.000000  1.000000        0.00000\r\n"
             "MODEL        1\r\n" +
                 pdb_atom("LIG", 'A', iron, "FE", 0.5) + pdb_atom("LIG", 'A', carbon, "C") +
                 pdb_atom("HOH", 'A', sulphur, "O") + pdb_atom("LIG", 'B', sulphur, "S") +
                 "ENDMDL\r\nMODEL        2\r\n" + pdb_atom("LIG", 'A', sulphur, "U") +
                 "ENDMDL\r\n");
  ASSERT_THAT(simulate("a.PDB", fluence), Succeeded());
  expect_intensity_of({iron, carbon, {{9, 3, 5}, 13, 300}, {{-4, -8, 12}, 6, 20}});
  const Values density = own("/true_density");
  EXPECT_NEAR(std::reduce(density.begin(), density.end()), 38, 0.01);
  ASSERT_THAT(simulate("a.PDB", fluence + Words{"--assembly", "none"}), Succeeded());
  expect_intensity_of({iron, carbon, sulphur});
  ASSERT_THAT(simulate("a.PDB", fluence + Words{"--assembly", "2"}), Succeeded());
  expect_intensity_of({sulphur});
  EXPECT_THAT(simulate("a.PDB", {"--assembly", "3"}), Refused("one of: none, 1, 2"));
}

TEST_F(EmcStructure, MmcifMultipliesItsOperatorsFromTheRight) {
  if (!emc::reads_atoms()) GTEST_SKIP() << "this build has no gemmi";
  const auto write = [&](const char* expression) {
    std::string text = fmt::format(
        "data_a\n_pdbx_struct_assembly_gen.assembly_id 1\n_pdbx_struct_assembly_gen.asym_id_list "
        "A\n"
        "_pdbx_struct_assembly_gen.oper_expression '{}'\nloop_\n_pdbx_struct_oper_list.id\n",
        expression);
    for (const int i : {1, 2, 3}) {
      for (const int j : {1, 2, 3})
        text += fmt::format("_pdbx_struct_oper_list.matrix[{}][{}]\n", i, j);
      text += fmt::format("_pdbx_struct_oper_list.vector[{}]\n", i);
    }
    text +=
        "1 1 0 0 0 0 1 0 0 0 0 1 0\n2 0 -1 0 0 1 0 0 0 0 0 1 7\nX0 1 0 0 10 0 1 0 0 0 0 1 "
        "0\nloop_\n";
    for (const std::string& tag :
         split("id type_symbol label_atom_id label_alt_id label_comp_id label_asym_id label_seq_id "
               "Cartn_x Cartn_y Cartn_z occupancy B_iso_or_equiv auth_seq_id",
               " "))
      text += "_atom_site." + tag + "\n";
    write_text(folder / "a.cif", text + "1 S SG . CYS A 1 20 -6 9 1 0 1\n");
  };
  write("(1-2)(1, X0)");
  ASSERT_THAT(simulate("a.cif", fluence), Succeeded());
  expect_intensity_of({sulphur, {{30, -6, 9}, 16, 0}, {{6, 20, 16}, 16, 0}, {{6, 30, 16}, 16, 0}});
  write("1-3");
  EXPECT_THAT(simulate("a.cif"), Refused("an assembly has the unknown operator 3"));
}

TEST_F(EmcStructure, AMapsVoxelsKeepTheirAxesAndSizes) {
  std::vector<double> values(std::size_t{3} * 4 * 5, -1);
  values[0] = 7;
  values[(2 * 4 + 1) * 5 + 4] = 3;
  values[9] = 1;
  const auto write = [&](const std::vector<double>& sides) {
    remove(Path(folder / "a.mrc"));
    write_text(folder / "a.mrc", "");
    io::write_mrc(*table_source("a", values, {3, 4, 5}), Path(folder / "a.mrc"), sides);
  };
  write({2e-10, 3e-10, 5e-10});
  ASSERT_THAT(simulate("a.mrc", fluence + Words{"--level", "2"}), Succeeded());
  expect_intensity_of({{{0, 0, 0}, 7, 0}, {{20, 3, 4}, 3, 0}});
  std::string bytes = read_text(folder / "a.mrc");
  const auto skew = std::bit_cast<std::array<char, 4>>(120.0F);
  std::ranges::copy(skew, bytes.begin() + 60);
  write_text(folder / "a.mrc", bytes);
  EXPECT_THAT(simulate("a.mrc"), Refused("a.mrc has a skew cell"));
  write({});
  EXPECT_THAT(simulate("a.mrc"), Refused("a.mrc has no voxel size"));
}

TEST_F(EmcStructure, FaultsAreRefusedByName) {
  if (!emc::reads_atoms()) GTEST_SKIP() << "this build has no gemmi";
  write_text(folder / "a.pdb",
             pdb_atom("LIG", 'A', carbon, "C") + pdb_atom("LIG", 'B', iron, "QQ"));
  EXPECT_THAT(simulate("a.pdb"), Refused("atom 1 (QQ of LIG 1 in chain B) has an unknown element"));
  write_text(folder / "a.pdb", pdb_atom("HOH", 'A', carbon, "O"));
  EXPECT_THAT(simulate("a.pdb"), Refused("a.pdb has no atoms"));
  write_text(folder / "a.cif", "data_a\nloop_\n_a.b\n_a.c\n1\n");
  EXPECT_THAT(simulate("a.cif"), Refused("cannot read a.cif as mmCIF"));
  write_text(folder / "a.pdb",
             pdb_atom("LIG", 'A', carbon, "C") + pdb_atom("LIG", 'A', {{150, 0, 0}, 6, 0}, "N"));
  EXPECT_THAT(simulate("a.pdb").errors, testing::HasSubstr("a speckle is only 1.2 voxels wide"));
  EXPECT_THAT(simulate("a.pdb", {"--level", "1"}), Refused("--level has no effect on atoms"));
  EXPECT_THAT(simulate("a.pdb", fluence + Words{"--photons", "9"}), Refused("both give"));
  EXPECT_THAT(fourfold(Words{"emc", "simulate", "-o", "b.h5"} + fluence),
              Refused("without a structure"));
}

TEST_F(EmcStructure, RealMoleculesHaveTheirRadiiOfGyration) {
  if (!emc::reads_atoms()) GTEST_SKIP() << "this build has no gemmi";
  FF_NEEDS_DATA(data_file("emc/1EI7.pdb"));
  for (const auto& [name, counts, radius] :
       {std::tuple("1EI7.pdb", "83980 atoms in assembly 1, 552228 electrons", 69.66),
        {"5i55.cif", "4120 atoms in assembly 1, 26080 electrons", 24.96}}) {
    const Outcome outcome =
        fourfold({"emc", "simulate", "--structure", data_file(std::string("emc/") + name),
                  "--distance", "400mm", "--pixel", "1mm", "--wavelength", "5A", "--frames", "5",
                  "-o", "out.h5", "--overwrite"});
    EXPECT_THAT(outcome.out, testing::HasSubstr(counts));
    EXPECT_NEAR(radius_in_truth(1 / 2000.0) / radius, 1, 0.02);
  }
}

}  // namespace
}  // namespace ff::test
