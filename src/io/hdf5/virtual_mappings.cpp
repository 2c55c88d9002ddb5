#include "src/io/hdf5/virtual_mappings.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <optional>

#include "kernels/core/boxes.hpp"
#include "src/io/hdf5/hdf5_dataset.hpp"
#include "src/io/hdf5/hdf5_file.hpp"

namespace ff::io {
namespace {

/// A regular selection that goes on without end along one axis.
struct Endless {
  static std::optional<Endless> in(hid_t selection) {
    if (H5Sget_select_type(selection) != H5S_SEL_HYPERSLABS ||
        H5Sis_regular_hyperslab(selection) <= 0)
      return std::nullopt;
    const std::vector<hsize_t> zeros(H5Sget_simple_extent_ndims(selection));
    Endless slab{zeros, zeros, zeros, zeros};
    H5Sget_regular_hyperslab(selection, slab.start.data(), slab.stride.data(), slab.count.data(),
                             slab.block.data());
    for (; slab.axis < zeros.size(); ++slab.axis) {
      if (slab.block[slab.axis] == H5S_UNLIMITED)
        slab.block[slab.axis] = slab.stride[slab.axis] = 1;
      else if (slab.count[slab.axis] != H5S_UNLIMITED)
        continue;
      return slab;
    }
    return std::nullopt;
  }

  /// How many of its indices along that axis lie in an array of that shape.
  [[nodiscard]] hsize_t length_in(const Shape& shape) const {
    const hsize_t rest = std::max<hsize_t>(shape[axis], start[axis]) - start[axis];
    return rest / stride[axis] * block[axis] + std::min(rest % stride[axis], block[axis]);
  }

  /// That many of those indices, from that block on. The space is yet to get its extent.
  [[nodiscard]] Handle part(hsize_t first_block, hsize_t length) const {
    Handle space = dataspace_of(Shape(start.size(), 1));
    H5Sselect_none(*space);
    Endless piece = *this;
    const auto add = [&](hsize_t first, hsize_t blocks, hsize_t width) {
      piece.start[axis] = start[axis] + first * stride[axis];
      piece.count[axis] = blocks;
      piece.block[axis] = width;
      if (blocks * width == 0) return;
      H5Sselect_hyperslab(*space, H5S_SELECT_OR, piece.start.data(), piece.stride.data(),
                          piece.count.data(), piece.block.data());
    };
    add(first_block, length / block[axis], block[axis]);
    add(first_block + length / block[axis], 1, length % block[axis]);
    return space;
  }

  std::vector<hsize_t> start;
  std::vector<hsize_t> stride;
  std::vector<hsize_t> count;
  std::vector<hsize_t> block;
  std::size_t axis = 0;
};

/// In the names of sources, %b stands for a block's number, and %% for %.
std::string name_for_block(const std::string& pattern, hsize_t block) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool escaped = pattern[i] == '%' && i + 1 < pattern.size();
    name += escaped && pattern[++i] == 'b' ? std::to_string(block) : std::string(1, pattern[i]);
  }
  return name;
}

/// Where HDF5 looks for the source of a virtual dataset, in its order.
std::optional<Path> find_source(const Path& source, const Path& holder) {
  if (source == ".") return holder;
  const Path relative = source.is_absolute() ? source.filename() : source;
  const char* const prefix = std::getenv("HDF5_VDS_PREFIX");
  for (const Path& place :
       {source.is_absolute() ? source : Path(), prefix == nullptr ? Path() : prefix / relative,
        holder.parent_path() / relative, relative, canonical(holder).parent_path() / relative}) {
    if (std::error_code ignored; is_regular_file(place, ignored)) return place;
  }
  return std::nullopt;
}

void give_extent(hid_t selection, const Shape& shape) {
  H5Sextent_copy(selection, *dataspace_of(shape));
}

class MappingReader {
 public:
  MappingReader(hid_t dataset, const std::string& name)
      : layout_(H5Dget_create_plist(dataset)), holder_(file_of(dataset)), name_(name) {
    std::size_t count = 0;
    H5Pget_virtual_count(*layout_, &count);
    for (std::size_t number = 0; number < count; ++number) read(number);
    if (endless_axes_.empty()) result.shape = dataset_shape(dataset);
    for (const std::size_t axis : endless_axes_) {
      result.shape[axis] = 0;
      for (const Mapping& mapping : result.list)
        result.shape[axis] = std::max(result.shape[axis], bounds_of(*mapping.in_virtual)[axis].end);
    }
    check_shape(name, result.shape);
    for (const Mapping& mapping : result.list) give_extent(*mapping.in_virtual, result.shape);
  }

  Mappings result;

