#include "jobs/commands.hpp"
#include "jobs/mri/results.hpp"
#include "jobs/output/result_job.hpp"
#include "kernels/mri/coils/coil_maps.hpp"
#include "kernels/solve/vector_ops.hpp"
#include "src/mri/coils/coil_share.hpp"
#include "src/mri/forward.hpp"
#include "src/mri/scan/delays.hpp"
#include "src/mri/scan/trajectories.hpp"
#include "src/mri/specimen.hpp"

namespace ff::jobs {
namespace {

using mri::Dynamics;

enum class Pattern : std::uint8_t { radial, spiral, radial_3d };

class MriSimulate final : public ResultJob {
 public:
  void declare(Options& options) override {
    output_.declare(options, "/truth as .npy or .cfl").required();
    options.heading("Scan");
    options.add("object", fruit_, Choices<bool>{{"phantom", false}, {"fruit", true}},
                "What is scanned");
    options.add("trajectory", pattern_,
                Choices<Pattern>{{"radial", Pattern::radial},
                                 {"spiral", Pattern::spiral},
                                 {"radial-3d", Pattern::radial_3d}},
                "How k-space is sampled");
    options.add("shape", shape_, "The image's size in pixels (default: 192,192, or 48,48,48)")
        .shown_as("[Z,]Y,X")
        .length({2, 3})
        .within(1, nufft::longest_image_side);
    options.add("coils", coils_, "How many coils lie around the object").within(1, mri::most_coils);
    options
        .add("readouts", readouts_,
             "Spokes or spiral arms (default: the side, 16, or half the side squared; twice that "
             "with --dynamics)")
        .within(1, 1e8);
    options
        .add("samples", samples_,
             "In each readout (default: about two for each pixel of its length)")
        .within(1, 1e8);
    options.add("dynamics", dynamics_,
                Choices<Dynamics>{{"none", Dynamics::none},
                                  {"uptake", Dynamics::uptake},
                                  {"inversion", Dynamics::inversion}},
                "How the object changes from readout to readout: by taking up a contrast agent, or "
                "recovering from an inversion");
    options.add("delays", delays_, "Gradient delays in samples, which the stored trajectory lacks")
        .shown_as("XX,YY,XY")
        .length({3})
        .within(-10, 10);
    options.add("snr", snr_, "The object's largest value over the noise in a sample")
        .within(1e-3, 1e9);
    options.add("noise", noise_, "Add normal noise");
  }

  void run(const Context& context) override {
    complete();
    const Index count = *readouts_ * *samples_;
    context.log.note("{} coil(s), {} readouts of {} samples, for an image of {}", coils_,
                     *readouts_, *samples_, describe_shape(shape_));
    const mri::Encoding encoding{shape_, {.tolerance = 1e-5}};
    const int coil_batch = mri::plan_forward_coils(context, coils_, encoding,
                                                   dynamics_ == Dynamics::none ? count : 2 * count,
                                                   dynamics_ == Dynamics::none ? 1 : 2);
    Outputs outputs(context, output_,
                    plain_array("/truth", shape_, {shape_.rbegin(), shape_.rend()}));
    if (output_.dry_run) return;

    const Device device = context.device();
    const Range own = mri::own_coils(context, coils_);
    const mri::Trajectory positions = trajectory();
    const Array<Complex> truth = (fruit_ ? mri::draw_fruit : mri::draw_specimen)(shape_, device);
    const Array<Complex> maps({own.size(), shape_[0], shape_[1], shape_[2]}, device);
    const Array<Complex> samples({own.size(), count}, device);
    nufft::draw_ring_of_coils(coils_, own, maps);
    const mri::Nufft transform(encoding.grid(count), upload(delayed(positions), device),
                               coil_batch);
    dynamics_ == Dynamics::none ? transform.forward(truth, maps, samples)
                                : scan_tissues(transform, maps, samples);
    for (Index coil = 0; noise_ && coil < own.size(); ++coil) {
      add_noise(static_cast<float>(std::sqrt(0.5) / snr_), output_.seed, own.begin + coil,
                as_floats(samples.part({coil, coil + 1})));
    }
    outputs.write([&](io::ResultFile& file) {
      file.write<Complex>("/samples", {coils_, count}, {own, {0, count}}, samples,
                          {{"axes", "coil,sample"},
                           {"readout_length", std::vector{static_cast<double>(*samples_)}}});
      write_trajectory(file, positions, shape_);
      const Shape all_maps{1, coils_, shape_[0], shape_[1], shape_[2]};
      Box part = whole_box(all_maps);
      part[1] = own;
      file.write<Complex>("/maps", all_maps, part, maps, {{"axes", "slice,coil,z,y,x"}});
      file.write_whole<Complex>("/truth", shape_, truth, {{"axes", "z,y,x"}});
      if (dynamics_ != Dynamics::none) write_dynamics(file, context);
    });
  }

