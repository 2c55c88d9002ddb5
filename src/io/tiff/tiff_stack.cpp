#include "src/io/tiff/tiff_stack.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>

#include "src/core/text.hpp"

namespace ff::io {
namespace {

struct StackAxis {
  std::string name;
  Index length;
};

/// The whole number that follows the key, or 0.
Index number_after(std::string_view text, std::string_view key) {
  Index number = 0;
  if (const std::size_t at = text.find(key); at != std::string_view::npos)
    std::from_chars(text.data() + at + key.size(), text.data() + text.size(), number);
  return number;
}

/// tifffile records the array's shape, whose last axes make up an image.
std::vector<StackAxis> tifffile_axes(std::string_view description, Index image_pixels) {
  constexpr std::string_view key = R"("shape": [)";
  const std::size_t at = description.find(key);
  if (at == std::string_view::npos) return {};
  description.remove_prefix(at + key.size());
  std::vector<StackAxis> axes;
  for (const std::string& length : split(description.substr(0, description.find(']')), ", "))
    axes.push_back({fmt::format("axis {}", axes.size()), number_after(length, "")});
  double pixels = 1;
  for (; !axes.empty() && pixels < static_cast<double>(image_pixels); axes.pop_back())
    pixels *= static_cast<double>(axes.back().length);
  if (pixels != static_cast<double>(image_pixels)) axes.clear();
  return axes;
}

/// Those that are longer than 1.
std::vector<StackAxis> stack_axes(std::string_view description, Index image_pixels) {
  std::vector<StackAxis> axes = tifffile_axes(description, image_pixels);
  for (const char* const name : {"frames", "slices", "channels"})
    axes.push_back({name, number_after(description, fmt::format("\n{}=", name))});
  for (const char* const name : {"SizeT", "SizeZ", "SizeC"})
    axes.push_back({name, number_after(description, fmt::format(" {}=\"", name))});
  std::erase_if(axes, [](const StackAxis& axis) { return axis.length <= 1; });
  return axes;
}

/// Not a whole number, since a damaged description may make it overflow.
double images_along(const std::vector<StackAxis>& axes) {
  double images = 1;
  for (const StackAxis& axis : axes) images *= static_cast<double>(axis.length);
  return images;
}

}  // namespace

Index announced_images(std::string_view description, Index image_pixels) {
  if (description.find(R"("truncated": true)") == std::string_view::npos)
    return number_after(description, "\nimages=");
  return static_cast<Index>(std::min(images_along(stack_axes(description, image_pixels)), 0x1p62));
}

void refuse_hyperstack(std::string_view description, const ArraySource& stack) {
  const Shape& shape = stack.shape();
  const std::vector<StackAxis> axes = stack_axes(description, shape[1] * shape[2]);
  // Each file of a series may describe them all.
  if (axes.size() < 2 || images_along(axes) != static_cast<double>(shape[0])) return;
  std::vector<std::string> lengths;
  lengths.reserve(axes.size());
  for (const StackAxis& axis : axes)
    lengths.push_back(fmt::format("{}={}", axis.name, axis.length));
  throw InputError(
      fmt::format("{} is a hyperstack: its {} images lie along {} axes ({}).\nSave a stack with "
                  "one of them, or the whole as .npy or HDF5.",
                  stack.name(), shape[0], axes.size(), fmt::join(lengths, ", ")));
}

}  // namespace ff::io
