// Frames from continuous scans, and the methods that join them in time.
#include <numbers>

#include "src/mri/scan/trajectories.hpp"
#include "tests/support/mri_program.hpp"
#include "tests/support/stopping.hpp"

namespace ff::test {
namespace {

/// The frames sum over i of curves[i, t] images[i], at every `step`-th time.
Complexes frames_from(const Values& curves, const Complexes& images, Index count, Index step) {
  const Index times = std::ssize(curves) / count;
  const Index voxels = std::ssize(images) / count;
  Complexes frames;
  for (Index time = step / 2; time < times; time += step) {
    for (Index voxel = 0; voxel < voxels; ++voxel) {
      Complex& value = frames.emplace_back();
      for (Index i = 0; i < count; ++i)
        value += curves[i * times + time] * images[i * voxels + voxel];
    }
  }
  return frames;
}

class MriInTime : public MriCommandTest {
 protected:
  static constexpr Index coils = 3;
  static constexpr Index length = 32;

  /// Writes in.h5, of that many spokes, and returns the words that name it.
  [[nodiscard]] Words simulate(const std::string& dynamics, Index spokes) const {
    EXPECT_THAT(
        fourfold({"mri", "simulate", "--shape", "16,16", "--coils", "3", "--dynamics", dynamics,
                  "--readouts", std::to_string(spokes), "-o", "in.h5", "--overwrite"}),
        Succeeded());
    return {"in.h5"};
  }

  [[nodiscard]] Complexes truth(Index step) const {
    return frames_from(read_array(folder / "in.h5:/curves"),
                       read_complex(folder / "in.h5:/tissues"), 7, step);
  }

  [[nodiscard]] std::vector<MrdReadout> records(Index spokes) const {
    return readouts_of(read_complex(folder / "in.h5:/samples"), coils,
                       columns_of(mri::golden_radial(spokes, length), 2), length);
  }

  void write_scan(const std::string& name, const std::vector<MrdReadout>& readouts,
                  float slices = 1) const {
    write_mrd(folder / name, mrd_xml({16, 16, slices, 32, 32, 2 * slices}, {}), readouts);
  }

  [[nodiscard]] Complexes resumed(const Words& job, int first_ranks, int last_ranks) const {
    const Words command =
        Words{"mri", "recon"} + job + Words{"-o", "resumed.h5", "--resume", "--no-preview"};
    remove(Path(folder / "resumed.h5"));
    EXPECT_THAT(run_on(device(), command, first_ranks, told_to_stop()), Stopped());
    EXPECT_THAT(fourfold(command, last_ranks).out, HasSubstr("1 step(s) are done already"));
    return read_complex(folder / "resumed.h5:/image");
  }