 private:
  void scan_tissues(const mri::Nufft& transform, const View<const Complex>& maps,
                    const View<Complex>& samples) const {
    const std::vector<double> curves = tissue_curves(dynamics_, *readouts_);
    std::vector<float> factors(transform.samples());
    fill(as_floats(samples), 0);
    for (Index tissue = 0; tissue < mri::tissue_count; ++tissue) {
      for (Index i = 0; i < std::ssize(factors); ++i)
        factors[i] = static_cast<float>(curves[tissue * *readouts_ + i / *samples_]);
      transform.add_forward(mri::draw_tissue(tissue, shape_, samples.device()), maps,
                            upload(factors, samples.device()), samples);
    }
  }

  void write_dynamics(io::ResultFile& file, const Context& context) const {
    const Shape all = mri::with_coils(shape_, mri::tissue_count);
    file.create<Complex>("/tissues", all, {{"axes", "tissue,z,y,x"}});
    for (Index tissue = 0; tissue < mri::tissue_count; ++tissue) {
      const Index count = context.ranks.rank() == 0 ? 1 : 0;
      Box part = whole_box(all);
      part[0] = {tissue, tissue + count};
      const Array<Complex> image = mri::draw_tissue(tissue, shape_, context.device());
      file.write_part<Complex>("/tissues", part, image.reshaped(shape_of(part)));
    }
    file.write_table("/curves", {mri::tissue_count, *readouts_},
                     tissue_curves(dynamics_, *readouts_), {{"axes", "tissue,readout"}});
    if (dynamics_ != Dynamics::inversion) return;
    file.write_table("/basis", {mri::inversion_terms, *readouts_}, mri::inversion_basis(*readouts_),
                     {{"axes", "term,readout"}});
  }

  void complete() {
    const bool volume = pattern_ == Pattern::radial_3d;
    if (shape_.empty()) shape_ = volume ? Shape{48, 48, 48} : Shape{192, 192};
    shape_ = mri::as_volume(shape_);
    if ((shape_[0] > 1) != volume) {
      throw InputError(
          fmt::format("the shape {} does not suit that trajectory.\nA volume goes with radial-3d, "
                      "and one slice with radial or spiral.",
                      describe_shape(shape_)));
    }
    const bool spiral = pattern_ == Pattern::spiral;
    const bool changes = dynamics_ != Dynamics::none;
    refuse_idle({{"dynamics", changes && fruit_}}, "on the fruit", "drop --object");
    const Index spokes = (changes ? 2 : 1) * (volume ? ceil_div(side() * side(), 2) : side());
    readouts_ = readouts_.value_or(spiral ? 16 : spokes);
    if (changes && (spiral || *readouts_ < mri::inversion_terms)) {
      throw InputError(
          fmt::format("--dynamics needs at least {} spokes at golden angles.\nUse a radial "
                      "--trajectory, with more --readouts.",
                      mri::inversion_terms));
    }
    samples_ = samples_.value_or(spiral ? ceil_div(4 * side() * side(), *readouts_) : 2 * side());
    if (*readouts_ * *samples_ > nufft::most_samples) {
      throw InputError(
          fmt::format("{} readouts of {} samples are over the limit of {} samples.\nAsk for fewer.",
                      *readouts_, *samples_, nufft::most_samples));
    }
  }

  [[nodiscard]] Index side() const { return *std::max_element(shape_.begin(), shape_.end()); }

  [[nodiscard]] mri::Trajectory trajectory() const {
    if (pattern_ == Pattern::spiral) return mri::spirals(*readouts_, *samples_, side());
    return (pattern_ == Pattern::radial ? mri::golden_radial : mri::golden_radial_3d)(*readouts_,
                                                                                      *samples_);
  }

  [[nodiscard]] mri::Trajectory delayed(mri::Trajectory positions) const {
    mri::Delays delays;
    std::ranges::copy(delays_, delays.numbers.begin());
    if (delays.any()) delays.apply(positions);
    return positions;
  }

  bool fruit_ = false;
  std::vector<double> delays_;
  Pattern pattern_ = Pattern::radial;
  Dynamics dynamics_ = Dynamics::none;
  Shape shape_;
  Index coils_ = 8;
  std::optional<Index> readouts_;
  std::optional<Index> samples_;
  double snr_ = 50;
  bool noise_ = true;
};

}  // namespace

Command mri_simulate_command() {
  return {"mri simulate", "Write a radial or spiral scan of a test object, and the truth",
          "--trajectory spiral --coils 12 -o scan.h5", make_job<MriSimulate>};
}

}  // namespace ff::jobs
