#include "src/holo/views/light_field.hpp"

#include <fmt/format.h>

#include <cmath>

#include "src/core/arrays/dataset_reader.hpp"
#include "src/core/arrays/rearranged.hpp"

namespace ff::holo {
namespace {

Box box_of_view(const Shape& shape, Index number) {
  Box box = whole_box(shape);
  box[0] = Range{0, 1}.shifted(number / shape[1]);
  box[1] = Range{0, 1}.shifted(number % shape[1]);
  return box;
}

Image read_array_view(const ArraySource& array, Image view, Index number) {
  const std::vector<float> values = read_values<float>(array, box_of_view(array.shape(), number));
  view.allocate();
  const bool integer = array.info().integer;
  for (Index i = 0; i < std::ssize(values); ++i) {
    if (!integer && values[i] != std::clamp(values[i], 0.0F, 1.0F)) {
      throw InputError(fmt::format("{} has the value {:g}.\nReal values must lie from 0 to 1.",
                                   array.name(), values[i]));
    }
    view.set_level(i, static_cast<int>(integer ? values[i] : std::round(values[i] * 65535)));
  }
  return view;
}

}  // namespace

Reads LightField::reads_of(const std::vector<Index>& views) const {
  Reads reads;
  if (!array) return reads;
  for (const Index view : views) reads.push_back({array, box_of_view(array->shape(), view)});
  return reads;
}

LightField light_field_of(const Source& array) {
  const Shape& shape = array->shape();
  const ArrayInfo& info = array->info();
  constexpr Index most_channels = 4;
  const bool shaped =
      shape.size() == 5 ? shape[4] <= most_channels : shape.size() == 4 && shape[3] > most_channels;
  if (!shaped || info.complex || (info.integer && info.type != "uint8" && info.type != "uint16")) {
    throw InputError(
        fmt::format("{} is {} {}.\nA light field is [v, u, y, x, colour], of uint8, uint16 or "
                    "reals from 0 to 1.",
                    array->name(), describe_shape(shape), info.type));
  }
  const Shape grid{shape[0], shape[1]};
  if (std::ranges::max(grid) > longest_grid) {
    throw InputError(
        fmt::format("{} claims {} views, over the limit of {} along an axis.\nA light field is [v, "
                    "u, y, x, colour].",
                    array->name(), describe_shape(grid), longest_grid));
  }
  const Index channels = shape.size() == 5 ? shape[4] : 1;
  const Image format{shape[2], shape[3], channels < 3 ? 1 : 3, channels % 2 == 0,
                     info.type == "uint8" ? 8 : 16};
  return {.name = array->name(),
          .grid = grid,
          .format = format,
          .description = "as an array",
          .open = [=] { return [=](Index view) { return read_array_view(*array, format, view); }; },
          .array = array,
          .order_is_stated = text_attribute(*array, "axes") == "v,u,y,x,colour"};
}

LightField stack_as_views(const Source& stack) {
  const Shape& shape = stack->shape();
  if (shape.size() != 4 || (shape[1] != 1 && shape[1] != 3)) {
    throw InputError(
        fmt::format("{} is {}, but --depths makes it a focal stack.\nThat is [plane, channel, y, "
                    "x], with 1 or 3 channels. For a light field, drop --depths.",
                    stack->name(), describe_shape(shape)));
  }
  return light_field_of(with_axes(stack, {0, new_axis, 2, 3, 1}));
}

std::string describe(const LightField& light_field) {
  return fmt::format("{}: {} views of {}, {}", light_field.name, describe_shape(light_field.grid),
                     describe_image(light_field.format), light_field.description);
}

}  // namespace ff::holo
