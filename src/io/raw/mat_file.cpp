// After the header come elements: a type, a size and the content, padded to 8 bytes. A variable is
// a matrix element, perhaps inside a compressed one. A matrix holds elements in turn: its flags and
// class, dimensions, name, and then real and imaginary parts or a struct's fields.
#include "src/io/raw/mat_file.hpp"

#include <fmt/format.h>

#include <bit>
#include <map>

#include "src/io/raw/inflated_bytes.hpp"
#include "src/io/raw/raw_array.hpp"

namespace ff::io {
namespace {

constexpr Index mat_tag_bytes = 8;
constexpr Index mat_matrix = 14;
constexpr Index mat_compressed = 15;

struct MatElement {
  Index type = 0;
  Range content;
};

/// What an element of that type holds, if numbers.
std::optional<NumberType> mat_stored_type(Index type) {
  using enum NumberType::Kind;
  static const std::map<Index, NumberType> types{{1, {signed_integer, 1}},
                                                 {2, {unsigned_integer, 1}},
                                                 {3, {signed_integer, 2}},
                                                 {4, {unsigned_integer, 2}},
                                                 {5, {signed_integer, 4}},
                                                 {6, {unsigned_integer, 4}},
                                                 {7, {real, 4}},
                                                 {9, {real, 8}},
                                                 {12, {signed_integer, 8}},
                                                 {13, {unsigned_integer, 8}}};
  return types.contains(type) ? std::optional(types.at(type)) : std::nullopt;
}

/// What a matrix of that class holds, if numbers.
std::optional<NumberType> mat_class_type(Index matrix_class) {
  static const std::map<Index, Index> stored_types{{6, 9},  {7, 7},  {8, 1},  {9, 2},   {10, 3},
                                                   {11, 4}, {12, 5}, {13, 6}, {14, 12}, {15, 13}};
  if (!stored_types.contains(matrix_class)) return std::nullopt;
  return mat_stored_type(stored_types.at(matrix_class));
}

std::string mat_class_name(Index matrix_class) {
  static const std::map<Index, std::string> names{
      {1, "a cell array"}, {2, "an array of structs"}, {4, "text"}, {5, "a sparse matrix"}};
  return names.contains(matrix_class) ? names.at(matrix_class) : "an object";
}

/// Takes the elements of a range one after another.
class MatElements {
 public:
  MatElements(Bytes bytes, Range range, bool big_endian)
      : bytes_(std::move(bytes)), rest_(range), big_endian_(big_endian) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }
  [[nodiscard]] MatElements inside(const MatElement& element) const {
    return {bytes_, element.content, big_endian_};
  }

  MatElement next() {
    require(rest_.size() >= mat_tag_bytes, "an element is missing");
    const Index start = rest_.begin;
    const Shape tag = words_in({start, start + mat_tag_bytes});
    if (const Index size = tag[0] >> 16; size > 0) {  // all is packed into the tag
      require(size <= 4, "a short element is too long");
      rest_.begin += mat_tag_bytes;
      return {tag[0] & 0xFFFF, Range{0, size}.shifted(start + 4)};
    }
    const Range content = Range{0, tag[1]}.shifted(start + mat_tag_bytes);
    require(content.end <= rest_.end, fmt::format("an element needs {} bytes, but {} are left",
                                                  content.size(), rest_.end - content.begin));
    rest_.begin = content.end + (tag[0] == mat_compressed ? 0 : -content.size() & 7);
    return {tag[0], content};
  }

  std::string next_text() { return bytes_->part(next_within(Index{1} << 20)); }

  /// Unsigned 32-bit numbers, and at least one.
  Shape next_words() {
    Shape words = words_in(next_within(Index{1} << 8));
    require(!words.empty(), "a matrix has no class or size");
    return words;
  }

  [[nodiscard]] Shape words_in(Range range) const {
    const std::string bytes = bytes_->part(range);
    Shape words(bytes.size() / 4);
    for (std::size_t i = 0; i < 4 * words.size(); ++i) {
      words[i / 4] += Index{static_cast<std::uint8_t>(bytes[i])}
                      << 8 * (big_endian_ ? 3 - i % 4 : i % 4);
    }
    return words;
  }

  /// A real or an imaginary part.
  Source next_part(const Shape& shape) {
    const MatElement part = next();
    std::optional<NumberType> type = mat_stored_type(part.type);
    require(
        type && part.content.size() == element_count(shape) * type->bytes,
        fmt::format("its {} bytes are not {} numbers", part.content.size(), describe_shape(shape)));
    type->swapped = big_endian_ != (std::endian::native == std::endian::big);
    return open_raw(bytes_, shape, *type, part.content.begin);
  }

  void require(bool holds, const std::string& otherwise) const {
    if (!holds) refuse_damaged_bytes(bytes_->name(), otherwise);
  }

 private:
  Range next_within(Index most_bytes) {
    const Range content = next().content;
    require(content.size() <= most_bytes, "a matrix's heading is too long");
    return content;
  }

