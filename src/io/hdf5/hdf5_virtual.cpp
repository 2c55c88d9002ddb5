#include "src/io/hdf5/hdf5_virtual.hpp"

#include "kernels/core/boxes.hpp"
#include "src/core/arrays/threads.hpp"
#include "src/io/hdf5/hdf5_types.hpp"
#include "src/io/hdf5/held_dataset.hpp"
#include "src/io/hdf5/virtual_mappings.hpp"

namespace ff::io {
namespace {

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// Of the elements that `from` and `to` pair, those of `to` whose partners lie in `among`.
Handle partners(hid_t from, hid_t to, hid_t among) {
  Handle found(H5Sselect_project_intersection(from, to, among));
  if (!found) throw std::runtime_error("HDF5 cannot follow a virtual dataset: " + hdf5_cause());
  return found;
}

/// A selection that lies in a box, as it lies in memory that holds just that box.
Handle in_memory(const Shape& shape, const Box& box, hid_t selection) {
  return partners(*select_box(shape, box), *dataspace_of(shape_of(box)), selection);
}

/// One mapping. Most are a box of a source, in a box of the same shape but for axes of length 1.
class Tile {
 public:
  explicit Tile(Mapping mapping)
      : mapping_(std::move(mapping)),
        from_(bounds_of(*mapping_.in_source)),
        to_(bounds_of(*mapping_.in_virtual)),
        count_(H5Sget_select_npoints(*mapping_.in_virtual)),
        is_box_(volume_of(to_) == count_ &&
                without_ones(shape_of(from_)) == without_ones(shape_of(to_))) {}

  [[nodiscard]] Index count() const { return count_; }

  void locate(const Shape& shape, const Box& box, const Located& visit) const {
    if (!overlap(box, to_)) return;
    if (is_box_) return mapping_.source->locate(in_source(overlap_of(box, to_)), visit);
    for_each_stretch(shape, overlap_of(box, to_), [&](const Box&, hid_t stored) {
      mapping_.source->locate(bounds_of(stored), visit);
    });
  }

  template <class T>
  void read(const Shape& shape, const Box& box, T* to) const {
    if (!overlap(box, to_)) return;
    const Box part = overlap_of(box, to_);
    if (!is_box_) {
      return for_each_stretch(shape, part, [&](const Box& stretch, hid_t stored) {
        const Handle wanted =
            partners(*mapping_.in_virtual, *mapping_.in_virtual, *select_box(shape, stretch));
        scatter(gather<T>(stored), *in_memory(shape, box, *wanted), to);
      });
    }
    const CommonLines lines(part, part, box, volume_of(part));
    if (lines.count() == 1)
      return mapping_.source->read(in_source(part), to + lines.offsets(0).second);
    const std::vector<T> values = read_values<T>(*mapping_.source, in_source(part));
    for (Index line = 0; line < lines.count(); ++line) {
      const auto [own, other] = lines.offsets(line);
      std::copy_n(&values[own], lines.length(), to + other);
    }
  }

 private:
  [[nodiscard]] Box in_source(const Box& part) const {
    Box stored = from_;
    std::size_t axis = 0;
    for (Range& range : stored) {
      if (range.size() == 1) continue;
      while (to_[axis].size() == 1) ++axis;
      range = part[axis].shifted(range.begin - to_[axis].begin);
      ++axis;
    }
    return stored;
  }

  /// Calls visit(part of the box, its selection in the source) for parts whose values lie close
  /// together there, since the box around them is read.
  void for_each_stretch(const Shape& shape, const Box& box,
                        const std::function<void(const Box&, hid_t)>& visit) const {
    const Handle stored =
        partners(*mapping_.in_virtual, *mapping_.in_source, *select_box(shape, box));
    const hssize_t count = H5Sget_select_npoints(*stored);
    if (count == 0) return;
    if (box[0].size() == 1 || volume_of(bounds_of(*stored)) <= std::max<Index>(count, task_values))
      return visit(box, *stored);
    Box half = box;
    for (const Range rows : split_range(box[0], ceil_div(box[0].size(), 2))) {
      half[0] = rows;
      for_each_stretch(shape, half, visit);
    }
  }

  /// Values are only moved, so any type of their size serves.
  template <class T>
  static hid_t moved_as() {
    return sizeof(T) == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  }

  template <class T>
  [[nodiscard]] std::vector<T> gather(hid_t stored) const {
    const Box around = bounds_of(stored);
    const std::vector<T> all = read_values<T>(*mapping_.source, around);
    std::vector<T> values(H5Sget_select_npoints(stored));
    if (H5Dgather(*in_memory(mapping_.source->shape(), around, stored), all.data(), moved_as<T>(),
                  values.size() * sizeof(T), values.data(), nullptr, nullptr) < 0)
      refuse_dataset(mapping_.source->name(), hdf5_cause());
    return values;
  }

  template <class T>
  void scatter(std::vector<T> values, hid_t places, T* to) const {
    const auto supply = [](const void** data, std::size_t* bytes, void* list) -> herr_t {
      const auto& all = *static_cast<const std::vector<T>*>(list);
      *data = all.data();
      *bytes = all.size() * sizeof(T);
      return 0;
    };
    if (H5Dscatter(supply, &values, moved_as<T>(), places, to) < 0)
      refuse_dataset(mapping_.source->name(), hdf5_cause());
  }

  Mapping mapping_;
  Box from_;
  Box to_;
  Index count_;
  bool is_box_;
};

class VirtualDataset final : public ArraySource {
 public:
  VirtualDataset(hid_t dataset, ArrayInfo info) {
    info_ = std::move(info);
    Mappings mappings = open_mappings(dataset, name());
    info_.shape = mappings.shape;
    for (Mapping& mapping : mappings.list) tiles_.emplace_back(std::move(mapping));
    const Handle layout(H5Dget_create_plist(dataset));
    if (const Handle complex = complex_type_for(*Handle(H5Dget_type(dataset)))) {
      H5Pget_fill_value(*layout, *complex, &complex_fill_);
    } else {
      H5Pget_fill_value(*layout, H5T_NATIVE_DOUBLE, &fill_);
    }
  }

  [[nodiscard]] double mapped_share() const {
    double mapped = 0;
    for (const Tile& tile : tiles_) mapped += static_cast<double>(tile.count());
    return mapped / static_cast<double>(element_count(shape()));
  }

  void locate(const Box& box, const Located& visit) const override {
    for (const Tile& tile : tiles_) tile.locate(shape(), box, visit);
  }

  void read_stored(const Box& box, Destination to) const override {
    std::visit([&](auto* values) { read_tiles(box, values); }, to);
  }

 private:
  template <class T>
  void read_tiles(const Box& box, T* to) const {
    T fill{};
    if constexpr (std::is_same_v<T, Complex>) {
      fill = complex_fill_;
    } else {
      fill = static_cast<T>(fill_);
    }
    const std::vector<Range> pieces = split_range({0, volume_of(box)}, task_values);
    in_parallel(std::ssize(pieces),
                [&](Index i) { std::fill_n(to + pieces[i].begin, pieces[i].size(), fill); });
    for (const Tile& tile : tiles_) tile.read(shape(), box, to);
  }

  std::vector<Tile> tiles_;  ///< where they overlap, the last one counts
  double fill_ = 0;
  Complex complex_fill_{};
};

}  // namespace

Source open_virtual(hid_t dataset, ArrayInfo info, double& mapped) {
  const auto source = std::make_shared<VirtualDataset>(dataset, std::move(info));
  mapped = source->mapped_share();
  return source;
}

}  // namespace ff::io