  Words maps{"--maps", "in.h5:/maps"};
  Words gridding = maps + Words{"--method", "gridding"};
};
FF_ON_BOTH_DEVICES(MriInTime);

TEST_P(MriInTime, FramesEqualThoseOfAFileInFrames) {
  const Words scan = simulate("uptake", 23);
  std::vector<MrdReadout> readouts = records(23);
  write_scan("continuous.h5", readouts);
  for (int i = 0; i < 23; ++i) readouts[i].numbers["repetition"] = i < 9 ? 0 : 1;
  write_scan("blocks.h5", readouts);
  readouts.resize(20);
  for (int i = 0; i < 20; ++i) readouts[i].numbers["repetition"] = std::floor(i / 5.0);
  write_scan("frames.h5", readouts);
  const Complexes expected = image(Words{"frames.h5"} + gridding);
  const Words cut = gridding + Words{"--frame-readouts", "5"};
  for (const char* const name : {"in.h5", "continuous.h5", "blocks.h5"})
    EXPECT_LT(distance(image(Words{name} + cut), expected), 1e-5) << name;
  EXPECT_THAT(
      fourfold(Words{"mri", "recon"} + scan + cut + Words{"-o", "a.h5", "--export", "a.cfl"}).out,
      HasSubstr("frames: 4 of 5 readouts; 3 of the 23 readouts are dropped"));
  EXPECT_THAT(read_text(folder / "a.hdr"), HasSubstr("16 16 1 1 1 1 1 1 1 1 4 1"));
}

TEST_P(MriInTime, LabelsBinReadoutsWithTheirWeights) {
  std::ignore = simulate("uptake", 12);
  const std::vector<MrdReadout> all = records(12);
  const Values labels{2, 0, -1, 0, 1, 2, 2, 0, -1, 2, 1, 0};
  Values weights = noise(12 * length, 1);
  for (float& weight : weights) weight += 1;
  std::vector<MrdReadout> kept;
  Values kept_weights;
  for (Index i = 0; i < 12; ++i) {
    if (labels[i] < 0) continue;
    kept.push_back(all[i]);
    kept.back().numbers["repetition"] = labels[i];
    kept_weights.insert(kept_weights.end(), &weights[i * length], &weights[i * length] + length);
  }
  write_scan("frames.h5", kept);
  write_npy(folder / "kept.npy", {10, length}, kept_weights);
  const Complexes expected = image(Words{"frames.h5", "--weights", "kept.npy"} + gridding);

  write_npy(folder / "w.npy", {12, length}, weights);
  save("y.npy", {coils, 12, length}, read_complex(folder / "in.h5:/samples"));
  write_npy(folder / "k.npy", {12, length, 2}, columns_of(mri::golden_radial(12, length), 2));
  write_text(folder / "bins.csv",
             "bin\r\n2\r\n0\r\n-1\r\n0\r\n1\r\n2\r\n2\r\n0\r\n-1\r\n2\r\n1\r\n0\r\n\r\n");
  EXPECT_LT(distance(image(Words{"y.npy", "--traj", "k.npy", "--weights", "w.npy", "--frame-labels",
                                 "bins.csv"} +
                               gridding,
                           2),
                     expected),
            1e-5);
}

TEST_P(MriInTime, BartsAveragesRepeatTheFramesAndItsSpokesMustBeItsSecondAxis) {
  const Words cut = maps + Words{"--frame-readouts", "4", "--iterations", "3", "--lambda"};
  const Complexes expected = image(simulate("uptake", 12) + cut + Words{"0.01"});
  Complexes samples = read_complex(folder / "in.h5:/samples");
  const Complexes once = samples;
  samples.insert(samples.end(), once.begin(), once.end());
  Trajectory spokes = mri::golden_radial(12, length);
  Values rows = columns_of(spokes, 3, 16);
  write_cfl(folder / "ksp", {1, length, 12, coils, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2}, samples);
  write_cfl(folder / "traj", {3, length, 12}, {rows.begin(), rows.end()});
  const Words job = Words{"ksp", "--traj", "traj"} + cut + Words{"0.02"};
  EXPECT_LT(distance(image(job), expected), 1e-4);

  const Trajectory stored = spokes;
  for (Index i = 0; i < std::ssize(spokes); ++i) spokes[i % length * 12 + i / length] = stored[i];
  rows = columns_of(spokes, 3, 16);
  write_cfl(folder / "ksp", {1, 12, length, coils}, once);
  write_cfl(folder / "traj", {3, 12, length}, {rows.begin(), rows.end()});
  expect_refused(job, "do not run along its fastest axis");
}

TEST_P(MriInTime, AStackCountsAngles) {
  std::ignore = simulate("uptake", 12);
  const std::vector<MrdReadout> spokes = records(12);
  const auto write_stack = [&](const std::string& name, bool partitions_first, int per_frame) {
    std::vector<MrdReadout> readouts;
    for (int i = 0; i < 24; ++i) {
      const int angle = partitions_first ? i / 2 : i % 12;
      const int partition = partitions_first ? i % 2 : i / 12;
      const int frame = angle / per_frame;
      readouts.push_back(spokes[angle]);
      for (Complex& value : readouts.back().data) value *= static_cast<float>(1 + partition);
      readouts.back().numbers = {{"kspace_encode_step_2", partition}, {"repetition", frame}};
    }
    write_scan(name, readouts, 2);
    return Words{name, "--method",         "gridding", "--pad",
                 "1",  "--delays",         "off",      "--espirit-region",
                 "8",  "--espirit-kernel", "2"};
  };
  const Complexes expected = image(write_stack("frames.h5", true, 6));
  EXPECT_LT(
      distance(image(write_stack("inner.h5", true, 12) + Words{"--frame-readouts", "6"}), expected),
      1e-4);
  write_text(folder / "bins.txt", "0 0 0 0 0 0 1 1 1 1 1 1");
  EXPECT_LT(
      distance(image(write_stack("outer.h5", false, 12) + Words{"--frame-labels", "bins.txt"}),
               expected),
      1e-3);
}

TEST_P(MriInTime, JoinedFramesBeatSingleOnesWithNoOptions) {
  const Words scan = simulate("uptake", 36) + Words{"--frame-readouts", "3"};
  const double apart = magnitude_error(image(scan), truth(3));
  for (const char* const method : {"temporal-tv", "llr"})
    EXPECT_LT(magnitude_error(image(scan + Words{"--method", method}), truth(3)), 0.6 * apart)
        << method;
}

TEST_P(MriInTime, ABasisRecoversAnInversion) {
  const Words scan = simulate("inversion", 64) + Words{"--basis", "in.h5"};
  const Values basis = read_array(folder / "in.h5:/basis");
  const Complexes terms = image(scan + Words{"--method", "llr"});
  EXPECT_LT(magnitude_error(frames_from(basis, terms, 4, 1), truth(1)), 0.1);
  EXPECT_THAT(read_array(folder / "out.h5:/series"),
              testing::ElementsAre(0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 3, 0, 0, 0));
  const Words brief = scan + Words{"--iterations", "6"};
  EXPECT_LT(distance(resumed(brief, 2, 4), image(brief)), 1e-3);
}

TEST_P(MriInTime, ABasisThatMissesTheSignalIsNamedAsACause) {
  const Words scan = simulate("inversion", 64) + maps;
  save("constant.npy", {1, 64}, Complexes(64, 1));
  const Outcome outcome =
      fourfold(Words{"mri", "recon"} + scan + Words{"--basis", "constant.npy", "-o", "out.h5"});
  EXPECT_THAT(outcome, Succeeded());
  EXPECT_THAT(outcome.errors, HasSubstr("a basis that does not span the signal"));
}

TEST_P(MriInTime, ABasisSpansFramesOrATrainThatRepeats) {
  const Words scan =
      simulate("inversion", 24) + maps + Words{"--lambda", "0.01", "--iterations", "8"};
  const Complexes basis = complex_noise(12, 1);
  save("frames.npy", {2, 6}, basis);
  save("turned.npy", {6, 2}, transposed(basis, 2));
  Complexes held;
  Complexes repeated;
  for (Index i = 0; i < 48; ++i) {
    held.push_back(basis[i / 4]);
    repeated.push_back(basis[i / 24 * 6 + i % 6]);
  }
  save("held.npy", {2, 24}, held);
  save("repeated.npy", {2, 24}, repeated);
  EXPECT_LT(distance(image(scan + Words{"--basis", "frames.npy", "--frame-readouts", "4"}),
                     image(scan + Words{"--basis", "held.npy"})),
            1e-5);
  EXPECT_LT(distance(image(scan + Words{"--basis", "turned.npy"}),
                     image(scan + Words{"--basis", "repeated.npy"})),
            1e-5);
}

TEST_P(MriInTime, ABasisIsGriddedWhereItsFiltersDoNotFit) {
  std::ignore = simulate("inversion", 24);
  save("basis.npy", {12, 24}, complex_noise(288, 1));
  const Words scan =
      maps + Words{"in.h5", "--basis", "basis.npy", "--lambda", "0.1", "--iterations", "5"};
  const Complexes filtered = image(scan);
  EXPECT_LT(distance(image(scan + Words{"--grid-basis"}), filtered), 2e-3);
  const Words tight = scan + Words{"--memory-limit", "1.4MB"};
  EXPECT_THAT(fourfold(Words{"mri", "recon"} + tight + Words{"-o", "a.h5"}).out,
              HasSubstr("filters do not fit"));
  EXPECT_LT(distance(read_complex(folder / "a.h5:/image"), filtered), 2e-3);
  EXPECT_THAT(
      fourfold(Words{"mri", "recon"} + tight + Words{"--no-grid-basis", "-o", "b.h5"}).errors,
      HasSubstr("memory"));
  expect_refused({"in.h5", "--grid-basis"}, "add --basis");
}

TEST_P(MriInTime, AnyGridResumesAndGivesOneRanksAnswer) {
  const Words scan = simulate("uptake", 24) + Words{"--frame-readouts", "8", "--iterations", "12"};
  const Words varied =
      scan + Words{"--method", "temporal-tv", "--cyclic", "--lambda-space", "0.01"};
  const Complexes alone = image(varied);
  EXPECT_LT(distance(image(varied + Words{"--frame-ranks", "2"}, 4), alone), 1e-3);
  EXPECT_LT(distance(resumed(varied + Words{"--split", "series"}, 4, 2), alone), 1e-3);
  const Words blocks = scan + Words{"--method", "llr", "--block", "5", "--espirit-sets", "2"};
  EXPECT_LT(distance(resumed(blocks + Words{"--split", "series"}, 2, 5), image(blocks)), 1e-3);
}

TEST_P(MriInTime, EachSliceIsAMovieAlongTheLabelThatVaries) {
  const Words method =
      maps + Words{"--method", "temporal-tv", "--iterations", "10", "--lambda", "0.05"};
  const Words scan = simulate("uptake", 24) + method + Words{"--frame-readouts", "8"};
  const Complexes cyclic = image(scan + Words{"--cyclic"});
  EXPECT_GT(distance(image(scan), cyclic), 0.01);
  std::vector<MrdReadout> readouts;
  for (const int slice : {0, 1}) {
    for (MrdReadout readout : records(24)) {
      readout.numbers = {{"slice", slice}, {"phase", readouts.size() % 24 / 8}};
      readouts.push_back(readout);
    }
  }
  write_scan("cine.h5", readouts);
  Complexes twice = cyclic;
  twice.insert(twice.end(), cyclic.begin(), cyclic.end());
  EXPECT_LT(distance(image(Words{"cine.h5"} + method, 2), twice), 1e-3);
  Values labels(48);
  labels[0] = 1;
  write_npy(folder / "bins.npy", {48}, labels);
  expect_refused({"cine.h5", "--frame-labels", "bins.npy"}, "frame 1 is empty");
}

TEST_P(MriInTime, AUniformFieldOnlyTurnsTheSamples) {
  std::ignore = simulate("inversion", 24);
  Complexes samples = read_complex(folder / "in.h5:/samples");
  const auto write = [&](const std::string& name) {
    save(name, {coils, 24, length}, samples);
    return Words{name, "--traj", "k.npy", "--iterations", "5", "--lambda", "0.01"} + maps;
  };
  write_npy(folder / "k.npy", {24, length, 2}, columns_of(mri::golden_radial(24, length), 2));
  const Words plain = write("plain.npy");
  for (Index i = 0; i < std::ssize(samples); ++i)
    samples[i] *=
        std::polar(1.0F, -2 * std::numbers::pi_v<float> * 0.01F * static_cast<float>(i % length));
  write_npy(folder / "field.npy", {16, 16}, Values(256, 100));
  const Words turned = write("turned.npy") + Words{"--field-map", "field.npy", "--dwell", "100us"};
  for (const Words& method :
       {Words{"--basis", "in.h5"}, {"--method", "temporal-tv", "--frame-readouts", "8"}})
    EXPECT_LT(distance(image(turned + method), image(plain + method)), 5e-3) << method[0];
}

TEST_P(MriInTime, BadInputIsRefusedByName) {
  const Words scan = simulate("inversion", 6);
  const auto labelled = [&](const std::string& labels) {
    write_text(folder / "bins.txt", labels);
    return scan + Words{"--frame-labels", "bins.txt"};
  };
  expect_refused(labelled("0 0 1 1"), "but in.h5:/samples has 6 readouts", 2);
  expect_refused(labelled("1 1 1 2 2 2"), "frame 0 is empty");
  expect_refused(labelled("-1 -1 -1 -1 -1 -1"), "frame 0 is empty");
  expect_refused(labelled("0 0 0.5 1 1 1"), "label 2 of bins.txt is 0.5");
  expect_refused(labelled("0 0 0 1 1 1e9"), "label 5 of bins.txt");
  expect_refused(scan + Words{"--frame-readouts", "7"}, "has only 6");
  expect_refused(scan + Words{"--method", "llr"}, "has only one frame along repetition");
  expect_refused(scan + Words{"--ridge", "1"}, "--ridge has no effect on cg");
  expect_refused(scan + Words{"--method", "llr", "--frame-readouts", "2", "--frame-ranks", "2"},
                 "divides them");
  write_npy(folder / "basis.npy", {2, 4}, noise(8, 1));
  expect_refused(scan + Words{"--basis", "basis.npy"}, "has 4 time points");
  expect_refused(scan + Words{"--basis", "basis.npy", "--frame-readouts", "2"}, "has 3 frame(s)");
  write_cfl(folder / "wide", {1, 1, 1, 1, 1, 3, 6}, complex_noise(18, 1));
  expect_refused(scan + Words{"--basis", "wide"}, "no more than times");
  write_npy(folder / "basis.npy", {2, 3}, {1, 2, 3, 0, 0, 0});
  expect_refused(scan + Words{"--basis", "basis.npy"},
                 "term 1 of the basis basis.npy is all zeros");
}

TEST_P(MriInTime, TheReferenceScansMeetTheirLimits) {
  FF_NEEDS_DATA(data_file("mri/dynamic.h5"));
  const auto stored = [](const std::string& name) {
    return data_file("mri/dynamic.h5:/" + name).string();
  };
  const auto frames_of = [&](const std::string& curves, Index step) {
    const Values labels = read_array(stored("labels"));
    Complexes tissues(6 * labels.size());
    for (std::size_t i = 0; i < labels.size(); ++i)
      tissues[std::lround(labels[i]) * labels.size() + i] = 1;
    return frames_from(read_array(stored(curves)), tissues, 6, step);
  };
  const Words given{"--traj", stored("k"), "--maps", stored("maps")};
  const Words uptake = given + Words{stored("contrast"), "--frame-readouts", "8", "--method"};
  EXPECT_LT(distance(image(uptake + Words{"temporal-tv", "--lambda", "0.01", "--ridge", "0.003"}),
                     read_complex(stored("tv"))),
            1e-2);
  EXPECT_LT(
      distance(image(uptake + Words{"llr", "--lambda", "0.02"}), frames_of("contrast_curves", 8)),
      0.065);
  const Words inversion =
      given + Words{stored("inversion"), "--basis", stored("basis"), "--lambda"};
  EXPECT_LT(distance(image(inversion + Words{"0.001", "--tolerance", "1e-5"}),
                     read_complex(stored("coefficients"))),
            3e-3);
  const Complexes terms = image(inversion + Words{"0.003", "--method", "llr"});
  EXPECT_LT(distance(frames_from(read_array(stored("basis")), terms, 4, 1),
                     frames_of("inversion_curves", 1)),
            0.075);
}

}  // namespace
}  // namespace ff::test
