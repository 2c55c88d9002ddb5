// How scans and their trajectories are read.
#include <numbers>

#include "src/io/open_array.hpp"
#include "src/mri/coils/coil_mixing.hpp"
#include "src/mri/formats/scan_file.hpp"
#include "src/mri/scan/basis.hpp"
#include "src/mri/scan/field_map.hpp"
#include "src/mri/scan/image_geometry.hpp"
#include "src/mri/scan/readout_axis.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "tests/support/mri_files.hpp"

namespace ff::test {
namespace {

using mri::ImageGeometry;
using mri::Units;

class MriScans : public testing::Test {
 protected:
  static Complexes samples_of(const mri::Scan& scan, Index series) {
    const Array<Complex> values({scan.coils, scan.series.at(series).samples()}, Device::cpu);
    mri::CoilMixing(scan.coils).load(scan.series[series].parts, {0, scan.coils}, 1, values);
    return download(values);
  }

  /// From the spokes, in cycles per pixel.
  [[nodiscard]] double trajectory_error(const mri::Scan& scan, const ImageGeometry& geometry,
                                        double zoom = 1, Index series = 0) const {
    return distance(columns_of(geometry.trajectory(scan, scan.series.at(series)), 3),
                    columns_of(spokes, 3, zoom));
  }

  [[nodiscard]] mri::Scan mrd(const std::vector<MrdReadout>& records) const {
    write_mrd(file, xml, records);
    return mri::open_scan(file);
  }

  [[nodiscard]] mri::Scan plain(const Values& rows, Index columns = 2) const {
    write_npy(folder / "k.npy", {std::ssize(rows) / columns, columns}, rows);
    return mri::scan_of_trajectory(io::open_array(folder / "k.npy"));
  }

