#include "src/core/arrays/array_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <cstring>

#include "comm/time_account.hpp"
#include "kernels/core/device.hpp"
#include "src/core/arrays/read_plan.hpp"

namespace ff {
namespace {

template <class T>
void read_in_blocks(const Source& source, const Box& box, const View<T>& array) {
  ensure(element_count(shape_of(box)) == array.size(), "an array must have its box's size");
  if (array.size() == 0) return;
  const bool same_kind = source->info().complex == std::is_same_v<T, Complex>;
  if (array.device() == Device::cuda && same_kind && source->copy_on_gpu(box, as_floats(array)))
    return;
  synchronize(array.device());
  const ScopedTimer timer(Activity::reading);
  const ReadPlan plan(blocks_of(source, box));
  const bool staged = array.device() != Device::cpu;
  const Array<T> buffer({staged ? std::min(array.size(), transfer_values) : 0}, Device::cpu);
  for_each_block(shape_of(box), transfer_values, [&](const Box& block, Index offset) {
    const Range values{0, element_count(shape_of(block))};
    source->read(shifted(block, box), staged ? buffer.data() : array.data() + offset);
    if (staged) copy(buffer.part(values), array.flat().part(values.shifted(offset)));
  });
}

}  // namespace

std::unique_lock<std::recursive_mutex> library_lock() {
  static std::recursive_mutex libraries;
  return std::unique_lock(libraries);
}

void ArraySource::read(const Box& box, Destination to) const {
  const ScopedTimer timer(Activity::reading);
  const auto lock = info_.memory ? std::unique_lock<std::recursive_mutex>() : library_lock();
  if (info_.complex == std::holds_alternative<Complex*>(to)) return read_stored(box, to);
  if (!info_.complex) {
    const std::vector<float> values = read_values<float>(*this, box);
    std::copy(values.begin(), values.end(), std::get<Complex*>(to));
    return;
  }
  for (const Complex value : read_values<Complex>(*this, box)) {
    if (value.imag() != 0) {
      throw InputError(fmt::format(
          "{} holds complex values, such as {:g}{:+g}i.\nName an array of real numbers.", name(),
          value.real(), value.imag()));
    }
    std::visit([&](auto*& next) { *next++ = value.real(); }, to);
  }
}

std::vector<float> read_magnitudes(const ArraySource& source, const Box& box) {
  const std::vector<Complex> values = read_values<Complex>(source, box);
  std::vector<float> magnitudes(values.size());
  std::transform(values.begin(), values.end(), magnitudes.begin(),
                 [](Complex value) { return std::abs(value); });
  return magnitudes;
}

void for_each_block(const Shape& shape, Index most,
                    const std::function<void(const Box&, Index)>& visit) {
  if (shape.empty()) return visit({}, 0);
  // Blocks are cut along one axis: they are 1 long on slower axes, and whole on faster ones.
  std::size_t axis = shape.size() - 1;
  Index inner = 1;
  for (; axis > 0 && inner * shape[axis] <= most; --axis) inner *= shape[axis];
  const Index length = inner * shape[axis];
  for (Index offset = 0; offset < element_count(shape); offset += length) {
    Box block = whole_box(shape);
    Index rest = offset / length;
    for (std::size_t slower = axis; slower-- > 0; rest /= shape[slower]) {
      block[slower] = Range{0, 1}.shifted(rest % shape[slower]);
    }
    for (const Range piece : split_range({0, shape[axis]}, most / inner)) {
      block[axis] = piece;
      visit(block, offset + piece.begin * inner);
    }
  }
}

void read_into(const Source& source, const Box& box, const View<float>& array) {
  read_in_blocks(source, box, array);
}

void read_into(const Source& source, const Box& box, const View<Complex>& array) {
  read_in_blocks(source, box, array);
}

void check_shape(const std::string& name, const Shape& shape) {
  constexpr double most_elements = 0x1p48;
  double elements = 1;
  for (const Index length : shape) elements *= length < 0 ? INFINITY : static_cast<double>(length);
  if (elements == 0) {
    throw InputError(fmt::format("{} is empty: its shape is {}.", name, describe_shape(shape)));
  }
  if (!(elements <= most_elements)) {
    throw InputError(fmt::format(
        "{} claims the shape {}, over the limit of 2^48 values.\nThe file is probably damaged.",
        name, describe_shape(shape)));
  }
}

void check_column_names(const ArraySource& table, std::string_view axes, const std::string& order) {
  Texts titles = column_titles(table.info().title);
  if (std::ssize(titles) != table.shape().back()) titles = words_of(table.info().title);
  if (std::ssize(titles) != table.shape().back()) return;
  Texts names;
  for (std::string& title : titles) {  // "k y", "ky/FOV" and "ky (1/cm)" are all "ky"
    title = trimmed(title.substr(0, title.find_first_of("/([")));
    std::string name = lower_case(title);
    std::erase(name, ' ');
    names.push_back(name.empty() ? "-" : name);
  }
  for (std::size_t column = 0; column < names.size(); ++column) {
    // "ray" names no axis, but "ky" beside "kx" or "kz" does.
    const char axis = names[column].back();
    const std::string stem = names[column].substr(0, names[column].size() - 1);
    const auto is_sibling = [&](char other) {
      return other != axis && std::ranges::count(names, stem + other) > 0;
    };
    if (axis < 'x' || axis > 'z' || std::ranges::none_of(std::string_view("xyz"), is_sibling))
      continue;
    if (column < axes.size() && axis == axes[column]) continue;
    throw InputError(fmt::format("{} has {} in column {}.\nPut the columns in the order {}.",
                                 table.name(), titles[column], column + 1, order));
  }
}

}  // namespace ff
