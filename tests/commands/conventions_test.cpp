// ASTRA's results for every kind of geometry, within the limits that the reference data states.
#include "tests/support/program.hpp"

namespace ff::test {
namespace {

using testing::AllOf;
using testing::Gt;
using testing::Lt;

struct Group {
  std::string name;
  std::string voxel = "1";
  std::string center = "0,0,0";
};

std::vector<Group> astra_groups() {
  return {{"parallel_z"},
          {"parallel_tilted"},
          {"parallel_anisotropic", "1.2,1.2,0.8", "0.75,-0.5,1"},
          {"cone_circular", "0.5"},
          {"cone_tilted"},
          {"cone_anisotropic", "1.3,1,0.8", "0.75,-0.5,1"}};
}

class Conventions : public DeviceCommandTest {
 protected:
  void SetUp() override {
    DeviceCommandTest::SetUp();
    FF_NEEDS_DATA(data_file("tomo/astra_conventions.h5"));
  }

  static std::string stored(const std::string& dataset) {
    return data_file("tomo/astra_conventions.h5:/" + dataset);
  }

  static Words geometry_of(const Group& group) {
    return {"--beam",          group.name.starts_with("cone") ? "cone" : "parallel",
            "--vectors",       stored(group.name + "/vectors"),
            "--voxel",         group.voxel,
            "--volume-center", group.center};
  }

  static Words from_projections(const std::string& command, const std::string& dataset) {
    return {"tomo",    command,    stored(dataset), "--axes",     "row,view,column",
            "--shape", "14,20,26", "--input",       "attenuation"};
  }

  /// Runs take 1 to 4 ranks in turn.
  double error(const Words& job, const std::string& dataset) {
    const int ranks = 1 + runs_++ % 4;
    if (job[1] != "project") return distance(result(job, ranks), read_array(stored(dataset)));
    const Values projections = result(job + Words{"--detector", "22,36"}, ranks, "/projections");
    Values rows_first(projections.size());
    for (std::size_t i = 0; i < projections.size(); ++i)
      rows_first[i] = projections[(i / 36 % 21 * 22 + i / 36 / 21) * 36 + i % 36];
    return distance(rows_first, read_array(stored(dataset)));
  }

 private:
  int runs_ = 0;
};

TEST_P(Conventions, Projectors) {
  for (const Group& group : astra_groups()) {
    SCOPED_TRACE(group.name);
    const Words project = Words{"tomo", "project", stored("object")} + geometry_of(group);
    const Words back = from_projections("backproject", group.name + "/fp_ss1") + geometry_of(group);
    const Words twice{"--supersample", "2"};
    EXPECT_LT(error(project, group.name + "/fp_ss1"), 1e-3);
    EXPECT_LT(error(project + twice, group.name + "/fp_ss2"), 1e-3);
    EXPECT_LT(error(back, group.name + "/bp_ss1"), 1e-3);
    EXPECT_LT(error(back + twice, group.name + "/bp_ss2"), 1e-3);
    EXPECT_THAT(error(back + Words{"--matched"}, group.name + "/bp_ss1"),
                AllOf(Gt(1e-2), Lt(8e-2)));
  }
}

TEST_P(Conventions, Solvers) {
  for (const Group& group : astra_groups()) {
    SCOPED_TRACE(group.name);
    const Words ten = from_projections("recon", group.name + "/fp_ss1") + geometry_of(group) +
                      Words{"--iterations", "10"};
    const Words sirt = ten + Words{"--method", "sirt"};
    const Words cgls = ten + Words{"--method", "cgls"};
    const Words masked{"--volume-mask", stored("volume_mask")};
    const Words bounded{
        "--projection-mask", stored(group.name + "/projection_mask"), "--min", "0", "--max", "1"};
    EXPECT_LT(error(sirt, group.name + "/sirt10"), 1e-3);
    EXPECT_LT(error(sirt + masked + bounded, group.name + "/sirt10_masked"), 1e-3);
    EXPECT_LT(error(cgls + Words{"--no-matched"}, group.name + "/cgls10"), 2e-3);
    EXPECT_LT(error(cgls + masked + Words{"--no-matched"}, group.name + "/cgls10_masked"), 2e-3);
    EXPECT_THAT(error(cgls, group.name + "/cgls10"), AllOf(Gt(2e-3), Lt(6e-2)));
  }
}

TEST_P(Conventions, Fdk) {
  const Words circular = from_projections("recon", "cone_circular/fp_ss1");
  const Words by_vectors = circular + geometry_of({"cone_circular", "0.5"});
  EXPECT_LT(error(by_vectors, "cone_circular/fdk"), 1e-3);
  EXPECT_LT(
      error(by_vectors + Words{"--filter", "hann", "--split", "slabs"}, "cone_circular/fdk_hann"),
      1e-3);
  const Words short_scan =
      from_projections("recon", "cone_short/fp_ss1") + geometry_of({"cone_short", "0.5"});
  for (int turn = 0; turn < 4; ++turn)  // so that this group too meets every rank count
    EXPECT_LT(error(short_scan, "cone_short/fdk_parker"), 1e-3) << turn;
  EXPECT_LT(error(Words{"tomo", "project", stored("object")} + geometry_of({"cone_short", "0.5"}),
                  "cone_short/fp_ss1"),
            1e-3);
  const Words plainly{"--source-distance",
                      "35",
                      "--detector-distance",
                      "17.5",
                      "--pixel",
                      "0.6,0.7",
                      "--voxel",
                      "0.5",
                      "--center",
                      "17.5",
                      "--angles",
                      stored("cone_circular/angles"),
                      "--radians"};
  EXPECT_LT(error(circular + plainly, "cone_circular/fdk"), 1e-3);
}

TEST_P(Conventions, Deformed) {
  const std::string start = stored("deformed/field_start");
  const std::string end = stored("deformed/field_end");
  const Words fields = geometry_of({"deformed"}) + Words{"--deform", start, "--deform-end", end};
  const Words project = Words{"tomo", "project", stored("object")} + fields;
  const Words back = from_projections("backproject", "deformed/fp") + fields;
  EXPECT_LT(error(project, "deformed/fp"), 1e-3);
  EXPECT_LT(
      error(back + Words{"--deform-inverse", start, "--deform-inverse-end", end}, "deformed/bp"),
      1e-3);
  EXPECT_LT(error(project + Words{"--deform-times", stored("deformed/times")}, "deformed/fp"),
            1e-3);
  EXPECT_THAT(error(back, "deformed/bp"),
              AllOf(Gt(1e-3), Lt(5e-2)));  // the true inverse differs in second order
}

FF_ON_BOTH_DEVICES(Conventions);

}  // namespace
}  // namespace ff::test
