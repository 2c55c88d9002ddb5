// M4: slices like M2, and frames of one, with their coil maps and lambda, from the samples on the
// host to the images there.
#include "jobs/bench/bench.hpp"
#include "kernels/core/device.hpp"
#include "kernels/mri/coils/coil_maps.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/core/arrays/in_memory.hpp"
#include "src/mri/reconstruct.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "src/mri/sense_problem.hpp"
#include "src/mri/specimen.hpp"

namespace ff::jobs {
namespace {

/// Notes the end of each round, and the image that this rank adds in it.
class TimingSink final : public ArraySink {
 public:
  struct Round {
    double clock;
    Traffic traffic;
    std::vector<Complex> image;
  };

  TimingSink(const Shape& shape, Communicator ranks)
      : ArraySink(shape, 2), ranks_(std::move(ranks)) {
    add({}, {nullptr, {0}, Device::cpu});
  }

  void add(const Box&, const View<const float>& values) override {
    const auto* const image = reinterpret_cast<const Complex*>(values.data());
    rounds.push_back({ranks_.clock(), ranks_.traffic(), {image, image + values.size() / 2}});
  }

  std::vector<Round> rounds;  ///< the first is the start

 private:
  Communicator ranks_;
};

std::vector<float> magnitudes_of(const std::vector<Complex>& image) {
  std::vector<float> values(image.size());
  std::ranges::transform(image, values.begin(), [](Complex value) { return std::abs(value); });
  return values;
}

struct SimulatedScan {
  SimulatedScan(const Shape& image, Index coils, mri::Trajectory trajectory, Device device)
      : positions(std::move(trajectory)), samples({coils, std::ssize(positions)}, Device::cpu) {
    const Array<Complex> object = mri::draw_specimen(image, device);
    const Array<Complex> maps(mri::with_coils(image, coils), device);
    const Array<Complex> seen(samples.shape(), device);
    nufft::draw_ring_of_coils(coils, {0, coils}, maps);
    mri::Nufft(mri::Encoding{image, {}}.grid(std::ssize(positions)), upload(positions, device), 1)
        .forward(object, maps, seen);
    add_noise(0.014F, 0, 0, as_floats(seen));  // as `mri simulate` has it
    copy(seen, samples);
    // Estimated maps have a root sum of squares of 1.
    truth = magnitudes_of(download(object));
    const std::vector<float> power = download(mri::total_coil_power(maps, Communicator::self()));
    for (std::size_t i = 0; i < truth.size(); ++i) truth[i] *= std::sqrt(power[i]);
  }

  [[nodiscard]] mri::Scan repeated(Index count, bool as_slices) const {
    mri::Scan scan = mri::scan_of(
        memory_source("the samples", samples),
        memory_source("the trajectory", positions.data(), {NumberType::Kind::real, sizeof(double)},
                      {std::ssize(positions), 3}, Device::cpu));
    scan.series.resize(count, scan.series[0]);
    for (Index number = 0; number < count; ++number) {
      auto& labels = scan.series[number].labels;
      (as_slices ? labels.slice : labels.repetition) = number;
    }
    return scan;
  }

  mri::Trajectory positions;
  Array<Complex> samples;
  std::vector<float> truth;
};

/// Times two rounds, in each of which every rank solves one series. The first has the planning and
/// all else that a job needs only once. Frames share their maps, which come from 8 of them, as in
/// any longer series.
void time_rounds(const Context& own, const BenchSettings& settings, const SimulatedScan& scan,
                 Index side, bool of_slices, const Record& record) {
  const Communicator& ranks = own.ranks;
  mri::Settings recon;
  recon.scan.trajectory = {mri::Units::cycles_per_pixel, mri::ThirdColumn::kz};
  recon.scan.shape = {side, side, side};
  recon.scan.pad = 1;
  recon.scan.delays = {"off"};
  recon.nufft = settings.nufft;
  recon.split = mri::Split::series;
  const Run run = planning_run(own);
  const double start = ranks.clock();
  const mri::Plan plan = mri::plan(
      run, scan.repeated(std::max(ranks.size(), of_slices ? 1 : 8) + 1, of_slices), recon);
  reset_peak_memory(own.device());
  TimingSink sink(plan.shape(), ranks);
  mri::reconstruct(run, plan, sink);
  for (const int round : {1, 2}) {
    const TimingSink::Round& before = sink.rounds.at(round - 1);
    const TimingSink::Round& after = sink.rounds.at(round);
    const Timing timing{
        1000 * ranks.max(after.clock - (round == 1 ? start : before.clock)),
        {after.traffic.bytes - before.traffic.bytes, after.traffic.calls - before.traffic.calls}};
    // Frames repeat the first's equations. A slice has maps and a lambda of its own.
    const bool repeats = round == 2 && !of_slices;
    const double error = ranks.rank() > 0
                             ? 0
                             : relative_error(magnitudes_of(after.image),
                                              repeats ? magnitudes_of(before.image) : scan.truth);
    record(own,
           {fmt::format("{}-{}", round == 1 ? "first" : "next", of_slices ? "slices" : "frames"),
            timing, error, repeats ? 1e-3 : 0.3, peak_memory(own.device())});
  }
}

}  // namespace

void bench_m4(const Context& context, const BenchSettings& settings, const Record& record) {
  const Index side = std::max<Index>(settings.side(192), 24);
  const SimulatedScan scan({side, side, side}, settings.coils.value_or(16),
                           mri::golden_radial_3d(side * side * 4 / 9, 2 * side), context.device());
  on_shares(context, settings.share_of, [&](const Context& own) {
    for (const bool of_slices : {true, false})
      time_rounds(own, settings, scan, side, of_slices, record);
  });
}

}  // namespace ff::jobs
