#include "src/emc/formats/photon_file.hpp"

#include <fmt/format.h>

#include <fstream>
#include <future>

#include "src/emc/data/detector.hpp"
#include "src/io/open_array.hpp"
#include "src/io/raw/raw_array.hpp"

namespace ff::emc {
namespace {

using Integers = std::vector<std::int32_t>;
using List = std::span<const std::int32_t>;

constexpr std::array list_names{"/place_ones", "/place_multi", "/count_multi"};
constexpr const char* dense_name = "/frames";

/// The entries of a frame that is stored as its pixels with one photon, and those with more.
std::span<const Entry> join_lists(const Photons& file, Index frame, List ones, List multi,
                                  List counts, std::vector<Entry>& entries) {
  if (multi.size() != counts.size()) {
    throw InputError(
        fmt::format("{}: frame {} has {} place_multi but {} count_multi.\nMake the file again.",
                    file.name, frame, multi.size(), counts.size()));
  }
  entries.resize(ones.size() + multi.size());
  for (std::size_t i = 0; i < ones.size(); ++i) entries[i] = {ones[i], 1};
  for (std::size_t i = 0; i < multi.size(); ++i)
    entries[ones.size() + i] = {multi[i], static_cast<float>(counts[i])};
  unsigned highest = 0;  // a negative index counts as huge
  for (const List list : {ones, multi}) {
    for (const int pixel : list) highest = std::max(highest, static_cast<unsigned>(pixel));
  }
  if (highest >= file.pixels) {
    throw InputError(
        fmt::format("{}: frame {} has photons at the pixel index {}, which is out of range for its "
                    "{} pixels.\nPixels count from 0; make the file again.",
                    file.name, frame, static_cast<int>(highest), file.pixels));
  }
  return entries;
}

Photons hdf5_photons(const Path& path) {
  const io::Hdf5File hdf5(path);
  const Source size = hdf5.array("/num_pix");
  const double pixels = read_values<double>(*size, Box(size->shape().size(), {0, 1}))[0];
  const auto lists = std::make_shared<std::vector<io::RaggedIntegers>>();
  for (const char* const name : list_names) {
    const Index rows = lists->emplace_back(hdf5, name).rows();
    if (rows == lists->front().rows()) continue;
    throw InputError(fmt::format("{}: {} has {} frames, but {} has {}.\nMake the file again.",
                                 path.string(), name, rows, list_names[0], lists->front().rows()));
  }
  Photons file = checked_sizes(path.string(), lists->front().rows(),
                               std::abs(pixels) < 0x1p53 ? std::lround(pixels) : -1);
  file.read = [file, lists](Range wanted, const FrameVisitor& visit) {
    if (wanted.empty()) return;
    constexpr Index frames_at_once = 1024;
    const std::vector<Range> blocks = split_range(wanted, frames_at_once);
    std::array<std::array<io::RaggedBlock, list_names.size()>, 2> turns;
    const auto start_reading = [&](std::size_t block) {
      return std::async(std::launch::async, [&, block] {
        const auto lock = library_lock();
        io::quiet_hdf5();
        for (std::size_t list = 0; list < lists->size(); ++list)
          (*lists)[list].read(blocks[block], turns.at(block % 2).at(list));
      });
    };
    std::vector<Entry> entries;
    auto next = start_reading(0);
    for (std::size_t block = 0; block < blocks.size(); ++block) {
      next.get();
      if (block + 1 < blocks.size()) next = start_reading(block + 1);
      const auto& [ones, multi, counts] = turns.at(block % 2);
      for (Index i = 0, frame = blocks[block].begin; frame < blocks[block].end; ++i, ++frame)
        visit(frame, join_lists(file, frame, ones[i], multi[i], counts[i], entries));
    }
  };
  return file;
}

/// Reads on through a .emc file, from one of its int32 values.
class WordReader {
 public:
  WordReader(Path path, Index first, bool swapped)
      : path_(std::move(path)), file_(path_, std::ios::binary), swapped_(swapped) {
    file_.seekg(4 * first);
  }

  Integers next(Index count) {
    Integers words(count);
    if (!file_.read(reinterpret_cast<char*>(words.data()), 4 * count)) {
      throw InputError(fmt::format("cannot read all of {}.\nCopy it again.", path_.string()));
    }
    if (!swapped_) return words;
    for (std::int32_t& word : words) word = static_cast<std::int32_t>(__builtin_bswap32(word));
    return words;
  }