  Scratch folder;
  std::string file = folder / "scan.h5";
  std::string xml = mrd_xml({32, 32, 1, 64, 64, 5}, {32, 32, 1, 64, 64, 5});
  Trajectory spokes = mri::golden_radial(12, 16);
  Complexes samples = complex_noise(2 * Index{192}, 1);
  std::vector<MrdReadout> readouts = readouts_of(samples, 2, columns_of(spokes, 2), 16);
};

TEST_F(MriScans, MrdPassesOverAllThatIsNoImageData) {
  std::vector<MrdReadout> records;
  for (const unsigned flag : {19, 20, 23, 24, 26, 27, 28, 29, 30, 31})
    records.push_back({Complexes(18, 1), {}, 2, {flag}});
  for (MrdReadout readout : readouts_of(samples, 2, columns_of(spokes, 2), 50)) {
    const Index length = std::ssize(readout.data) / 2;
    for (const Index at : {2 * length, length, length, length, Index{0}, Index{0}})
      readout.data.insert(readout.data.begin() + at, NAN);
    readout.trajectory.insert(readout.trajectory.begin(), 4, NAN);
    readout.trajectory.insert(readout.trajectory.end(), 2, NAN);
    readout.numbers = {{"discard_pre", 2}, {"discard_post", 1}, {"average", records.size()}};
    readout.flags = {1, 20, 21, 22, 25};
    records.push_back(readout);
  }
  write_mrd(file, xml, records, "/meas");
  const mri::Scan scan = mri::open_scan(file);
  ASSERT_EQ(scan.series.size(), 1U);
  EXPECT_EQ(samples_of(scan, 0), samples);
  EXPECT_EQ(read_values<Complex>(*scan.series[0].parts[0], {{1, 2}, {49, 101}}),
            Complexes(samples.begin() + 241, samples.begin() + 293));
  EXPECT_EQ(scan.noise.samples->shape(), (Shape{2, 9}));
  EXPECT_LT(trajectory_error(scan, ImageGeometry(scan, {})), 1e-7);
}

TEST_F(MriScans, MrdInterleavedSeriesAreSortedByTheirLabels) {
  std::vector<MrdReadout> records;
  for (const MrdReadout& readout : readouts) {
    for (const char* const label : {"slice", "set", "contrast", "repetition", "phase"}) {
      records.push_back(readout);
      records.back().numbers[label] = 3;
    }
    records.back().data[0] = 7;
  }
  const mri::Scan scan = mrd(records);
  std::vector<mri::Labels> labels;
  labels.reserve(scan.series.size());
  for (const mri::Series& series : scan.series) labels.push_back(series.labels);
  EXPECT_EQ(
      labels,
      (std::vector<mri::Labels>{
          {0, 0, 0, 0, 3}, {0, 0, 0, 3, 0}, {0, 0, 3, 0, 0}, {0, 3, 0, 0, 0}, {3, 0, 0, 0, 0}}));
  EXPECT_EQ(scan.slices(), (std::vector<Range>{{0, 4}, {4, 5}}));
  EXPECT_EQ(samples_of(scan, 4), samples);
  EXPECT_EQ(samples_of(scan, 2)[16], Complex(7));
  EXPECT_LT(trajectory_error(scan, ImageGeometry(scan, {}), 1, 3), 1e-7);
}

TEST_F(MriScans, MrdTrajectoriesInAnyUnit) {
  // Twofold readout oversampling, and the spokes as the encoded y.
  xml = mrd_xml({64, 12, 1, 128, 64, 5}, {32, 32, 1, 64, 64, 5});
  for (const auto& [factor, units] : {std::pair(1.0, Units::cycles_per_pixel),
                                      {2 * std::numbers::pi, Units::radians},
                                      {64, Units::cycles_per_fov},
                                      {32, Units::cycles_per_fov},
                                      {500, Units::cycles_per_metre}}) {
    const mri::Scan scan = mrd(readouts_of(samples, 2, columns_of(spokes, 2, factor), 16));
    const ImageGeometry geometry(scan, {});
    EXPECT_EQ(geometry.units, units) << factor;
    EXPECT_EQ(geometry.kept, (Shape{1, 32, 32}));
    EXPECT_THAT(geometry.voxel, testing::ElementsAre(5, 2, 2));
    EXPECT_LT(trajectory_error(scan, geometry), 1e-6) << factor;
  }
}

TEST_F(MriScans, MrdReconPixelsMayBeFinerButNotCoarser) {
  xml = mrd_xml({32, 32, 1, 64, 64, 5}, {64, 48, 1, 64, 48, 5}, "spiral");
  const mri::Scan finer = mrd(readouts);
  EXPECT_EQ(ImageGeometry(finer, {}).kept, (Shape{1, 48, 64}));
  EXPECT_LT(trajectory_error(finer, ImageGeometry(finer, {}), 0.5), 1e-6);
}

TEST_F(MriScans, MrdCoarserReconPixelsGiveWayToTheEncodedOnes) {
  xml = mrd_xml({32, 32, 1, 64, 64, 5}, {16, 12, 1, 64, 48, 5}, "spiral");
  const mri::Scan scan = mrd(readouts);
  EXPECT_EQ(ImageGeometry(scan, {}).kept, (Shape{1, 24, 32}));
  EXPECT_LT(trajectory_error(scan, ImageGeometry(scan, {})), 1e-6);
}

TEST_F(MriScans, MrdStacksTakeKzFromThePartitionAndKeepTheirWeights) {
  xml = mrd_xml({32, 32, 4, 64, 64, 12}, {32, 32, 3, 64, 64, 9});
  for (std::size_t i = 0; i < spokes.size(); ++i) spokes[i].z = static_cast<double>(i % 5);
  readouts = readouts_of(samples, 2, columns_of(spokes, 3), 16);
  for (std::size_t i = 0; i < readouts.size(); ++i)
    readouts[i].numbers["kspace_encode_step_2"] = static_cast<double>(i % 4);
  for (std::size_t i = 0; i < spokes.size(); ++i)
    spokes[i].z = static_cast<double>(i / 16 % 4) / 4 - 0.5;
  const mri::Scan scan = mrd(readouts);
  const ImageGeometry geometry(scan, {});
  EXPECT_EQ(geometry.weight_column, 2);
  EXPECT_EQ(geometry.solved, (Shape{4, 32, 32}));
  EXPECT_EQ(geometry.kept, (Shape{3, 32, 32}));
  EXPECT_EQ(ImageGeometry(scan, {{}, {}, {1, 32, 32}, {}}).solved, geometry.solved);
  EXPECT_LT(trajectory_error(scan, geometry), 1e-6);
}

TEST_F(MriScans, MrdStacksMayRepeatThePartitionInTheTrajectory) {
  xml = mrd_xml({32, 32, 4, 64, 64, 12}, {32, 32, 3, 64, 64, 9});
  for (const auto& [step, first] : {std::pair(0.25, -0.5), {1, -2}, {1, 0}}) {
    Trajectory stored = spokes;
    for (std::size_t i = 0; i < spokes.size(); ++i) {
      const auto layer = static_cast<double>(i / 16 % 4);
      stored[i].z = first + step * layer;
      spokes[i].z = layer / 4 - 0.5;
    }
    readouts = readouts_of(samples, 2, columns_of(stored, 3), 16);
    for (std::size_t i = 0; i < readouts.size(); ++i)
      readouts[i].numbers["kspace_encode_step_2"] = static_cast<double>(i % 4);
    const mri::Scan scan = mrd(readouts);
    const ImageGeometry geometry(scan, {});
    EXPECT_FALSE(geometry.weight_column);
    EXPECT_EQ(geometry.solved, (Shape{4, 32, 32}));
    EXPECT_LT(trajectory_error(scan, geometry), 1e-6) << first;
  }
}

TEST_F(MriScans, MrdCountsAreNotTakenForSizes) {
  const auto kept = [&](const Values& encoded, const Values& recon, const std::string& kind) {
    xml = mrd_xml(encoded, recon, kind);
    const mri::Scan scan = mrd(readouts);
    return ImageGeometry(scan, {}).kept;
  };
  EXPECT_EQ(kept({8, 12, 1, 64, 64, 5}, {8, 8, 1, 64, 64, 5}, "other"), (Shape{1, 8, 8}));
  EXPECT_EQ(kept({16, 12, 1, 64, 64, 5}, {8, 8, 1, 64, 64, 5}, "spiral"), (Shape{1, 8, 8}));
  EXPECT_EQ(kept({12, 12, 1, 64, 64, 5}, {12, 6, 1, 64, 64, 5}, "radial"), (Shape{1, 12, 12}));
  readouts = readouts_of(samples, 2, columns_of(mri::golden_radial_3d(12, 16), 3), 16);
  EXPECT_EQ(kept({16, 12, 1, 128, 64, 64}, {8, 8, 8, 64, 64, 64}, "radial"), (Shape{8, 8, 8}));
}

TEST_F(MriScans, MrdFaultsAreNamed) {
  const auto refused = [&](const std::function<void(MrdReadout&)>& spoil) {
    std::vector<MrdReadout> records = readouts;
    spoil(records[3]);
    return refusal([&] {
      const mri::Scan scan = mrd(records);
      samples_of(scan, 0);
      ImageGeometry(scan, {});
    });
  };
  EXPECT_THAT(refused([](MrdReadout& r) { r.flags = {54}; }), HasSubstr("compressed"));
  EXPECT_THAT(refused([](MrdReadout& r) { r.numbers["discard_pre"] = 17; }),
              HasSubstr("discards 17 and 0 of only 16"));
  EXPECT_THAT(refused([](MrdReadout& r) { r.numbers["active_channels"] = 3; }),
              HasSubstr("has 3 channels, but record 0 has 2"));
  EXPECT_THAT(refused([](MrdReadout& r) { r.numbers["number_of_samples"] = 99; }),
              HasSubstr("its head announces 198"));
  EXPECT_THAT(refused([](MrdReadout& r) { r.data.push_back(0); }),
              HasSubstr("66 floats in its data"));
  EXPECT_THAT(refused([](MrdReadout& r) { r.data[17] = NAN; }),
              HasSubstr("NaN in coil 1 at sample 49"));
  EXPECT_THAT(refused([](MrdReadout& r) { r.trajectory[2] = INFINITY; }),
              HasSubstr("inf at sample 49"));
  EXPECT_THAT(
      warnings_of([&] { refused([](MrdReadout& r) { r.numbers["kspace_encode_step_2"] = 1; }); }),
      HasSubstr("count is ignored"));
  xml = mrd_xml({32, 32, 4, 64, 64, 8}, {32, 32, 4, 64, 64, 8});
  EXPECT_THAT(refused([](MrdReadout& r) { r.numbers["kspace_encode_step_2"] = 9; }),
              HasSubstr("passes the 4 slices"));
  for (const auto& [header, cause] :
       {std::pair<std::string, std::string>("<a><b></a>", "damaged"),
        {"<ismrmrdHeader/>", "matrixSize/y is missing"},
        {mrd_xml({9000, 32, 1, 9000, 32, 5}, {9000, 32, 1, 9000, 32, 5}), "from 1 to 2048"}}) {
    xml = header;
    EXPECT_THAT(refused([](MrdReadout&) {}), HasSubstr(cause));
  }
}

TEST_F(MriScans, BartDimensionsBecomeSeriesAndShareTheTrajectory) {
  // Two frames, two slices and two averages; only the frames have trajectories of their own.
  const Complexes all = complex_noise(8 * Index{384}, 2);
  write_cfl(folder / "y", {1, 16, 12, 2, 1, 1, 1, 1, 1, 1, 2, 1, 1, 2, 2}, all);
  Values rows = columns_of(spokes, 3, 8);
  for (const float value : columns_of(spokes, 3, 32)) rows.push_back(value);
  write_cfl(folder / "k", {3, 16, 12, 1, 1, 1, 1, 1, 1, 1, 2}, {rows.begin(), rows.end()});
  mri::Scan scan = mri::open_scan(folder / "y");
  scan.trajectory = trajectory_table(io::open_array(folder / "k"), scan);
  ASSERT_EQ(scan.series.size(), 4U);
  EXPECT_EQ(scan.series[2].labels, (mri::Labels{1, 0, 0, 0, 0}));
  const Complexes last = samples_of(scan, 3);
  EXPECT_EQ((Complexes{last[0], last[192], last[384]}),
            (Complexes{all[1152], all[2688], all[1344]}));
  const ImageGeometry geometry(scan, {});
  EXPECT_EQ(geometry.kept, (Shape{1, 32, 32}));
  spokes.insert(spokes.end(), spokes.begin(), spokes.end());
  EXPECT_LT(trajectory_error(scan, geometry, 0.25, 2), 1e-6);
  EXPECT_LT(trajectory_error(scan, geometry, 1, 3), 1e-6);
}

TEST_F(MriScans, TheChallengesLayoutHoldsBartsValuesWithTheCoilFastest) {
  const Path challenge = data_file("mri/cardiac_2coil_challenge.h5");
  FF_NEEDS_DATA(challenge);
  const mri::Scan scan = mri::open_scan(challenge);
  const Complexes all = read_complex(data_file("mri/cardiac_ksp"));
  EXPECT_EQ(samples_of(scan, 0), Complexes(all.begin(), all.begin() + 12800));
  EXPECT_EQ(Complexes(scan.trajectory.values.begin(), scan.trajectory.values.end()),
            read_complex(data_file("mri/cardiac_traj")));
  EXPECT_EQ(ImageGeometry(scan, {}).kept, (Shape{1, 168, 184}));
}

TEST_F(MriScans, TheReadoutsAxisIsFoundInLongScansAndInVolumes) {
  const auto expect_found = [](mri::Trajectory points, const Shape& shape) {
    SCOPED_TRACE(describe_shape(shape));
    mri::round_to_float(points);
    mri::Scan scan;
    scan.sample_shape = shape;
    scan.trajectory.columns = 3;
    for (const mri::KPoint& k : points)
      scan.trajectory.values.insert(scan.trajectory.values.end(), {k.x, k.y, k.z});
    EXPECT_EQ(mri::misplaced_readout_axis(scan), std::nullopt);
    mri::move_axis_last(shape, 0, scan.trajectory);
    std::ranges::rotate(scan.sample_shape, scan.sample_shape.begin() + 1);
    EXPECT_EQ(mri::misplaced_readout_axis(scan), shape.size() - 2);
  };
  expect_found(mri::golden_radial(10'000, 64), {10'000, 64});
  expect_found(mri::spirals(8, 3000, 128), {8, 3000});
  expect_found(mri::golden_radial_3d(600, 512), {600, 512});
  expect_found(mri::golden_radial_3d(600, 512), {20, 30, 512});
  mri::Trajectory stack;
  for (const double kz : {-0.5, -0.25, 0.0, 0.25}) {
    for (mri::KPoint k : mri::golden_radial(30, 512)) {
      k.z = kz;
      stack.push_back(k);
    }
  }
  expect_found(stack, {4, 30, 512});
  expect_found(stack, {120, 512});
}

TEST_F(MriScans, TrajectoriesMustFitTheSamplesAxisByAxis) {
  write_npy(folder / "y.npy", {2, 12, 16}, to_pairs(samples), "<c8");
  const mri::Scan scan = mri::open_scan(folder / "y.npy");
  const auto refused = [&](const Shape& shape) {
    write_npy(folder / "k.npy", shape, Values(element_count(shape)));
    return refusal([&] { trajectory_table(io::open_array(folder / "k.npy"), scan); });
  };
  for (const Shape& fitting : {Shape{12, 16, 2}, {192, 3}, {2, 12, 16}})
    EXPECT_EQ(refused(fitting), "no error");
  EXPECT_THAT(refused({16, 12, 2}), HasSubstr("axes in one order"));
  EXPECT_THAT(refused({16, 3, 4, 2}), HasSubstr("axes in one order"));
  EXPECT_THAT(refused({191, 2}), HasSubstr("is for 191 samples"));
  EXPECT_THAT(refused({12, 16}), HasSubstr("no trajectory's"));
}

TEST_F(MriScans, TitledColumnsMustBeInOrder) {
  const auto outcome = [&](const std::string& title) {
    write_text(file, title + "\n0.1,0.2,1\n");
    return refusal([&] { mri::scan_of_trajectory(io::open_array(file)); });
  };
  EXPECT_EQ(outcome("kx,ky,density"), "no error");
  EXPECT_THAT(outcome("kx,ky,time (s)"), HasSubstr("a trajectory has no times"));
  EXPECT_THAT(outcome("KY,KX,w"), HasSubstr("has KY in column 1"));
  EXPECT_THAT(outcome("# k_y (1/px), k_x (1/px), w"), HasSubstr("has k_y in column 1"));
}

TEST_F(MriScans, TimesUnderTheTitleOfAnotherUnitAreRefused) {
  write_text(folder / "field.txt", "1 2\n3 4\n");
  const mri::Scan scan = plain({0, 0, 0.25, 0, 0.5, 0});
  const auto outcome = [&](const std::string& title) {
    write_text(folder / "times.txt", title + "\n0.5\n1.5\n2.5\n");
    mri::FieldSettings settings;
    settings.map = io::open_array(folder / "field.txt");
    settings.times = io::open_array(folder / "times.txt");
    return refusal([&] { mri::FieldMap::open({}, scan, {1, 2, 2}, settings, false); });
  };
  for (const char* const title : {"time (ms)", "T_US", "# t [\u00B5s]", "time in milliseconds"})
    EXPECT_THAT(outcome(title), HasSubstr("Give times in seconds")) << title;
  for (const char* const title : {"", "time (s)", "t_used", "# seconds, in steps of 10 us"})
    EXPECT_EQ(outcome(title), "no error") << title;
}

TEST_F(MriScans, RowLabelsAndTitlesInABasisAreNamed) {
  const auto read = [&](const std::string& text) {
    write_text(folder / "basis.csv", text);
    return mri::Basis(*io::open_array(folder / "basis.csv"), 3);
  };
  for (const char* const text : {"1 0.5\n2 0.25\n3 0.125\n", "0.1 0.8\n0.25 0.6\n0.9 0\n",
                                 "0.02 1\n0.045 0.5\n0.07 0.25\n", "0.05 1\n0.1 0.5\n0.4 0.25\n"})
    EXPECT_THAT(warnings_of([&] { read(text); }), HasSubstr("rises like a count")) << text;
  for (const char* const text :
       {"1 0\n1 1\n1 2\n", "# time, term\n0 1\n0.6 0\n0.8 0\n", "# T K\n3 1\n2 0\n1 0\n",
        "t1,t2\n1,0.0\n1,1\n1,2\n", "b,1-exp(-t/T1)\n1,0.2\n1,0.5\n1,0.7\n"})
    EXPECT_EQ(warnings_of([&] { EXPECT_EQ(read(text).terms, 2); }), "") << text;
  for (const char* const text :
       {"TI (s),b\n0.02,0.5\n0.05,0.25\n0.3,0.125\n", "# Time b\n0 0.5\n1 0.25\n2 0.125\n",
        "TI (1e-3 s),b\n20,0.5\n50,0.25\n300,0.125\n"})
    EXPECT_THAT(read(text).values,
                testing::ElementsAre(Complex(0.5), Complex(0.25), Complex(0.125)))
        << text;
  for (const char* const text :
       {"TR (ms),b\n12.5,0.5\n11,0.25\n14,0.125\n", "b,TI (s)\n0.5,0.02\n0.25,0.05\n0.125,0.3\n",
        "t,t^2\n1,1\n2,4\n3,9\n", "b,TI (1e-3 s)\n0.5,20\n0.25,50\n0.125,300\n",
        "TR [1e-3 s],b\n12.5,0.5\n11,0.25\n14,0.125\n"})
    EXPECT_THAT(warnings_of([&] { EXPECT_EQ(read(text).terms, 2); }),
                HasSubstr("is taken as a term"))
        << text;
  // With few echoes, the times are not along the longer axis.
  EXPECT_EQ(read("TE,a,b\n2,9,8\n3,7,6\n").values, (std::vector<Complex>{9, 7, 8, 6}));
  EXPECT_EQ(read("TE,a,b\n2,9,8\n3,7,6\n5,5,4\n").values, (std::vector<Complex>{9, 7, 5, 8, 6, 4}));
  EXPECT_EQ(read("TE 2,TE 3,TE 5\n9,8,7\n6,5,4\n").values,
            (std::vector<Complex>{9, 8, 7, 6, 5, 4}));
  EXPECT_THAT(refusal([&] { read("TR,a,b\n3,9,8\n2,7,6\n"); }), HasSubstr("no more than times"));
  EXPECT_THAT(refusal([&] { read("0,1\n1.0,0.5\n1.0,0.25\n1.0,0.125\n"); }),
              HasSubstr("is a title from pandas"));
}

TEST_F(MriScans, AListOfTimesAboveABasisChangesNothing) {
  const auto read = [&](const std::string& text) {
    write_text(folder / "basis.csv", text);
    return mri::Basis(*io::open_array(folder / "basis.csv"), 12).values;
  };
  for (const std::string rows : {"1,9,8\n", "5,9,8\n3,7,6\n", "5,9,8\n3,7,6\n4,2,1\n"}) {
    for (const char* const title : {"# TE (ms): 10, 20, 30\n", "# TE=10 20 30\n",
                                    "TE=10ms,20ms,30ms\n", "# TI [s]: [0.1, 0.2, 0.3]\n"})
      EXPECT_EQ(read(title + rows), read(rows)) << title << rows;
  }
  EXPECT_EQ(read("TE (1e-3 s),0,1\n2,9,8\n3,7,6\n"), (std::vector<Complex>{9, 7, 8, 6}));
  EXPECT_THAT(refusal([&] { read("# columns are echo times\n9 8 7 6\n5 4 3 2\n"); }),
              HasSubstr("echo times\", each row is one time; if not, remove that line"));
}

TEST_F(MriScans, UnitsAreGuessedOrRefused) {
  const auto outcome = [&](double factor, std::optional<Units> units,
                           const Shape& shape = {1, 64, 64}) {
    return refusal(
        [&] { ImageGeometry(plain(columns_of(spokes, 2, factor)), {units, {}, shape, {}}); });
  };
  for (const double factor : {1.0, 1.0000002, 1.05, 2 * std::numbers::pi, 64.0, 66.0, 32.0})
    EXPECT_EQ(outcome(factor, {}), "no error") << factor;
  for (const double factor : {0.3, 1.06, 2.0, 68.0})
    EXPECT_THAT(outcome(factor, {}), HasSubstr("fits no unit")) << factor;
  EXPECT_EQ(outcome(0.3, Units::cycles_per_pixel), "no error");
  EXPECT_THAT(outcome(1.06, Units::cycles_per_pixel), HasSubstr("out of range"));
  EXPECT_THAT(outcome(64, Units::cycles_per_pixel), HasSubstr("looks like cycles-per-fov"));
  EXPECT_THAT(outcome(1, Units::cycles_per_fov), HasSubstr("looks like cycles-per-pixel"));
  EXPECT_THAT(outcome(1, Units::radians), HasSubstr("looks like cycles-per-pixel"));
  EXPECT_THAT(outcome(1, {}, {}), HasSubstr("Give --shape"));
  EXPECT_THAT(outcome(1, {}, {8, 64, 64}), HasSubstr("encodes 1 slice"));
  EXPECT_THAT(refusal([&] {
                ImageGeometry(plain(columns_of(mri::golden_radial_3d(9, 8), 3), 3),
                              {{}, {}, {1, 8, 8}, {}});
              }),
              HasSubstr("encodes z"));
}

}  // namespace
}  // namespace ff::test