 private:
  void read(std::size_t number) {
    const std::string file = name_from([&](char* text, std::size_t room) {
      return H5Pget_virtual_filename(*layout_, number, text, room);
    });
    const std::string dataset = name_from([&](char* text, std::size_t room) {
      return H5Pget_virtual_dsetname(*layout_, number, text, room);
    });
    Handle in_virtual(H5Pget_virtual_vspace(*layout_, number));
    Handle in_source(H5Pget_virtual_srcspace(*layout_, number));
    if (!in_virtual || !in_source) refuse_dataset(name_, hdf5_cause());
    const std::optional<Endless> growing = Endless::in(*in_virtual);
    if (growing) {
      result.shape = space_shape(*in_virtual);
      endless_axes_.insert(growing->axis);
    }
    const std::optional<Endless> of_source = Endless::in(*in_source);
    if (growing && !of_source) return read_numbered(file, dataset, *in_source, *growing);
    const Source source = require(name_for_block(file, 0), name_for_block(dataset, 0));
    if (growing) {
      require_axes(*source, *in_source);
      const hsize_t length = of_source->length_in(source->shape());
      in_source = of_source->part(0, length);
      in_virtual = growing->part(0, length);
    }
    add(source, std::move(in_source), std::move(in_virtual));
  }

  /// A pattern makes the dataset as long as the sources that exist.
  void read_numbered(const std::string& file, const std::string& dataset, hid_t in_source,
                     const Endless& growing) {
    const std::set<Path> known = input_log().files();
    const auto is_there = [&](hsize_t block) {
      const std::optional<Path> found = find_source(name_for_block(file, block), holder_);
      return found && (name_for_block(dataset, 0) == name_for_block(dataset, 1) ||
                       Hdf5File(*found).has(name_for_block(dataset, block)));
    };
    for (hsize_t block = 0; is_there(block) || is_there(block + 1); ++block) {
      add(require(name_for_block(file, block), name_for_block(dataset, block)),
          Handle(H5Scopy(in_source)), growing.part(block, growing.block[growing.axis]));
    }
    for (const Path& opened : input_log().files()) {
      if (!known.contains(opened)) input_log().numbered.insert(opened);
    }
  }

  Source require(const std::string& file, const std::string& dataset) {
    Source& source = sources_[{file, dataset}];
    if (source) return source;
    const std::optional<Path> found = find_source(file, holder_);
    if (!found) {
      throw InputError(fmt::format(
          "{} is a virtual dataset, and its source {} is missing.\nPut that file beside {}.", name_,
          file, holder_.string()));
    }
    return source = Hdf5File(*found).array(dataset, Hdf5File::Hold::in_turn);
  }

  [[noreturn]] void refuse_misfit(const ArraySource& source) const {
    throw InputError(fmt::format(
        "{} is a virtual dataset, and maps other values than its source {} has, which is {}.\nThe "
        "scan may have been aborted; make the virtual dataset anew, or name the source itself.",
        name_, source.name(), describe_shape(source.shape())));
  }

  void require_axes(const ArraySource& source, hid_t in_source) const {
    if (H5Sget_simple_extent_ndims(in_source) != std::ssize(source.shape())) refuse_misfit(source);
  }

  void add(const Source& source, Handle in_source, Handle in_virtual) {
    const hssize_t count = H5Sget_select_npoints(*in_virtual);
    if (count == 0) return;
    if (H5Sget_select_type(*in_source) == H5S_SEL_ALL) in_source = dataspace_of(source->shape());
    require_axes(*source, *in_source);
    if (H5Sget_select_npoints(*in_source) != count ||
        !encloses(whole_box(source->shape()), bounds_of(*in_source)))
      refuse_misfit(*source);
    give_extent(*in_source, source->shape());
    result.list.push_back({source, std::move(in_source), std::move(in_virtual)});
  }

  Handle layout_;
  Path holder_;
  const std::string& name_;
  std::map<std::pair<std::string, std::string>, Source> sources_;
  std::set<std::size_t> endless_axes_;
};

}  // namespace

Mappings open_mappings(hid_t dataset, const std::string& name) {
  thread_local int nesting = 0;
  constexpr int deepest_nesting = 8;
  if (nesting == deepest_nesting)
    throw InputError(fmt::format("{} is a virtual dataset that is its own source.", name));
  const std::unique_ptr<int, void (*)(int*)> level(&++nesting, [](int* depth) { --*depth; });
  return std::move(MappingReader(dataset, name).result);
}

Box bounds_of(hid_t selection) {
  std::vector<hsize_t> first(std::max(H5Sget_simple_extent_ndims(selection), 0));
  std::vector<hsize_t> last = first;
  H5Sget_select_bounds(selection, first.data(), last.data());
  Box box;
  for (std::size_t axis = 0; axis < first.size(); ++axis)
    box.push_back({static_cast<Index>(first[axis]), static_cast<Index>(last[axis]) + 1});
  return box;
}

}  // namespace ff::io
