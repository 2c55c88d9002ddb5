#include "src/emc/formats/panel_frames.hpp"

#include <fmt/format.h>

#include <map>

#include "comm/partition.hpp"
#include "src/core/arrays/rearranged.hpp"
#include "src/emc/data/photons.hpp"
#include "src/emc/formats/cxi_facts.hpp"

namespace ff::emc {
namespace {

/// The datasets that a name with placeholders stands for. Groups that are numbered come in the
/// order of their numbers, with or without leading zeros.
Texts datasets_named(const io::Hdf5File& file, const std::string& name) {
  const std::size_t mark = name.find("/%");
  if (mark == std::string::npos) return file.has(name) ? Texts{name} : Texts();
  Texts members = file.members(mark == 0 ? "/" : name.substr(0, mark));
  std::ranges::sort(members, [](const std::string& a, const std::string& b) {
    return std::pair(a.size(), std::string_view(a)) < std::pair(b.size(), std::string_view(b));
  });
  Texts names;
  for (const std::string& member : members) {
    if (member.starts_with('%')) continue;
    const std::string group = name.substr(0, mark + 1) + Path(member).filename().string();
    std::ranges::move(datasets_named(file, group + name.substr(mark + 2)),
                      std::back_inserter(names));
  }
  return names;
}

Texts required_datasets(const io::Hdf5File& file, const std::string& name, const Geom& geom) {
  Texts names = datasets_named(file, name);
  if (!names.empty()) return names;
  throw InputError(fmt::format("{} names {}, which {} lacks.\n`fourfold info` lists its datasets.",
                               geom.name, name, file.path().string()));
}

/// The frames of one or more datasets in a row, as [frame, pixel].
class FrameStack final : public ArraySource {
 public:
  /// The datasets have those axes. A mask may lack that of the frames.
  FrameStack(const Geom& geom, const Path& path, const std::string& name, std::vector<Index> axes,
             bool is_mask)
      : file_(path), names_(required_datasets(file_, name, geom)), axes_(std::move(axes)) {
    info_.name = fmt::format("{}:{}", path.string(), name);
    for (const std::string& dataset : names_) {
      Shape shape = file_.array(dataset)->shape();
      if (is_mask && shape.size() + 1 == axes_.size()) std::erase(axes_, GeomPanel::frame);
      if (shape.size() != axes_.size()) {
        throw InputError(fmt::format(
            "{}:{} is {}, but {} gives it {} axes.\nName each axis with dim0, dim1 and so on.",
            path.string(), dataset, describe_shape(shape), geom.name, axes_.size()));
      }
      shape = opened(dataset)->shape();
      starts_.push_back(starts_.back() + shape[0]);
      shape.erase(shape.begin());
      if (frame_.empty()) frame_ = shape;
      if (shape == frame_ && starts_.back() <= most_frames) continue;
      throw InputError(
          fmt::format("{}:{} has frames of {}, where {} has {}, or there are over {}.\nConvert "
                      "those apart.",
                      path.string(), dataset, describe_shape(shape), names_[0],
                      describe_shape(frame_), most_frames));
    }
    info_.shape = {starts_.back(), element_count(frame_)};
    if (names_.size() == 1) only_ = opened(names_[0]);
  }

  [[nodiscard]] const Shape& frame_shape() const { return frame_; }

  void locate(const Box& box, const Located& visit) const override {
    if (only_) only_->locate(frames_box(box[0]), visit);
  }

 private:
  [[nodiscard]] Source opened(const std::string& dataset) const {
    std::vector<int> order{new_axis};
    for (int axis = 0; axis < std::ssize(axes_); ++axis)
      (axes_[axis] == GeomPanel::frame ? order[0] : order.emplace_back()) = axis;
    return with_axes(file_.array(dataset), order);
  }

  [[nodiscard]] Box frames_box(Range frames) const {
    Box box = whole_box(frame_);
    box.insert(box.begin(), frames);
    return box;
  }

  void read_stored(const Box& box, Destination to) const override {
    ensure(box[1].size() == shape()[1], "panels are read in whole frames");
    for (Index frame = box[0].begin; frame < box[0].end;) {
      const auto start = std::ranges::upper_bound(starts_, frame) - 1;
      const Range own{frame, std::min(start[1], box[0].end)};
      (only_ ? only_ : opened(names_[start - starts_.begin()]))
          ->read(frames_box(own.shifted(-*start)), to);
      std::visit([&](auto*& next) { next += own.size() * shape()[1]; }, to);
      frame = own.end;
    }
  }

  io::Hdf5File file_;
  Texts names_;
  std::vector<Index> axes_;
  std::vector<Index> starts_{0};
  Shape frame_;
  Source only_;
};

/// Arrays [frame, pixel] side by side.
class JoinedFrames final : public ArraySource {
 public:
  explicit JoinedFrames(std::vector<Source> parts) : parts_(std::move(parts)) {
    info_ = parts_.at(0)->info();
    for (std::size_t i = 1; i < parts_.size(); ++i) {
      info_.shape[1] += parts_[i]->shape()[1];
      if (parts_[i]->shape()[0] == shape()[0]) continue;
      throw InputError(fmt::format(
          "{} has {} frame(s), but {} has {}.\nJoin the modules' frames by their pulses "
          "first.",
          parts_[i]->name(), parts_[i]->shape()[0], name(), shape()[0]));
    }
  }