  Bytes bytes_;
  Range rest_;
  bool big_endian_;
};

struct MatHeading {
  Index matrix_class = 0;
  bool complex = false;
  Shape shape;
  std::string name;
};

MatHeading read_mat_heading(MatElements& matrix) {
  constexpr Index double_class = 6;
  constexpr Index opaque_class = 17;  // strings, tables and dates, which state no dimensions
  if (matrix.done()) return {double_class, false, {0, 0}, ""};  // a field that holds []
  const Index flags = matrix.next_words()[0];
  MatHeading heading{flags & 0xFF, (flags & 0x800) != 0, {}, ""};
  if (heading.matrix_class != opaque_class) heading.shape = matrix.next_words();
  std::ranges::reverse(heading.shape);
  heading.name = matrix.next_text();
  return heading;
}

/// Its type is its class's. MATLAB stores whole numbers in the narrowest type that holds them.
class MatArray final : public ArraySource {
 public:
  MatArray(const std::string& name, MatElements matrix) {
    const MatHeading heading = read_mat_heading(matrix);
    std::optional<NumberType> type = mat_class_type(heading.matrix_class);
    if (!type) {
      throw InputError(fmt::format("{} is {}.\nSave a full array of numbers in its own variable.",
                                   name, mat_class_name(heading.matrix_class)));
    }
    check_shape(name, heading.shape);
    real_ = matrix.next_part(heading.shape);
    if (heading.complex) {
      imaginary_ = matrix.next_part(heading.shape);
      type = {NumberType::Kind::complex, 2 * std::max(type->bytes, 4)};
    }
    info_ = {name, heading.shape, type->name(), type->integer(), "", heading.complex};
  }

  void read_stored(const Box& box, Destination to) const override {
    if (!imaginary_) return real_->read(box, to);
    for_each_block(shape_of(box), transfer_values, [&](const Box& block, Index offset) {
      const std::vector<float> real = read_values<float>(*real_, shifted(block, box));
      const std::vector<float> imaginary = read_values<float>(*imaginary_, shifted(block, box));
      std::ranges::transform(real, imaginary, std::get<Complex*>(to) + offset,
                             [](float a, float b) { return Complex(a, b); });
    });
  }

 private:
  Source real_;
  Source imaginary_;
};

/// A variable at the file's top level.
struct MatVariable {
  Path path;
  MatElement element;
  bool big_endian;

  /// The bytes in which its matrix lies, and where.
  [[nodiscard]] std::pair<Bytes, Range> open() const {
    const Bytes file = file_bytes(path);
    if (element.type == mat_matrix) return {file, element.content};
    const auto first = [&](Index size) {
      return inflated_bytes(path.string(), file, element.content, size);
    };
    const MatElements start(first(mat_tag_bytes), {}, big_endian);
    const Shape tag = start.words_in({0, mat_tag_bytes});
    start.require(tag[0] == mat_matrix, "a compressed element holds no matrix");
    return {first(mat_tag_bytes + tag[1]), Range{0, tag[1]}.shifted(mat_tag_bytes)};
  }
};

/// Adds the matrix at `place`, or a struct's fields. `name` is empty for a whole variable.
void list_mat_matrix(const MatVariable& variable, const Bytes& bytes, Range place, std::string name,
                     std::vector<NamedArray>& arrays) {
  constexpr Index struct_class = 2;
  constexpr Index deepest = 32;
  MatElements matrix(bytes, place, variable.big_endian);
  const MatHeading heading = read_mat_heading(matrix);
  if (name.empty() && heading.name.empty()) return;  // MATLAB's own data on the file's objects
  if (name.empty()) name = "/" + heading.name;
  if (heading.matrix_class != struct_class || heading.shape != Shape{1, 1}) {
    // Opened afresh, so that a list of many variables holds none of their bytes.
    arrays.push_back({name, [variable, name, place] {
                        return std::make_shared<MatArray>(
                            variable.path.string() + ":" + name,
                            MatElements(variable.open().first, place, variable.big_endian));
                      }});
    return;
  }
  matrix.require(std::ranges::count(name, '/') < deepest, "its structs nest too deeply");
  const Index length = matrix.next_words()[0];
  const std::string fields = matrix.next_text();
  matrix.require(length > 0 || fields.empty(), "a struct's fields have no names");
  for (const Range field : split_range({0, std::ssize(fields)}, length)) {
    const std::string padded = fields.substr(field.begin, field.size());
    list_mat_matrix(variable, bytes, matrix.next().content,
                    name + "/" + padded.substr(0, padded.find('\0')), arrays);
  }
}

}  // namespace

bool is_mat_signature(std::string_view start) {
  using namespace std::string_view_literals;
  if (std::ssize(start) < mat_header_bytes) return false;
  const std::string_view version_and_order = start.substr(mat_header_bytes - 4, 4);
  return version_and_order == "\0\1IM"sv || version_and_order == "\1\0MI"sv;
}

std::vector<NamedArray> mat_arrays(const Path& path) {
  const Bytes file = file_bytes(path);
  const bool big_endian = file->part({0, mat_header_bytes}).ends_with("MI");
  std::vector<NamedArray> arrays;
  for (MatElements top(file, {mat_header_bytes, file->size()}, big_endian); !top.done();) {
    const MatVariable variable{path, top.next(), big_endian};
    top.require(variable.element.type == mat_matrix || variable.element.type == mat_compressed,
                fmt::format("an element of type {} is no variable", variable.element.type));
    const auto [bytes, place] = variable.open();
    list_mat_matrix(variable, bytes, place, "", arrays);
  }
  if (!arrays.empty()) return arrays;
  throw InputError(fmt::format("{} holds no arrays.\nCopy or save it again.", path.string()));
}

}  // namespace ff::io
