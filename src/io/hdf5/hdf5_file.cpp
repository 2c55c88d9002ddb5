#include "src/io/hdf5/hdf5_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <bit>
#include <cstring>

#include "src/io/hdf5/hdf5_dataset.hpp"
#include "src/io/hdf5/hdf5_filters.hpp"
#include "src/io/hdf5/hdf5_types.hpp"

namespace ff::io {
namespace {

/// Strings of fixed or variable length, without their padding; or one number, spelt out.
template <class Read>
std::optional<std::string> read_text(hid_t type, hid_t space, Read read) {
  constexpr hssize_t most_strings = 64;
  constexpr std::size_t longest = std::size_t{1} << 20;
  const hssize_t count = H5Sget_simple_extent_npoints(space);
  const std::size_t size = H5Tget_size(type);
  if (count < 1 || count > most_strings || size > longest) return std::nullopt;
  if (H5Tget_class(type) != H5T_STRING) {
    double number = 0;
    if (count > 1 || read(H5T_NATIVE_DOUBLE, &number) < 0) return std::nullopt;
    return fmt::format("{}", number);
  }
  std::vector<std::string> texts;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> pointers(count);
    if (read(type, static_cast<void*>(pointers.data())) < 0) return std::nullopt;
    for (char* const pointer : pointers) {
      texts.emplace_back(pointer == nullptr ? "" : pointer);
      H5free_memory(pointer);
    }
  } else {
    std::string stored(count * size, '\0');
    if (read(type, stored.data()) < 0) return std::nullopt;
    for (hssize_t i = 0; i < count; ++i) texts.push_back(stored.substr(i * size, size));
  }
  for (std::string& text : texts) {
    text.resize(std::min(text.find('\0'), text.size()));
    text.resize(text.find_last_not_of(' ') + 1);
  }
  return fmt::format("{}", fmt::join(texts, ":"));
}

/// Follows soft links along `object` to an external link, and returns the file that it names.
std::optional<std::string> linked_file(hid_t file, std::string object) {
  constexpr int most_links = 16;
  for (int links = 0; links < most_links; ++links) {
    H5L_info_t link{};
    std::size_t end = 0;
    do {
      if (end == std::string::npos) return std::nullopt;
      end = object.find('/', end + 1);
      if (H5Lget_info(file, object.substr(0, end).c_str(), &link, H5P_DEFAULT) < 0) {
        return std::nullopt;
      }
    } while (link.type == H5L_TYPE_HARD);
    const std::string name = object.substr(0, end);
    std::vector<char> value(link.u.val_size + 1);
    H5Lget_val(file, name.c_str(), value.data(), link.u.val_size, H5P_DEFAULT);
    if (link.type == H5L_TYPE_EXTERNAL) {
      const char* target = "";
      H5Lunpack_elink_val(value.data(), link.u.val_size, nullptr, &target, nullptr);
      return target;
    }
    object.replace(0, end, (Path(name).parent_path() / value.data()).string());
  }
  return std::nullopt;
}

}  // namespace

bool is_hdf5(const Path& path) {
  quiet_hdf5();
  return H5Fis_hdf5(path.c_str()) > 0;
}

Hdf5File::Hdf5File(Path path) : path_(std::move(path)) {
  quiet_hdf5();
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(*access, false, true);  // many cluster file systems have no locks
  // For lists of records. With a last argument of 1, the cache would have no bound.
  H5Pset_cache(*access, 0, 10007, std::size_t{32} << 20, 0.75);
  register_lzf();
  input_log().add(path_);
  file_ = Handle(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, *access));
  if (!file_) {
    throw InputError(
        fmt::format("cannot open {} as HDF5: {}.\nIt may be truncated, or still being "
                    "written; copy it again.",
                    path_.string(), hdf5_cause()));
  }
}

bool Hdf5File::has(const std::string& object) const {
  return H5Lexists(*file_, object.c_str(), H5P_DEFAULT) > 0;
}

std::vector<std::string> Hdf5File::objects(H5I_type_t kind) const {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t* link, void* list) -> herr_t {
    const bool linked_entry = link->type == H5L_TYPE_EXTERNAL && std::strchr(name, '/') == nullptr;
    if (link->type == H5L_TYPE_HARD || linked_entry) {
      static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + name);
    }
    return 0;
  };
  H5Lvisit(*file_, H5_INDEX_NAME, H5_ITER_INC, collect, &names);
  std::erase_if(names, [&](const std::string& name) {
    const Handle object(H5Oopen(*file_, name.c_str(), H5P_DEFAULT));
    // Whatever is there and will not open may be a later HDF5's dataset, as its reader will say.
    if (!object && H5Oexists_by_name(*file_, name.c_str(), H5P_DEFAULT) > 0)
      return kind != H5I_DATASET;
    return H5Iget_type(*object) != kind;
  });
  return names;
}

std::vector<std::string> Hdf5File::groups() const {
  return objects(H5I_GROUP);
}
std::vector<std::string> Hdf5File::datasets() const {
  return objects(H5I_DATASET);
}

std::vector<std::string> Hdf5File::datasets_by_size() const {
  std::vector<std::pair<Index, std::string>> sized;
  for (const std::string& dataset : datasets()) sized.emplace_back(-size_of(dataset), dataset);
  std::ranges::sort(sized);
  std::vector<std::string> names(sized.size());
  std::ranges::transform(sized, names.begin(), [](const auto& entry) { return entry.second; });
  return names;
}

