// emc.Slicer
#include "api/c/operators/operator.hpp"
#include "kernels/emc/slicing.hpp"
#include "src/emc/data/rotations.hpp"

namespace ff::api {
namespace {

class SlicerOperator final : public Operator {
 public:
  SlicerOperator(Keywords& keywords, Device device) : pixels_(keywords.kept<float>("pixels")) {
    const bool has_rotations = !keywords.is_empty("quat");
    const Source quaternions = has_rotations ? keywords.source("quat") : nullptr;
    std::optional<Index> size;
    Options options;
    options.add("size", size, "the model's side")
        .within(2, emc::ModelGrid::longest_side)
        .required();
    keywords.apply(options);
    if ((has_rotations && !quaternions) || pixels_->shape().size() != 2 || pixels_->extent(1) != 3)
      throw InputError(
          "emc.Slicer needs --pixels as [pixel, 3], and --quat as [rotation, 4 or 5].");
    std::vector<emc::RotationMatrix> matrices;
    if (has_rotations) {
      for (const emc::Rotation& rotation : emc::read_rotations(quaternions))
        matrices.push_back(emc::matrix_of(rotation.quaternion));
    }
    rotations_ = upload(matrices, device);
    const auto side = static_cast<int>(size.value_or(0));
    const int middle = side / 2;
    slicing_ = {
        {side, side, static_cast<float>(middle), false},
        rotations_,
        {reinterpret_cast<const emc::Point*>(pixels_->data()), {pixels_->extent(0)}, device}};
    domain = {side, side, side};
    range = {rotations_.size(), pixels_->extent(0)};
  }

  void forward(const GivenItems& x, const Items& y) override { slicing_.take(x, y); }
  void adjoint(const GivenItems& y, const Items& x) override { slicing_.spread(y, x); }

 private:
  std::shared_ptr<const View<float>> pixels_;
  Array<emc::RotationMatrix> rotations_;
  emc::Slicing slicing_{};
};

}  // namespace

std::unique_ptr<Operator> make_slicer(const Run& run, Keywords& keywords, const Operator*) {
  return std::make_unique<SlicerOperator>(keywords, run.device());
}

}  // namespace ff::api
