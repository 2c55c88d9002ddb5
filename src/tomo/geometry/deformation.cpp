#include "src/tomo/geometry/deformation.hpp"

#include <fmt/format.h>

#include "src/core/arrays/rearranged.hpp"
#include "src/tomo/geometry/geometry.hpp"

namespace ff::tomo {
namespace {

constexpr Index most_nodes = Index{1} << 28;

/// The shape [key, z, y, x] of the nodes in an array of fields.
Shape node_shape(const ArraySource& array) {
  Shape shape = array.shape();
  if (shape.size() == 4) shape.insert(shape.begin(), 1);
  if (shape.size() != 5 || shape[1] != 3 || element_count(shape) > 3 * most_nodes) {
    throw InputError(fmt::format(
        "{} is {}, but a field is [3, z, y, x], and a list of key fields [key, 3, z, y, x].\nPut "
        "the components x, y and z first, and give at most 2^28 nodes.",
        array.name(), describe_shape(array.shape())));
  }
  shape.erase(shape.begin() + 1);
  return shape;
}

/// Whether Y - F(Y) keeps its orientation at a corner of a cell, also where the field is held
/// constant along some axes beyond its edge. `slopes` are F's along x, y and z.
bool keeps_orientation(const std::array<Vector3, 3>& slopes) {
  const Vector3 x = Vector3{1, 0, 0} - slopes[0];
  const Vector3 y = Vector3{0, 1, 0} - slopes[1];
  const Vector3 z = Vector3{0, 0, 1} - slopes[2];
  return std::min(
             {x.x, y.y, z.z, cross(x, y).z, cross(y, z).x, cross(z, x).y, dot(x, cross(y, z))}) > 0;
}

}  // namespace

KeyFields::KeyFields(Shape extents, std::vector<Shift> values)
    : shape(std::move(extents)), nodes(std::move(values)) {
  for (const Shift& node : nodes) {
    largest = {std::max(largest[0], std::abs(node.x)), std::max(largest[1], std::abs(node.y)),
               std::max(largest[2], std::abs(node.z))};
  }
}

Array<Shift> KeyFields::upload(Device device) const {
  if (shape.empty()) return {};
  Array<Shift> array(shape, device);
  copy(view(), array);
  return array;
}

std::vector<double> KeyFields::stored_values() const {
  const Index per_key = std::ssize(nodes) / shape[0];
  std::vector<double> values(3 * nodes.size());
  for (Index node = 0; node < std::ssize(nodes); ++node) {
    const Index x = node / per_key * 3 * per_key + node % per_key;
    values[x] = nodes[node].x;
    values[x + per_key] = nodes[node].y;
    values[x + 2 * per_key] = nodes[node].z;
  }
  return values;
}

Moment Deformation::moment_of(Index view) const {
  const auto key =
      std::clamp<Index>(static_cast<Index>(times[view]), 0, std::max<Index>(field.shape[0] - 2, 0));
  return {static_cast<int>(key), static_cast<float>(times[view] - static_cast<double>(key))};
}

KeyFields read_fields(const std::vector<Source>& arrays) {
  Shape shape = node_shape(*arrays.at(0));
  const Index per_key = element_count(shape) / shape[0];
  std::vector<Shift> nodes;
  for (const Source& array : arrays) {
    const Shape own = node_shape(*array);
    if (!std::equal(own.begin() + 1, own.end(), shape.begin() + 1)) {
      throw InputError(fmt::format("{} is {}, but {} is {}.\nGive both fields on one grid.",
                                   array->name(), describe_shape(array->shape()), arrays[0]->name(),
                                   describe_shape(arrays[0]->shape())));
    }
    for (Index key = 0; key < own[0]; ++key) {
      const Source field = section_of(array, 4, key);
      const std::vector<float> values = read_values<float>(*field, whole_box(field->shape()));
      const auto wild = std::find_if_not(values.begin(), values.end(), [](float value) {
        return std::abs(value) <= longest_side;
      });
      if (wild != values.end()) {
        throw InputError(fmt::format("{} holds the shift {}.\nGive finite shifts, in voxels.",
                                     array->name(), *wild));
      }
      for (Index i = 0; i < per_key; ++i)
        nodes.push_back({values[i], values[per_key + i], values[2 * per_key + i]});
    }
  }
  shape[0] = std::ssize(nodes) / per_key;
  return {shape, std::move(nodes)};
}

void check_unfolded(const KeyFields& fields, const Shape& volume, const std::string& source) {
  const Shape& shape = fields.shape;
  const std::array<Index, 4> strides{1, shape[3], shape[3] * shape[2],
                                     shape[3] * shape[2] * shape[1]};
  for (Index node = 0; node < std::ssize(fields.nodes); ++node) {
    const auto index_along = [&](std::size_t axis) {
      return node / strides[axis] % shape[3 - axis];
    };
    const auto slope = [&](std::size_t axis, Index step) {
      const Index beside = index_along(axis) + step;
      if (beside < 0 || beside == shape[3 - axis]) return Vector3{};
      const Shift change = plus(fields.nodes[node + step * strides[axis]], -1, fields.nodes[node]);
      return static_cast<double>(step * shape[3 - axis]) / static_cast<double>(volume[2 - axis]) *
             Vector3{change.x, change.y, change.z};
    };
    const std::array<std::array<Vector3, 2>, 3> slopes{
        {{slope(0, -1), slope(0, 1)}, {slope(1, -1), slope(1, 1)}, {slope(2, -1), slope(2, 1)}}};
    for (std::size_t cell = 0; cell < 8; ++cell) {
      if (keeps_orientation({slopes[0][cell % 2], slopes[1][cell / 2 % 2], slopes[2][cell / 4]}))
        continue;
      throw InputError(fmt::format(
          "{}: field {} folds over itself at the node z {}, y {}, x {}, where it changes by a "
          "voxel or more per voxel.\nGive shifts in voxels of the {} volume, or smooth them.",
          source, index_along(3), index_along(2), index_along(1), index_along(0),
          describe_shape(volume)));
    }
  }
}

KeyFields inverse_of(const KeyFields& fields, const Shape& volume, Device device,
                     const std::string& source) {
  constexpr Index fine_enough = 48;
  Shape shape = fields.shape;
  for (std::size_t axis = 1; axis < 4; ++axis) {
    if (shape[axis] > 1)
      shape[axis] = std::max(shape[axis], std::min(volume[axis - 1], fine_enough));
  }
  if (element_count(shape) > most_nodes) shape = fields.shape;
  const Array<Shift> nodes = fields.upload(device);
  const Array<Shift> inverse(shape, device);
  if (const Index failures = invert_field({nodes, volume}, volume, inverse); failures > 0) {
    throw InputError(
        fmt::format("{} is too steep to invert, at {} node(s).\nSmooth it, give --deform-inverse, "
                    "or use --matched, which needs no inverse.",
                    source, failures));
  }
  return {shape, download(inverse)};
}

std::vector<double> even_times(Index views, Index keys) {
  std::vector<double> times(views);
  for (Index view = 0; view < views; ++view)
    times[view] = static_cast<double>(view * (keys - 1)) / static_cast<double>(views);
  return times;
}

Geometry deformed_by(KeyFields field, Geometry geometry, bool with_inverse, Device device) {
  Deformation deformation{{}, {}, even_times(std::ssize(geometry.views), field.shape[0])};
  if (with_inverse)
    deformation.inverse = inverse_of(field, geometry.volume, device, "the estimated field");
  deformation.field = std::move(field);
  geometry.deformation = std::make_shared<const Deformation>(std::move(deformation));
  return geometry;
}

std::vector<double> read_times(const ArraySource& list, Index views, Index keys) {
  const Shape& shape = list.shape();
  if (element_count(shape) != views ||
      (!shape.empty() && *std::max_element(shape.begin(), shape.end()) != views)) {
    throw InputError(fmt::format("{} is {}, but there are {} views.\nGive one time per view.{}",
                                 list.name(), describe_shape(shape), views,
                                 list.info().note_on_title));
  }
  std::vector<double> times = read_values<double>(list, whole_box(shape));
  for (const double& time : times) {
    if (time >= 0 && time <= static_cast<double>(keys - 1)) continue;
    throw InputError(
        fmt::format("{}: the time of view {} is {}.\nCount time in fields: from 0 at the first to "
                    "{} at the last.",
                    list.name(), &time - times.data(), time, keys - 1));
  }
  return times;
}

}  // namespace ff::tomo