std::vector<std::string> Hdf5File::members(const std::string& group) const {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t*, void* list) -> herr_t {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return 0;
  };
  H5Literate_by_name(*file_, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr, collect, &names,
                     H5P_DEFAULT);
  for (std::string& name : names) name.insert(0, group + "/");
  return names;
}

std::optional<Shape> Hdf5File::shape_of(const std::string& dataset) const {
  const Handle handle(H5Dopen2(*file_, dataset.c_str(), H5P_DEFAULT));
  if (!handle) return std::nullopt;
  return dataset_shape(*handle);
}

Index Hdf5File::size_of(const std::string& dataset) const {
  double values = 1;  // a damaged shape would overflow a whole number
  for (const Index length : shape_of(dataset).value_or(Shape{0}))
    values *= static_cast<double>(length);
  return static_cast<Index>(values >= 0 && values < 0x1p62 ? values : 0x1p62);
}

bool Hdf5File::same_dataset(const std::string& first, const std::string& second) const {
  // Both stay open, so that a linked file has one number.
  const Handle one(H5Dopen2(*file_, first.c_str(), H5P_DEFAULT));
  const Handle other(H5Dopen2(*file_, second.c_str(), H5P_DEFAULT));
  if (!one || !other) return false;
  const auto identity = [](hid_t dataset) {
#if H5_VERSION_GE(1, 12, 0)
    H5O_info2_t info{};
    H5Oget_info3(dataset, &info, H5O_INFO_BASIC);
    return std::pair(info.fileno, std::bit_cast<std::array<char, sizeof info.token>>(info.token));
#else
    H5O_info_t info{};
    H5Oget_info2(dataset, &info, H5O_INFO_BASIC);
    return std::pair(info.fileno, info.addr);
#endif
  };
  return identity(*one) == identity(*other);
}

std::string Hdf5File::describe_dataset(const std::string& dataset) const {
  const Handle handle = open_dataset(dataset);
  return fmt::format("{} {}", describe_shape(dataset_shape(*handle)),
                     type_name(*Handle(H5Dget_type(*handle))));
}

std::optional<std::string> Hdf5File::text(const std::string& dataset) const {
  const Handle handle(H5Dopen2(*file_, dataset.c_str(), H5P_DEFAULT));
  if (!handle) return std::nullopt;
  input_log().add(file_of(*handle));
  return read_text(*Handle(H5Dget_type(*handle)), *Handle(H5Dget_space(*handle)),
                   [&](hid_t type, void* to) {
                     return H5Dread(*handle, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, to);
                   });
}

std::optional<std::string> Hdf5File::attribute(const std::string& object,
                                               const std::string& name) const {
  const Handle handle(
      H5Aopen_by_name(*file_, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  if (!handle) return std::nullopt;
  return read_text(*Handle(H5Aget_type(*handle)), *Handle(H5Aget_space(*handle)),
                   [&](hid_t type, void* to) { return H5Aread(*handle, type, to); });
}

std::vector<double> Hdf5File::numbers(const std::string& object, const std::string& name) const {
  const Handle handle(
      H5Aopen_by_name(*file_, object.c_str(), name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
  const hssize_t count = handle ? H5Sget_simple_extent_npoints(*Handle(H5Aget_space(*handle))) : 0;
  if (count < 1 || count > 64) return {};
  std::vector<double> values(count);
  if (H5Aread(*handle, H5T_NATIVE_DOUBLE, values.data()) < 0) return {};
  return values;
}

Handle Hdf5File::open_dataset(const std::string& dataset, hid_t access) const {
  Handle handle(H5Dopen2(*file_, dataset.c_str(), access));
  if (handle) {
    input_log().add(file_of(*handle));
    return handle;
  }
  const std::string cause = hdf5_cause();
  if (const std::optional<std::string> file = linked_file(*file_, dataset)) {
    throw InputError(
        fmt::format("{}:{} is a link into {}, which is missing or lacks that "
                    "dataset.\nPut that file beside {}.",
                    path_.string(), dataset, *file, path_.filename().string()));
  }
  if (H5Oexists_by_name(*file_, dataset.c_str(), H5P_DEFAULT) > 0 &&
      !Handle(H5Gopen2(*file_, dataset.c_str(), H5P_DEFAULT))) {
    throw InputError(
        fmt::format("cannot open {}:{}: {}.\nIt is damaged, or needs a later HDF5 than {}.{}. Save "
                    "it in the earliest format, which is h5py's default.",
                    path_.string(), dataset, cause, H5_VERS_MAJOR, H5_VERS_MINOR));
  }
  throw InputError(fmt::format("{} has no dataset {}.\n`fourfold info FILE` lists what it holds.",
                               path_.string(), dataset));
}

// With a cache, HDF5 would read all of a chunk for a part of it. Read plans keep compressed ones.
Handle Hdf5File::open_uncached(const std::string& dataset) const {
  const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_chunk_cache(*access, 1, 0, 0);
  return open_dataset(dataset, *access);
}

Source Hdf5File::array(const std::string& dataset, Hold hold) const {
  HeldDataset::Opener again;
  if (hold == Hold::in_turn)
    again = [path = path_, dataset] { return Hdf5File(path).open_uncached(dataset); };
  return open_dataset_source({open_uncached(dataset), again}, datasets_of(path_), dataset,
                             attribute(dataset, "units").value_or(""));
}

bool Hdf5File::has_values(const std::string& dataset) const {
  return has(dataset) && was_written(*open_dataset(dataset));
}

}  // namespace ff::io