 private:
  Path path_;
  std::ifstream file_;
  bool swapped_;
};

constexpr Index header_words = 256;

void require_words(const Path& path, Index words, bool exactly) {
  const auto bytes = static_cast<Index>(file_size(path));
  if (bytes < 4 * words) {
    throw InputError(fmt::format(
        "{} is truncated: it needs at least {} bytes, but has {}.\nCopy or write it again.",
        path.string(), 4 * words, bytes));
  }
  if (!exactly || bytes == 4 * words) return;
  throw InputError(
      fmt::format("{} has {} bytes, but its header accounts for {}.\nWrite it again; several "
                  "photon files go in a list, not end to end.",
                  path.string(), bytes, 4 * words));
}

Photons sparse_photons(const Path& path, Photons file, bool swapped) {
  const Index first = header_words + 2 * file.frames;
  require_words(path, first, false);
  const Integers lengths = WordReader(path, header_words, swapped).next(2 * file.frames);
  const auto [least, most] = std::minmax_element(lengths.begin(), lengths.end());
  if (*least < 0 || *most > most_pixels) {
    throw InputError(
        fmt::format("{} claims a frame with photons in {} pixels.\nIt is damaged; copy it again.",
                    file.name, *least < 0 ? *least : *most));
  }
  // The pixels with one photon, and those with more, in the frames before that one.
  const auto before = [frames = file.frames](const Integers& counts, Index frame) {
    const auto sum_from = [&](Index start) {
      return std::accumulate(counts.begin() + start, counts.begin() + start + frame, Index{0});
    };
    return std::pair(sum_from(0), sum_from(frames));
  };
  const std::pair<Index, Index> all = before(lengths, file.frames);
  require_words(path, first + all.first + 2 * all.second, true);
  file.read = [=](Range wanted, const FrameVisitor& visit) {
    const auto [ones, multi] = before(lengths, wanted.begin);
    WordReader single_places(path, first + ones, swapped);
    WordReader multi_places(path, first + all.first + multi, swapped);
    WordReader counts(path, first + all.first + all.second + multi, swapped);
    std::vector<Entry> entries;
    for (Index frame = wanted.begin; frame < wanted.end; ++frame) {
      const Index several = lengths[file.frames + frame];
      visit(frame, join_lists(file, frame, single_places.next(lengths[frame]),
                              multi_places.next(several), counts.next(several), entries));
    }
  };
  return file;
}

/// The header holds the frames, the pixels and the type.
Photons emc_photons(const Path& path) {
  require_words(path, header_words, false);
  const auto fits = [&](const Integers& header) {
    return header[0] >= 0 && 4 * Index{header[0]} < static_cast<Index>(file_size(path)) &&
           header[1] > 0 && header[1] <= most_pixels && header[2] >= 0 && header[2] <= 2;
  };
  const bool swapped =
      !fits(WordReader(path, 0, false).next(3)) && fits(WordReader(path, 0, true).next(3));
  const Integers header = WordReader(path, 0, swapped).next(3);
  const int type = header[2];
  if (type < 0 || type > 2) {
    throw InputError(
        fmt::format("{} is no photon file: as .emc it would have the type {}, not 0, 1 or 2.\nName "
                    "a .emc, HDF5, .npy or TIFF file.",
                    path.string(), type));
  }
  const Photons file = checked_sizes(path.string(), header[0], header[1]);
  if (type == 0) return sparse_photons(path, file, swapped);
  require_words(path, header_words + type * file.frames * file.pixels, true);
  using Kind = NumberType::Kind;
  return dense_photons(io::open_raw(
      path, {file.frames, file.pixels},
      {type == 1 ? Kind::signed_integer : Kind::real, 4 * type, swapped}, 4 * header_words));
}

}  // namespace

Photons open_photons(const std::string& name) {
  const io::ArrayName parts(name);
  require_file(parts.file);
  const std::string extension = lower_case(parts.file.extension());
  if (!parts.dataset.empty() || extension == ".npy" || extension.starts_with(".tif") ||
      (extension != ".emc" && io::is_array_file(parts.file))) {
    return dense_photons(io::open_array(name));
  }
  if (!io::is_hdf5(parts.file)) return emc_photons(parts.file);
  const io::Hdf5File file(parts.file);
  if (file.has(list_names[0])) return hdf5_photons(parts.file);
  if (file.has(dense_name)) return dense_photons(file.array(dense_name));
  throw InputError(
      fmt::format("{0} has no photons: it lacks {1}.\n`fourfold emc convert` makes them from CXI, "
                  "and {0}:/dataset names an array of frames.",
                  name, list_names[0]));
}

bool holds_photons(const Path& path) {
  if (!io::is_hdf5(path)) return false;
  const io::Hdf5File file(path);
  return file.has(list_names[0]) || (file.has(dense_name) && file.has("/num_pix"));
}

PhotonWriter::PhotonWriter(io::ResultFile& file, Index frames, Index pixels, bool real)
    : file_(file), real_(real) {
  const Integers size{static_cast<std::int32_t>(pixels)};
  file.write_whole<std::int32_t>("/num_pix", {1}, view_of(size), {});
  if (real) {
    file.create<float>(dense_name, {frames, pixels}, {{"axes", "frame,pixel"}});
    return;
  }
  for (const char* const name : list_names)
    file.create_ragged<std::int32_t>(name, frames, {{"axes", "frame"}});
}

void PhotonWriter::write(const View<const float>& frames, Index first) {
  if (real_)
    return file_.write_part<float>(
        dense_name, {{first, first + frames.extent(0)}, {0, frames.extent(1)}}, frames);
  std::array<io::Rows<std::int32_t>, list_names.size()> lists;
  std::vector<Index> numbers;
  visit_dense(frames, first, [&](Index frame, std::span<const Entry> entries) {
    numbers.push_back(frame);
    for (io::Rows<std::int32_t>& list : lists) list.emplace_back();
    for (const auto [pixel, count] : entries) {
      if (count >= 0x1p31F) {
        throw InputError(
            fmt::format("frame {} would have {:g} photons in pixel {}, over the limit of "
                        "2^31.\nCheck the units, or mask the pixel.",
                        frame, count, pixel));
      }
      lists[count == 1 ? 0 : 1].back().push_back(pixel);
      if (count != 1) lists[2].back().push_back(static_cast<std::int32_t>(count));
    }
  });
  for (std::size_t list = 0; list < lists.size(); ++list)
    file_.write_rows(list_names[list], numbers, lists[list]);
}

}  // namespace ff::emc
