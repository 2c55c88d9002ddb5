#include "src/holo/formats/hologram_files.hpp"

#include <regex>

#include "src/io/files/numbered_names.hpp"
#include "src/io/image/image_file.hpp"

namespace ff::holo {
namespace {

/// [frame, channel, y, x], read plane by plane.
class StoredPlanes final : public ArraySource {
 public:
  using Read = std::function<void(Index frame, Index channel, const Box& part, Destination to)>;

  StoredPlanes(ArrayInfo info, Read read) : read_(std::move(read)) { info_ = std::move(info); }

 private:
  void read_stored(const Box& box, Destination to) const override {
    for (Index frame = box[0].begin; frame < box[0].end; ++frame) {
      for (Index channel = box[1].begin; channel < box[1].end; ++channel) {
        read_(frame, channel, {box[2], box[3]}, to);
        std::visit([&](auto*& next) { next += box[2].size() * box[3].size(); }, to);
      }
    }
  }

  Read read_;
};

[[noreturn]] void refuse_unlike(const Path& file, const Path& first) {
  throw InputError(fmt::format(
      "{} differs from {} in its size or its kind.\nName only the frames of one hologram.",
      file.string(), first.string()));
}

bool has_one_colour(const Path& file) {
  const Image image = io::read_image(file);
  for (Index i = 0; i < image.height * image.width * image.channels(); i += image.channels()) {
    if (image.level(i) != image.level(i + 1) || image.level(i) != image.level(i + 2)) return false;
  }
  return true;
}

/// Whether the files are 0_NAME, 1_NAME and 2_NAME for the same names.
bool are_split_by_channel(const std::vector<Path>& files) {
  const std::size_t frames = files.size() / 3;
  for (std::size_t i = 0; i < 3 * frames; ++i) {
    if (files[i].filename() !=
        fmt::format("{}_{}", i / frames, files[i % frames].filename().string().erase(0, 2)))
      return false;
  }
  return files.size() % 3 == 0;
}

}  // namespace

bool is_ohc(const Path& path) {
  return lower_case(path.extension()) == ".ohc";
}

std::set<Path> numbered_exports(const Path& name) {
  std::set<Path> frames = io::files_named(name.parent_path() / "*", {lower_case(name.extension())});
  const std::string stem = name.stem();
  std::erase_if(frames, [&](const Path& file) {
    const std::string own = file.stem();
    const std::size_t at = own.starts_with(stem) ? 0 : own.find(stem, 2);
    return at == std::string::npos ||
           !std::regex_match(own.substr(0, at) + "/" + own.substr(at + stem.size()),
                             std::regex("([012]_)?/(_[0-9]+)?"));
  });
  return frames;
}

std::vector<Path> hologram_files(const std::string& name) {
  const Texts extensions{".png", ".bmp", ".ohc", ".tif", ".tiff"};
  const Path path(name);
  if (io::names_many_files(path)) {
    const std::set<Path> files = io::files_named(path, extensions);
    if (files.empty())
      throw InputError(
          fmt::format("{} stands for no PNG, BMP or .ohc file.\nCheck the name.", name));
    return io::in_order(name, files);
  }
  if (std::ranges::count(extensions, lower_case(path.extension())) == 0) return {};
  std::error_code ignored;
  if (exists(path, ignored)) return {path};
  const std::set<Path> frames = numbered_exports(path);
  if (frames.empty()) require_file(path);
  return io::in_order(name, frames);
}

io::OhcFile open_field_files(const std::string& name, const std::vector<Path>& files) {
  const io::OhcFile first = io::open_ohc(files[0]);
  std::vector<Source> frames;
  for (const Path& file : files) {
    const io::OhcFile frame = io::open_ohc(file);
    if (frame.field->shape() != first.field->shape() || frame.header != first.header)
      refuse_unlike(file, files[0]);
    frames.push_back(frame.field);
  }
  ArrayInfo info = first.field->info();
  info.name = name;
  info.shape.insert(info.shape.begin(), std::ssize(frames));
  return {first.header,
          std::make_shared<StoredPlanes>(
              info, [frames](Index frame, Index channel, const Box& part, Destination to) {
                frames[frame]->read({{channel, channel + 1}, part[0], part[1]}, to);
              })};
}

Source open_level_pictures(const std::string& name, const std::vector<Path>& files,
                           std::optional<Index> channels) {
  const Image format = io::read_image(files[0], io::ImagePart::header);
  for (const Path& file : files) {
    require_file(file);
    if (describe_image(io::read_image(file, io::ImagePart::header)) != describe_image(format))
      refuse_unlike(file, files[0]);
  }
  const bool grey =
      format.colours == 1 || (channels != 3 && std::ranges::all_of(files, has_one_colour));
  const bool split = grey && channels != 1 && are_split_by_channel(files);
  const Index found = grey && !split ? 1 : 3;
  if (channels.value_or(found) != found) {
    throw InputError(
        fmt::format("{} is {}, but --wavelengths gives {}.\nGive one for grey pictures, and three "
                    "for colour or for files named 0_, 1_ and 2_.",
                    name, grey ? "grey" : "in colour", channels.value_or(0)));
  }
  const Index frames = std::ssize(files) / (split ? 3 : 1);
  const ArrayInfo info{name,
                       {frames, found, format.height, format.width},
                       format.bits == 8 ? "uint8" : "uint16",
                       true,
                       ""};
  return std::make_shared<StoredPlanes>(
      info, [=](Index frame, Index channel, const Box& part, Destination to) {
        const Image image = io::read_image(files[split ? channel * frames + frame : frame]);
        ensure(describe_image(image) == describe_image(format),
               "a picture must not change while it is read");
        std::visit(
            [&](auto* next) {
              for (Index y = part[0].begin; y < part[0].end; ++y) {
                for (Index x = part[1].begin; x < part[1].end; ++x)
                  *next++ = static_cast<float>(
                      image.level((y * image.width + x) * image.channels() + (grey ? 0 : channel)));
              }
            },
            to);
      });
}

}  // namespace ff::holo
