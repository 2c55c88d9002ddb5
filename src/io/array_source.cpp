#include "src/io/array_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cctype>
#include <cerrno>
#include <cstring>

namespace ff::io {

void read_into(const ArraySource& source, const Box& box, const View<float>& array) {
  ensure(element_count(shape_of(box)) == array.size(), "an array must have its box's size");
  if (array.size() == 0) return;
  const Index per_index = array.size() / box[0].size();
  const View<float> rows = array.reshaped({box[0].size(), per_index});
  const Index batch = std::clamp<Index>(transfer_values / per_index, 1, box[0].size());
  const Array<float> buffer({batch, per_index}, Device::cpu);
  for (const Range piece : pieces_of({0, box[0].size()}, batch)) {
    Box part = box;
    part[0] = piece.shifted(box[0].begin);
    source.read(part, buffer.data());
    copy(buffer.part({0, piece.size()}), rows.part(piece));
  }
}

void check_shape(const std::string& name, const Shape& shape) {
  constexpr double most_elements = 0x1p48;
  double elements = 1;
  for (const Index length : shape) elements *= length < 0 ? INFINITY : static_cast<double>(length);
  if (elements == 0) {
    throw InputError(fmt::format("{} is empty: its shape is {}.", name, describe(shape)));
  }
  if (!(elements <= most_elements)) {
    throw InputError(fmt::format(
        "{} claims the shape {}, over the limit of 2^48 values.\nThe file is probably damaged.",
        name, describe(shape)));
  }
}

void require_file(const Path& path) {
  if (access(path.c_str(), R_OK) != 0) {
    throw InputError(fmt::format("cannot read {}: {}.\nCheck the name and the permissions.",
                                 path.string(), std::strerror(errno)));
  }
  if (!is_regular_file(path)) {
    throw InputError(fmt::format("{} is {}.\nName a file.", path.string(),
                                 is_directory(path) ? "a folder" : "not a plain file"));
  }
  if (file_size(path) == 0) {
    throw InputError(fmt::format("{} is empty.\nCopy or write it again.", path.string()));
  }
  input_log().files.insert(path);
}

std::string describe(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, " x "));
}

std::string lower_case(std::string text) {
  for (char& letter : text) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return text;
}

}  // namespace ff::io
