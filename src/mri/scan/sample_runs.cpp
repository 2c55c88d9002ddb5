#include "src/mri/scan/sample_runs.hpp"

namespace ff::mri {
namespace {

/// Each box is as large as its start allows.
void add_boxes(const Source& array, Range coils, Range samples, Reads& reads) {
  const Shape& shape = array->shape();
  while (!samples.empty()) {
    std::size_t axis = shape.size() - 1;
    Index stride = 1;
    while (axis > 1 && samples.begin % (stride * shape[axis]) == 0 &&
           samples.size() >= stride * shape[axis])
      stride *= shape[axis--];
    Box box = whole_box(shape);
    box[0] = coils;
    Index number = samples.begin / stride;
    for (std::size_t outer = axis; outer > 0; number /= shape[outer--])
      box[outer] = Range{0, 1}.shifted(number % shape[outer]);
    box[axis].end = std::min(shape[axis], box[axis].begin + samples.size() / stride);
    samples.begin += box[axis].size() * stride;
    reads.push_back({array, box});
  }
}

class JoinedRuns final : public ArraySource {
 public:
  explicit JoinedRuns(std::vector<SampleRun> runs) : runs_(std::move(runs)) {
    for (const SampleRun& run : runs_) starts_.push_back(starts_.back() + run.samples.size());
    info_ = runs_.at(0).array->info();
    info_.shape = {info_.shape[0], starts_.back()};
  }

  void locate(const Box& box, const Located& visit) const override {
    for (const auto& [array, stored] : reads_in(box)) array->locate(stored, visit);
  }

  void read_stored(const Box& box, Destination to) const override {
    Complex* next = std::get<Complex*>(to);
    for (const auto& [array, stored] : reads_in(box)) {
      const std::vector<Complex> values = read_values<Complex>(*array, stored);
      const Index length = std::ssize(values) / box[0].size();
      for (Index coil = 0; coil < box[0].size(); ++coil)
        std::copy_n(&values[coil * length], length, next + coil * box[1].size());
      next += length;
    }
  }

 private:
  [[nodiscard]] Reads reads_in(const Box& box) const {
    Reads reads;
    for (auto i = std::ranges::upper_bound(starts_, box[1].begin) - starts_.begin() - 1;
         starts_[i] < box[1].end; ++i) {
      const Range part{std::max(starts_[i], box[1].begin), std::min(starts_[i + 1], box[1].end)};
      add_boxes(runs_[i].array, box[0], part.shifted(runs_[i].samples.begin - starts_[i]), reads);
    }
    return reads;
  }

  std::vector<SampleRun> runs_;
  std::vector<Index> starts_{0};
};

}  // namespace

void add_runs(const Series& series, Range samples, std::vector<SampleRun>& runs) {
  for (const Source& part : series.parts) {
    const Index count = element_count(part->shape()) / part->shape()[0];
    const Range inside{std::max<Index>(samples.begin, 0), std::min(samples.end, count)};
    samples = samples.shifted(-count);
    if (inside.begin >= inside.end) continue;
    if (!runs.empty() && runs.back().array == part && runs.back().samples.end == inside.begin) {
      runs.back().samples.end = inside.end;
    } else {
      runs.push_back({part, inside});
    }
  }
}

Reads reads_of(const std::vector<SampleRun>& runs) {
  Reads reads;
  for (const auto& [array, samples] : runs)
    add_boxes(array, {0, array->shape()[0]}, samples, reads);
  return reads;
}

Source join_runs(std::vector<SampleRun> runs) {
  return std::make_shared<JoinedRuns>(std::move(runs));
}

}  // namespace ff::mri