  void locate(const Box& box, const Located& visit) const override {
    for (const Source& part : parts_) part->locate({box[0], {0, part->shape()[1]}}, visit);
  }

 private:
  void read_stored(const Box& box, Destination to) const override {
    float* first = std::get<float*>(to);
    for (const Source& part : parts_) {
      const Index pixels = part->shape()[1];
      const std::vector<float> values = read_values<float>(*part, {box[0], {0, pixels}});
      for (Index frame = 0; frame < box[0].size(); ++frame)
        std::copy_n(&values[frame * pixels], pixels, first + frame * shape()[1]);
      first += pixels;
    }
  }

  std::vector<Source> parts_;
};

/// The bits that each pixel has in all frames, and in any.
struct MaskBits {
  MaskBits(const ArraySource& mask, const Communicator& ranks)
      : in_all(mask.shape()[1], ~std::uint64_t{0}), in_any(mask.shape()[1]) {
    const Index pixels = mask.shape()[1];
    const Range own = share_of({0, mask.shape()[0]}, ranks.size(), ranks.rank());
    for (const Range frames : frame_blocks(own, pixels)) {
      const std::vector<double> values = read_values<double>(mask, {frames, {0, pixels}});
      for (Index i = 0; i < std::ssize(values); ++i) {
        const auto bits = static_cast<std::uint64_t>(
            std::abs(values[i]) < 0x1p63 ? static_cast<std::int64_t>(values[i]) : -1);
        in_all[i % pixels] &= bits;
        in_any[i % pixels] |= bits;
      }
    }
  }

  std::vector<std::uint64_t> in_all;
  std::vector<std::uint64_t> in_any;
};

PanelLayout layout_in(const Geom& geom, const Path& path, Source& frames) {
  require_file(path);
  if (!io::is_hdf5(path)) {
    throw InputError(
        fmt::format("{} is no HDF5 file, which a geometry needs.\nName the CXI or HDF5 "
                    "file that {} was made for.",
                    path.string(), geom.name));
  }
  std::vector<Source> parts;
  PanelLayout layout(geom, [&](const GeomPanel& panel) {
    const auto stack = std::make_shared<FrameStack>(geom, path, panel.dataset, panel.axes, false);
    parts.push_back(stack);
    return stack->frame_shape();
  });
  frames = parts.size() == 1 ? parts[0] : std::make_shared<JoinedFrames>(parts);
  return layout;
}

}  // namespace

PanelFrames::PanelFrames(const Geom& geom, Path file)
    : path(std::move(file)), layout(layout_in(geom, path, frames)) {}

void PanelFrames::settle(Geom& geom) const {
  const io::Hdf5File file(path);
  std::map<std::string, double> known;
  const auto read = [&](Stated& stated, bool positive) {
    if (stated.dataset.empty()) return;
    const auto [entry, is_new] = known.try_emplace(std::exchange(stated.dataset, {}));
    if (is_new) {
      std::vector<double> values;
      for (const std::string& name : required_datasets(file, entry->first, geom)) {
        const Source array = file.array(name);
        if (element_count(array->shape()) > most_frames) continue;
        std::ranges::copy(read_values<double>(*array, whole_box(array->shape())),
                          std::back_inserter(values));
      }
      const std::string name = fmt::format("{}:{}", path.string(), entry->first);
      const std::optional<double> median = median_of_shots(values, name, positive);
      if (!median)
        throw InputError(
            fmt::format("{} has no usable value.\nGive a number in {}.", name, geom.name));
      entry->second = *median;
    }
    stated.number = entry->second;
  };
  for (GeomPanel& panel : geom.panels) read(panel.distance, false);
  for (Stated& shift : geom.shift) read(shift, false);
  if (geom.wavelength) read(*geom.wavelength, true);
  if (geom.energy) read(*geom.energy, true);
}

void PanelFrames::apply_masks(const Geom& geom, const Communicator& ranks,
                              std::vector<Mask>& masks) const {
  std::map<std::tuple<std::string, std::string, Shape>, MaskBits> known;
  std::vector<double> marks(masks.size());
  for (std::size_t number = 0; number < geom.panels.size(); ++number) {
    const GeomPanel& panel = geom.panels[number];
    const PanelLayout::Place& place = layout.places[number];
    const PanelLayout::Dataset& data = layout.datasets[place.dataset];
    for (const BitMask& mask : panel.masks) {
      const std::tuple key(mask.file, mask.dataset, data.shape);
      if (!known.contains(key)) {
        const FrameStack stack(geom, mask.file.empty() ? path : Path(mask.file), mask.dataset,
                               panel.axes, true);
        if (stack.frame_shape() != data.shape) {
          throw InputError(fmt::format(
              "the mask {} has frames of {}, but {} has {}.\nName a mask of these data.",
              stack.name(), describe_shape(stack.frame_shape()), data.name,
              describe_shape(data.shape)));
        }
        known.try_emplace(key, stack, ranks);
      }
      const MaskBits& bits = known.at(key);
      place.each_pixel([&](Index, Index, Index pixel) {
        if ((~bits.in_all[pixel - data.first] & mask.good_bits) != 0 ||
            (bits.in_any[pixel - data.first] & mask.bad_bits) != 0)
          marks[pixel] = 1;
      });
    }
  }
  ranks.allreduce_in_place(marks);
  for (std::size_t i = 0; i < marks.size(); ++i) masks[i] = marks[i] > 0 ? Mask::ignored : masks[i];
}

}  // namespace ff::emc
