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

MovieNormal::MovieNormal(const Run& row, const Plan& plan, Measurements& measurements,
                         const View<const Complex>& maps, const Space& images,
                         std::span<const Index> frames, const View<Complex>& right_side)
    : NormalOperator(as_rows_of_floats(images)),
      row_(row.ranks),
      maps_(maps),
      frame_shape_(plan.unknowns()) {
  for (Index i = 0; i < std::ssize(frames); ++i) {
    if (i == 0 || plan.input->field) operators_.emplace_back(plan, maps.extent(0), row.device());
    const SenseProblem problem = operators_.back().select(row, measurements, maps, frames[i]);
    frames_.push_back(operators_.back().normal(row_, i > 0 ? frames_[0].get() : nullptr));
    problem.adjoint(right_side.part({i, i + 1}).reshaped(frame_shape_));
    data_squared_ += problem.weighted_energy();
    row.checkpoints->allow_abort();
  }
  if (!plan.input->field) operators_.clear();
  data_squared_ = images.holders.allreduce(data_squared_);
}

void MovieNormal::apply(const View<const float>& x, const View<float>& y) {
  const Shape& rows = space().shape;
  for (Index i = 0; i < rows[0]; ++i) {
    CoilNormal(*frames_[i], maps_, frame_shape_, x.device(), Communicator::self())
        .apply(x.reshaped(rows).part({i, i + 1}), y.reshaped(rows).part({i, i + 1}));
  }
  row_.allreduce(y);
}

// Frame by frame, so that the ranks do not change it.
double MovieNormal::largest_of_frames() const {
  double largest = 0;
  for (std::size_t i = 0; i < frames_.size(); ++i) {
    if (i > 0 && frames_[i] == frames_[i - 1]) continue;
    CoilNormal frame(*frames_[i], maps_, frame_shape_, space().device, row_);
    largest = std::max(largest, largest_eigenvalue(frame));
  }
  return space().holders.max(largest);
}

Index MovieNormal::bytes_per_frame(const ScanInput& input, const NufftSettings& nufft, Index sets,
                                   int coil_batch) {
  const Encoding encoding = input.encoding(nufft);
  const Index samples = input.scan.most_samples();
  return input.field ? encoding.transform_bytes(samples, coil_batch, sets) + Weighting::bytes(input)
                     : Toeplitz::filter_bytes(encoding.normal_grid(samples));
}

}  // namespace ff::mri
