#include "src/core/arrays/rearranged.hpp"

namespace ff {
namespace {

class Reordered final : public ArraySource {
 public:
  Reordered(Source source, std::vector<int> axes)
      : source_(std::move(source)), axes_(std::move(axes)) {
    info_ = source_->info();
    info_.shape.clear();
    for (const int axis : axes_) {
      info_.shape.push_back(axis == new_axis ? 1 : source_->shape().at(axis));
    }
    std::vector<int> kept = axes_;
    std::erase(kept, new_axis);
    in_order_ = std::is_sorted(kept.begin(), kept.end());
  }

  void locate(const Box& box, const Located& visit) const override {
    source_->locate(as_stored(box), visit);
  }

  [[nodiscard]] bool copy_on_gpu(const Box& box, const View<float>& floats) const override {
    return in_order_ && source_->copy_on_gpu(as_stored(box), floats);
  }

  void read_stored(const Box& box, Destination to) const override {
    const Box stored = as_stored(box);
    if (in_order_) {
      source_->read(stored, to);
    } else {
      std::visit([&](auto* values) { transpose(stored, shape_of(box), values); }, to);
    }
  }

 private:
  [[nodiscard]] Box as_stored(const Box& box) const {
    Box stored(source_->shape().size());
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      if (axes_[i] != new_axis) stored[axes_[i]] = box[i];
    }
    return stored;
  }

  template <class T>
  void transpose(const Box& stored, const Shape& shape, T* to) const {
    const std::vector<T> values = read_values<T>(*source_, stored);
    Shape strides(axes_.size(), 1);
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      for (std::size_t later = axes_[i] + 1; later < stored.size(); ++later) {
        strides[i] *= stored[later].size();
      }
    }
    const Index length = shape.back();
    for (Index line = 0; line < std::ssize(values) / length; ++line) {
      Index start = 0;
      Index rest = line;
      for (std::size_t i = shape.size() - 1; i-- > 0; rest /= shape[i]) {
        start += rest % shape[i] * strides[i];
      }
      for (Index i = 0; i < length; ++i) *to++ = values[start + i * strides.back()];
    }
  }

  Source source_;
  std::vector<int> axes_;
  bool in_order_ = true;
};

class Section final : public ArraySource {
 public:
  Section(Source source, std::size_t axes, Index number) : source_(std::move(source)) {
    info_ = source_->info();
    const Shape& whole = source_->shape();
    leading_.resize(whole.size() - axes);
    for (std::size_t axis = leading_.size(); axis-- > 0; number /= whole[axis]) {
      leading_[axis] = Range{0, 1}.shifted(number % whole[axis]);
    }
    info_.shape.assign(whole.begin() + std::ssize(leading_), whole.end());
  }

  void locate(const Box& box, const Located& visit) const override {
    source_->locate(as_stored(box), visit);
  }

  [[nodiscard]] bool copy_on_gpu(const Box& box, const View<float>& floats) const override {
    return source_->copy_on_gpu(as_stored(box), floats);
  }

  void read_stored(const Box& box, Destination to) const override {
    source_->read(as_stored(box), to);
  }

 private:
  [[nodiscard]] Box as_stored(const Box& box) const {
    Box stored = leading_;
    stored.insert(stored.end(), box.begin(), box.end());
    return stored;
  }

  Source source_;
  Box leading_;
};

class Selection final : public ArraySource {
 public:
  Selection(Source source, std::vector<Index> frames)
      : source_(std::move(source)), frames_(std::move(frames)) {
    info_ = source_->info();
    info_.shape[0] = std::ssize(frames_);
  }

  void locate(const Box& box, const Located& visit) const override {
    for (const Box& run : runs_of(box)) source_->locate(run, visit);
  }

  void read_stored(const Box& box, Destination to) const override {
    for (const Box& run : runs_of(box)) {
      source_->read(run, to);
      std::visit([&](auto*& values) { values += element_count(shape_of(run)); }, to);
    }
  }

 private:
  /// The source's boxes of consecutive frames.
  [[nodiscard]] std::vector<Box> runs_of(const Box& box) const {
    std::vector<Box> runs;
    for (Index next = box[0].begin; next < box[0].end;) {
      Range& run = runs.emplace_back(box)[0] = {frames_[next], frames_[next]};
      for (; next < box[0].end && frames_[next] == run.end; ++next) ++run.end;
    }
    return runs;
  }

  Source source_;
  std::vector<Index> frames_;
};

}  // namespace

Source with_axes(Source source, std::vector<int> axes) {
  return std::make_shared<Reordered>(std::move(source), std::move(axes));
}

Source reverse_axes(Source source) {
  std::vector<int> axes(source->shape().size());
  std::iota(axes.rbegin(), axes.rend(), 0);
  return with_axes(std::move(source), axes);
}

Source section_of(Source source, std::size_t axes, Index number) {
  const std::size_t given = source->shape().size();
  if (given >= axes) return std::make_shared<Section>(std::move(source), axes, number);
  std::vector<int> padded(axes, new_axis);
  std::iota(padded.end() - static_cast<Index>(given), padded.end(), 0);
  return with_axes(std::move(source), padded);
}

Index section_count(const Shape& shape, std::size_t axes) {
  return element_count(
      {shape.begin(), shape.end() - static_cast<Index>(std::min(axes, shape.size()))});
}

Source select_frames(Source source, std::vector<Index> frames) {
  return std::make_shared<Selection>(std::move(source), std::move(frames));
}

}  // namespace ff
