#include "api/c/keywords.hpp"

#include <fmt/ranges.h>

#include "kernels/core/executor.hpp"
#include "src/core/spelling.hpp"

namespace ff::api {
namespace {

void require_real(const std::string& name, bool is_complex) {
  if (is_complex) throw InputError(fmt::format("{} is complex, but takes real numbers.", name));
}

std::vector<double> values_of(const std::string& name, const Borrowed& given) {
  require_real("--" + name, given.type.complex());
  const Source list = memory_source("--" + name, given.data, given.type,
                                    {element_count(given.shape)}, given.device());
  return read_values<double>(*list, whole_box(list->shape()));
}

/// An option that may be repeated takes a table's rows in turn.
void assign_array(const Option& option, const Borrowed& given) {
  constexpr Index longest_list = 65536;
  const std::size_t allowed_axes = std::holds_alternative<Texts>(option.kind) ? 2 : 1;
  if (given.shape.size() > allowed_axes || element_count(given.shape) > longest_list)
    throw InputError(fmt::format("--{} is an array of {}, but takes a few numbers.", option.name,
                                 describe_shape(given.shape)));
  const std::vector<double> values = values_of(option.name, given);
  Texts rows;
  for (const Range row :
       split_range({0, std::ssize(values)}, given.shape.empty() ? 1 : given.shape.back()))
    rows.push_back(
        fmt::to_string(fmt::join(values.begin() + row.begin, values.begin() + row.end, ",")));
  option.assign(rows, "--" + option.name);
}

std::string keyword_of(const std::string& entry) {
  return entry.substr(0, entry.find_first_of("/@"));
}

/// A keyword's datasets. Its own array is the dataset "".
class KeywordDatasets final : public DatasetReader,
                              public std::enable_shared_from_this<KeywordDatasets> {
 public:
  KeywordDatasets(std::string keyword, const Keywords& all)
      : keyword_(std::move(keyword)), all_(all) {}

  [[nodiscard]] std::string name() const override { return "--" + keyword_; }

  [[nodiscard]] std::optional<Shape> shape_of(const std::string& dataset) const override {
    const Borrowed* const given = find(dataset);
    return given == nullptr ? std::nullopt : std::optional(given->shape);
  }

  [[nodiscard]] Source array(const std::string& dataset) const override {
    const Borrowed* const given = find(dataset);
    if (given == nullptr)
      throw InputError(fmt::format("{} lacks \"{}\".\nThe manual says what it takes.", name(),
                                   dataset.substr(1)));
    if (element_count(given->shape) > 0) require_reachable(given->data, given->device());
    return memory_source(name() + dataset, given->data, given->type,
                         given->shape.empty() ? Shape{1} : given->shape, given->device(),
                         shared_from_this(), dataset);
  }

  [[nodiscard]] std::string text(const std::string& dataset,
                                 const std::string& attribute) const override {
    const std::vector<double> values = numbers(dataset, attribute);
    if (!values.empty() && find(dataset + "@" + attribute)->type == type_of<std::uint8_t>())
      return {values.begin(), values.end()};
    return values.size() == 1 ? fmt::to_string(values[0]) : "";
  }

  [[nodiscard]] std::vector<double> numbers(const std::string& dataset,
                                            const std::string& attribute) const override {
    const Borrowed* const given = find(dataset + "@" + attribute);
    if (given == nullptr || element_count(given->shape) == 0) return {};
    return values_of(keyword_ + dataset + "@" + attribute, *given);
  }

 private:
  [[nodiscard]] const Borrowed* find(const std::string& path) const {
    const Entries& entries = all_.entries();
    if (entries.texts.contains(keyword_ + path)) all_.fetch(keyword_ + path);
    const auto found = entries.arrays.find(keyword_ + path);
    return found == entries.arrays.end() ? nullptr : &found->second;
  }

  std::string keyword_;
  const Keywords& all_;
};

}  // namespace

Keywords::Keywords(std::string owner, const Entries& entries, bool lent)
    : owner_(std::move(owner)), entries_(entries), lent_(lent) {}

bool Keywords::is_mapping(const std::string& name) const {
  const auto has_part = [&](const auto& entries) {
    const auto first = entries.lower_bound(name + "/");
    return first != entries.end() && first->first.starts_with(name + "/");
  };
  return has_part(entries_.arrays) || has_part(entries_.texts);
}

const Borrowed* Keywords::array(const std::string& name) {
  array_names_.push_back(name);
  if (const auto text = entries_.texts.find(name); text != entries_.texts.end())
    throw InputError(fmt::format("--{} is \"{:.60}\", but takes an array{}.", name, text->second,
                                 parse_number(text->second) ? "" : ": the library opens no files"));
  if (is_mapping(name))
    throw InputError(fmt::format(
        "--{} is a mapping, but takes an array.\nGive each of a scan's arrays by itself.", name));
  const auto found = entries_.arrays.find(name);
  if (found == entries_.arrays.end()) return nullptr;
  if (element_count(found->second.shape) > 0)
    require_reachable(found->second.data, found->second.device());
  return &found->second;
}

std::shared_ptr<const DatasetReader> Keywords::mapping(const std::string& name) {
  if (!is_mapping(name)) return nullptr;
  array_names_.push_back(name);
  return std::make_shared<KeywordDatasets>(name, *this);
}

Source Keywords::complex_source(const std::string& name, const Texts& usual) {
  if (const auto datasets = usual.empty() ? nullptr : mapping(name)) {
    const auto found = std::ranges::find_if(usual, std::bind_front(&DatasetReader::has, datasets));
    return datasets->array(found == usual.end() ? usual[0] : *found);
  }
  return array(name) == nullptr ? nullptr
                                : std::make_shared<KeywordDatasets>(name, *this)->array("");
}

Source Keywords::source(const std::string& name, const Texts& usual) {
  Source given = complex_source(name, usual);
  if (given) require_real(given->name(), given->info().complex);
  return given;
}

Source Keywords::source_unless(const std::string& name, const Texts& words, const Texts& usual) {
  const auto text = entries_.texts.find(name);
  const bool is_word =
      text != entries_.texts.end() && std::ranges::count(words, lower_case(text->second)) > 0;
  return is_word ? nullptr : source(name, usual);
}

Texts Keywords::repeats(const std::string& name) const {
  const auto is_given = [&](const std::string& entry) {
    return entries_.arrays.contains(entry) || entries_.texts.contains(entry) || is_mapping(entry);
  };
  if (is_given(name)) return {name};
  Texts names;
  while (is_given(fmt::format("{}:{}", name, names.size())))
    names.push_back(fmt::format("{}:{}", name, names.size()));
  return names;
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
    const std::string keyword = "--" + keyword_of(name);
    if (std::ranges::count(known, keyword) > 0)
      throw InputError(
          fmt::format("{} cannot take --{}.\nGive {} as the manual says.", owner_, name, keyword));
    throw InputError(
        fmt::format("{} does not take {}.\n{}", owner_, keyword,
                    advice_on_spelling(keyword, known, "The manual lists what it takes.")));
  };
  const auto is_read = [&](const std::string& name) {
    return std::ranges::count(array_names_, keyword_of(name)) > 0;
  };
  for (const auto& [name, text] : entries_.texts) {
    if (!is_read(name)) option_named(name)->assign({text}, "--" + name);
  }
  for (const auto& [name, given] : entries_.arrays) {
    const bool is_attribute = name.find('@') != std::string::npos;
    if (!is_attribute && !is_read(name)) assign_array(*option_named(name), given);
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
  if (!std::is_class_v<T>) require_real("--" + name, given->type.complex());
  const Device device = Executor::current().device();
  const Shape shape = given->shape.empty() ? Shape{1} : given->shape;
  const bool same_type = given->type == type_of<T>();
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
