#include "src/io/rearranged.hpp"

namespace ff::io {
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

  void read(const Box& box, Destination to) const override {
    Box stored(source_->shape().size());
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      if (axes_[i] != new_axis) stored[axes_[i]] = box[i];
    }
    if (in_order_) {
      source_->read(stored, to);
    } else {
      std::visit([&](auto* values) { transpose(stored, shape_of(box), values); }, to);
    }
  }

 private:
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

class Selection final : public ArraySource {
 public:
  Selection(Source source, std::vector<Index> frames)
      : source_(std::move(source)), frames_(std::move(frames)) {
    info_ = source_->info();
    info_.shape[0] = std::ssize(frames_);
  }

  void read(const Box& box, Destination to) const override {
    Box run = box;
    for (Index next = box[0].begin; next < box[0].end;) {
      run[0] = {frames_[next], frames_[next]};
      for (; next < box[0].end && frames_[next] == run[0].end; ++next) ++run[0].end;
      source_->read(run, to);
      std::visit([&](auto*& values) { values += element_count(shape_of(run)); }, to);
    }
  }

 private:
  Source source_;
  std::vector<Index> frames_;
};

}  // namespace

Source with_axes(Source source, std::vector<int> axes) {
  return std::make_shared<Reordered>(std::move(source), std::move(axes));
}

Source select_frames(Source source, std::vector<Index> frames) {
  return std::make_shared<Selection>(std::move(source), std::move(frames));
}

}  // namespace ff::io
