#include "src/mri/movie_normal.hpp"

#include "src/mri/sense.hpp"
#include "src/mri/toeplitz.hpp"

namespace ff::mri {
namespace {

Space as_rows_of_floats(const Space& images) {
  const Index floats = 2 * element_count({images.whole.begin() + 1, images.whole.end()});
  return part_of_space({images.box[0], {0, floats}}, whole_box({images.whole[0], floats}),
                       images.device, images.holders);
}

}  // namespace

Communicator same_coils(const Run& run, const Plan& plan) {
  const Communicator& row = plan.partition.group;
  return row.size() == 1 ? run.ranks : run.ranks.split(row.rank());
}

Space space_of_movie(const Plan& plan, Index frames, Device device, const Communicator& holders) {
  const Box whole = whole_box(frames_shape(frames, plan.sets(), plan.input->geometry.solved));
  Box own = whole;
  own[0] = share_of(whole[0], holders.size(), holders.rank());
  Space space = part_of_space(own, whole, device, holders);
  space.parts = 2;
  return space;
}

MovieNormal::MovieNormal(const Run& row, const Plan& plan, Measurements& measurements,
                         const View<const Complex>& maps, const Space& images,
                         std::span<const Index> frames, const View<Complex>& right_side)
    : NormalOperator(as_rows_of_floats(images)),
      row_(row.ranks),
      maps_(maps),
      frame_shape_(plan.unknowns()) {
  const bool has_field = plan.input->field.has_value();
  if (!has_field) {
    together_.emplace(
        plan.encoding().normal_grid(plan.input->scan.most_samples()), std::ssize(frames),
        choose_coil_batch(row.device(), maps.extent(0), plan.partition.coil_batch), row.device());
  }
  std::weak_ptr<const NormalTransform> last;
  for (Index i = 0; i < std::ssize(frames); ++i) {
    if (i == 0 || has_field) apart_.emplace_back(plan, maps.extent(0), row.device());
    const SenseProblem problem = apart_.back().select(row, measurements, maps, frames[i]);
    const std::shared_ptr<const NormalTransform> own = apart_.back().normal(row_);
    if (together_) together_->set(i, dynamic_cast<const Toeplitz&>(*own));
    problem.adjoint(right_side.part({i, i + 1}).reshaped(frame_shape_));
    data_squared_ += problem.weighted_energy();
    // Frame by frame, so that the ranks do not change it.
    CoilNormal frame(*own, maps, frame_shape_, row.device(), row_);
    if (own != last.lock()) largest_ = std::max(largest_, largest_eigenvalue(frame));
    last = own;
    row.checkpoints->allow_abort();
  }
  if (together_) apart_.clear();
  data_squared_ = images.holders.allreduce(data_squared_);
  largest_ = images.holders.max(largest_);
}

void MovieNormal::apply(const View<const float>& x, const View<float>& y) {
  const Shape shape = with_coils(frame_shape_, space().shape[0]);
  const View<const Complex> from = floats_as<const Complex>(x, shape);
  const View<Complex> to = floats_as<Complex>(y, shape);
  if (together_) together_->apply(from, maps_, to);
  for (Index i = 0; i < std::ssize(apart_); ++i) {
    apart_[i].normal(row_)->apply(from.part({i, i + 1}).reshaped(frame_shape_), maps_,
                                  to.part({i, i + 1}).reshaped(frame_shape_));
  }
  row_.allreduce(y);
}

Index MovieNormal::bytes(Device device, const ScanInput& input, const NufftSettings& nufft,
                         Index sets, Index frames, int coil_batch) {
  const Encoding encoding = input.encoding(nufft);
  const Index samples = input.scan.most_samples();
  if (!input.field)
    return Toeplitz::bytes_of_frames(encoding.normal_grid(samples), frames, coil_batch, device);
  return frames * (encoding.transform_bytes(samples, coil_batch, sets) + Weighting::bytes(input));
}

}  // namespace ff::mri
