#include "api/c/table.hpp"

#include <fmt/ranges.h>

#include "kernels/core/executor.hpp"
#include "src/core/spelling.hpp"

namespace ff::api {
namespace {

void require_real(const std::string& name, const Borrowed& given) {
  if (given.type.kind == NumberType::Kind::complex)
    throw InputError(fmt::format("--{} is complex, but takes real numbers.", name));
}

}  // namespace

NumberType type_named(const std::string& name) {
  using enum NumberType::Kind;
  for (const NumberType::Kind kind : {unsigned_integer, signed_integer, real, complex}) {
    for (const int bytes : {1, 2, 4, 8, 16}) {
      if (const NumberType type{kind, bytes}; type.supported() && type.name() == name) return type;
    }
  }
  throw InputError(fmt::format(
      "\"{}\" is no type of number.\nGive one such as uint16, float32 or complex64.", name));
}

Keywords::Keywords(std::string owner, const Entries& entries, bool lent)
    : owner_(std::move(owner)), entries_(entries), lent_(lent) {}

const Borrowed* Keywords::array(const std::string& name) {
  array_names_.push_back(name);
  if (entries_.texts.contains(name))
    throw InputError(
        fmt::format("--{} is \"{:.60}\", but takes an array: the library opens no files.", name,
                    entries_.texts.at(name)));
  const auto found = entries_.arrays.find(name);
  if (found == entries_.arrays.end()) return nullptr;
  if (element_count(found->second.shape) > 0)
    require_reachable(found->second.data, found->second.device());
  return &found->second;
}

Source Keywords::source(const std::string& name) {
  const Borrowed* const given = array(name);
  if (given == nullptr) return nullptr;
  require_real(name, *given);
  return memory_source("--" + name, given->data, given->type, given->shape, given->device());
}

bool Keywords::is_empty(const std::string& name) {
  const Borrowed* const given = array(name);
  return given != nullptr && element_count(given->shape) == 0;
}

void Keywords::apply(const Options& options) const {
  Texts known;
  for (const std::string& name : array_names_) known.push_back("--" + name);
  for (const Option& option : options.all()) known.push_back("--" + option.name);
  const auto option_named = [&](const std::string& name) {
    const auto option = std::ranges::find(options.all(), name, &Option::name);
    if (option != options.all().end()) return option;
    throw InputError(
        fmt::format("{} does not take --{}.\n{}", owner_, name,
                    advice_on_spelling("--" + name, known, "The manual lists what it takes.")));
  };
  for (const auto& [name, text] : entries_.texts) option_named(name)->assign({text}, "--" + name);
  for (const auto& [name, given] : entries_.arrays) {
    if (std::ranges::count(array_names_, name) > 0) continue;
    const auto option = option_named(name);
    require_real(name, given);
    constexpr Index longest_list = 1024;
    if (given.shape.size() > 1 || element_count(given.shape) > longest_list)
      throw InputError(fmt::format("--{} is an array of {}, but takes a few numbers.", name,
                                   describe_shape(given.shape)));
    const Source list = memory_source("--" + name, given.data, given.type,
                                      {element_count(given.shape)}, given.device());
    option->assign(
        {fmt::format("{}", fmt::join(read_values<double>(*list, whole_box(list->shape())), ","))},
        "--" + name);
  }
  for (const Option& option : options.all()) {
    if (option.is_required && std::holds_alternative<std::monostate>(option.get()))
      throw InputError(fmt::format("{} needs --{}: {}.", owner_, option.name, option.help));
  }
}

template <class T>
std::shared_ptr<const View<T>> Keywords::kept(const std::string& name) {
  const Borrowed* const given = array(name);
  if (given == nullptr) return std::make_shared<View<T>>();
  if (!std::is_class_v<T>) require_real(name, *given);
  const Device device = Executor::current().device();
  const Shape shape = given->shape.empty() ? Shape{1} : given->shape;
  const bool same_type = given->type == NumberType{std::is_class_v<T> ? NumberType::Kind::complex
                                                                      : NumberType::Kind::real,
                                                   sizeof(T)};
  const View<T> theirs(static_cast<T*>(const_cast<void*>(given->data)), shape, given->device());
  if (lent_ && same_type && given->device() == device) return std::make_shared<View<T>>(theirs);
  const auto own = std::make_shared<Array<T>>(shape, device);
  if (same_type) {
    copy(theirs, *own);
  } else {
    const Source values =
        memory_source("--" + name, given->data, given->type, shape, given->device());
    copy(view_of(read_values<T>(*values, whole_box(shape))), *own);
  }
  return own;
}

template std::shared_ptr<const View<float>> Keywords::kept(const std::string&);
template std::shared_ptr<const View<double>> Keywords::kept(const std::string&);
template std::shared_ptr<const View<Complex>> Keywords::kept(const std::string&);

}  // namespace ff::api
