#include "src/emc/formats/panel_layout.hpp"

#include <fmt/format.h>

#include "src/core/text.hpp"

namespace ff::emc {
namespace {

/// What the panel takes of each axis of a frame.
Box box_of_panel(const GeomPanel& panel) {
  Box box;
  for (const Index axis : panel.axes) {
    if (axis >= 0) box.push_back({axis, axis + 1});
    if (axis == GeomPanel::slow) box.push_back(panel.ss);
    if (axis == GeomPanel::fast) box.push_back(panel.fs);
  }
  return box;
}

std::vector<Index> without_frames(std::vector<Index> axes) {
  std::erase(axes, GeomPanel::frame);
  return axes;
}

bool has_same_axes(const GeomPanel& panel, const PanelLayout::Dataset& dataset) {
  return std::ranges::equal(panel.axes, dataset.axes,
                            [](Index a, Index b) { return a == b || std::min(a, b) >= 0; });
}

PanelLayout::Place place_in(const PanelLayout::Dataset& dataset, std::size_t number,
                            const GeomPanel& panel) {
  PanelLayout::Place place{number, dataset.first, 0, 0, panel.fs.size(), panel.ss.size()};
  const Box box = box_of_panel(panel);
  const std::vector<Index> axes = without_frames(panel.axes);
  Index stride = 1;
  for (std::size_t axis = box.size(); axis-- > 0; stride *= dataset.shape[axis]) {
    place.first += box[axis].begin * stride;
    if (axes[axis] == GeomPanel::fast) place.fs = stride;
    if (axes[axis] == GeomPanel::slow) place.ss = stride;
  }
  return place;
}

/// Widens the shape to hold the panel, or if it is `fixed` refuses a panel that it does not hold.
void fit_panel(const Geom& geom, const GeomPanel& panel, bool fixed, Shape& shape) {
  const Box box = box_of_panel(panel);
  shape.resize(box.size());
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    if (fixed && box[axis].end > shape[axis]) {
      const Index kind = without_frames(panel.axes)[axis];
      throw InputError(fmt::format(
          "{}: panel {} reaches {} {}, but a frame of {} is {}.\nName the geometry that was made "
          "for these data.",
          geom.name, panel.name, kind >= 0 ? "module" : (kind == GeomPanel::fast ? "fs" : "ss"),
          box[axis].end - 1, panel.dataset, describe_shape(shape)));
    }
    shape[axis] = std::max(shape[axis], box[axis].end);
  }
}

}  // namespace

PanelLayout::PanelLayout(const Geom& geom, const ShapeOf& shape_of) {
  const auto dataset_of = [&](const GeomPanel& panel) {
    return std::ranges::find(datasets, panel.dataset, &Dataset::name);
  };
  for (const GeomPanel& panel : geom.panels) {
    if (dataset_of(panel) == datasets.end())
      datasets.push_back({panel.dataset, panel.axes, shape_of ? shape_of(panel) : Shape()});
    if (!has_same_axes(panel, *dataset_of(panel))) {
      throw InputError(fmt::format(
          "{}: panel {} gives {} other axes than an earlier one.\nMake their dim0, dim1 "
          "and so on agree, but for a module's index.",
          geom.name, panel.name, panel.dataset));
    }
    fit_panel(geom, panel, shape_of != nullptr, dataset_of(panel)->shape);
  }
  for (Dataset& dataset : datasets) {
    double count = 1;
    for (const Index side : dataset.shape) count *= static_cast<double>(side);
    if (static_cast<double>(pixels) + count > most_pixels) {
      throw InputError(fmt::format("by {}, a frame has over {} pixels.\nCheck its ranges.",
                                   geom.name, most_pixels));
    }
    dataset.first = std::exchange(pixels, pixels + element_count(dataset.shape));
  }
  panel_of_pixel.assign(pixels, -1);
  for (const GeomPanel& panel : geom.panels) {
    const auto own = static_cast<int>(places.size());
    places.push_back(place_in(*dataset_of(panel), dataset_of(panel) - datasets.begin(), panel));
    places.back().each_pixel([&](Index i, Index j, Index pixel) {
      const int other = std::exchange(panel_of_pixel[pixel], own);
      if (other < 0) return;
      throw InputError(
          fmt::format("{}: the panels {} and {} overlap: both have fs {}, ss {} of {}.\nmax_fs and "
                      "max_ss name a panel's last pixel; correct those, or the modules' indices.",
                      geom.name, geom.panels[other].name, panel.name, panel.fs.begin + i,
                      panel.ss.begin + j, panel.dataset));
    });
  }
}

PanelLayout PanelLayout::binned(const Geom& geom, Index bin) const {
  Geom coarse = geom;
  for (GeomPanel& panel : coarse.panels) {
    for (Index* const end : {&panel.fs.begin, &panel.fs.end, &panel.ss.begin, &panel.ss.end}) {
      if (*end % bin != 0) {
        throw InputError(fmt::format(
            "--bin is {}, but panel {} of {} has an edge at {}.\nChoose a bin that divides the "
            "panels' sizes and places.",
            bin, panel.name, geom.name, *end));
      }
      *end /= bin;
    }
  }
  return PanelLayout(coarse, [&](const GeomPanel& panel) {
    Shape shape = std::ranges::find(datasets, panel.dataset, &Dataset::name)->shape;
    const std::vector<Index> axes = without_frames(panel.axes);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] /= axes[axis] < 0 ? bin : 1;
    return shape;
  });
}

}  // namespace ff::emc
