#include "src/emc/formats/cxi_intensities.hpp"

#include <fmt/format.h>

#include "src/core/arrays/rearranged.hpp"

namespace ff::emc {
namespace {

/// Real frames [frame, y, x] that are computed from stored ones.
class DerivedFrames final : public ArraySource {
 public:
  using Rule = std::function<std::vector<double>(const ArraySource& stored, const Box&)>;

  DerivedFrames(Source stored, Rule rule) : stored_(std::move(stored)), rule_(std::move(rule)) {
    info_ = stored_->info();
    info_.complex = false;
  }

  void locate(const Box& box, const Located& visit) const override {
    stored_->locate({box[0], {0, shape()[1]}, {0, shape()[2]}}, visit);
  }

  void read_stored(const Box& box, Destination to) const override {
    const std::vector<double> values = rule_(*stored_, box);
    if (std::holds_alternative<double*>(to)) {
      std::ranges::copy(values, std::get<double*>(to));
    } else {
      std::ranges::transform(values, std::get<float*>(to),
                             [](double value) { return static_cast<float>(value); });
    }
  }

 private:
  Source stored_;
  Rule rule_;
};

/// Calls visit(place in the box, frame in the box, row, column) for each value of a box.
template <class Visit>
void for_each_frame_pixel(const Box& box, Visit visit) {
  Index place = 0;
  for (Index frame = 0; frame < box[0].size(); ++frame) {
    for (Index row = box[1].begin; row < box[1].end; ++row) {
      for (Index column = box[2].begin; column < box[2].end; ++column)
        visit(place++, frame, row, column);
    }
  }
}

/// A negative amplitude marks a pixel with no reading, so its sign stays.
std::vector<double> read_squared(const ArraySource& frames, const Box& box) {
  std::vector<double> values = read_values<double>(frames, box);
  for (double& value : values) value *= std::abs(value);
  return values;
}

std::vector<double> read_swapped(const ArraySource& frames, const Box& box) {
  const Index rows = frames.shape()[1];
  const Index columns = frames.shape()[2];
  const std::vector<double> whole = read_values<double>(frames, {box[0], {0, rows}, {0, columns}});
  std::vector<double> values(element_count(shape_of(box)));
  for_each_frame_pixel(box, [&](Index place, Index frame, Index row, Index column) {
    values[place] = whole[(frame * rows + (row + rows - rows / 2) % rows) * columns +
                          (column + columns - columns / 2) % columns];
  });
  return values;
}

std::vector<double> mean_frame(const ArraySource& frames) {
  const Shape& shape = frames.shape();
  std::vector<double> mean(shape[1] * shape[2]);
  for_each_block(shape, transfer_values, [&](const Box& block, Index offset) {
    for (const double value : read_values<double>(frames, block))
      mean[offset++ % mean.size()] += value / static_cast<double>(shape[0]);
  });
  return mean;
}

/// As many darks as frames are one for each. Of any other number, the mean is subtracted.
Source without_dark(const Source& frames, const Source& dark) {
  const Shape& shape = frames->shape();
  const Source darks = dark->shape().size() > 3 ? nullptr : section_of(dark, 3, 0);
  if (!darks || darks->shape()[1] != shape[1] || darks->shape()[2] != shape[2]) {
    throw InputError(
        fmt::format("the dark {} is {}, but the frames are {}.\nStore darks of one frame's shape, "
                    "or remove them from the file.",
                    dark->name(), describe_shape(dark->shape()), describe_shape(shape)));
  }
  const bool one_each = darks->shape() == shape;
  return std::make_shared<DerivedFrames>(
      frames, [darks, one_each, mean = one_each ? std::vector<double>() : mean_frame(*darks)](
                  const ArraySource& stored, const Box& box) {
        std::vector<double> values = read_values<double>(stored, box);
        const std::vector<double> own =
            one_each ? read_values<double>(*darks, box) : std::vector<double>();
        for_each_frame_pixel(box, [&](Index place, Index, Index row, Index column) {
          values[place] -= one_each ? own[place] : mean[row * stored.shape()[2] + column];
        });
        return values;
      });
}

/// A detector's dark or white frames belong to its own data. Other frames are made from those.
Source own_calibration(const CxiFacts& facts, const std::string& name, const ArraySource& frames) {
  const std::optional<Path> place = facts.locate(name);
  if (!place || !facts.file().has_values(*place) || facts.is_frames(*place)) return nullptr;
  const Path data = place->parent_path() / "data";
  if (!facts.file().has(data) || facts.is_frames(data)) return facts.file().array(*place);
  warn_once(fmt::format("{} belongs to {}, and is not applied to {}", place->string(),
                        data.string(), frames.name()));
  return nullptr;
}

/// In lower case; empty where the file has no such field.
std::string cxi_word(const CxiFacts& facts, const std::string& name) {
  const std::optional<Path> place = facts.locate(name);
  if (!place) return {};
  if (const std::optional<std::string> text = facts.file().text(*place)) return lower_case(*text);
  throw InputError(fmt::format("{}:{} is not one word or number.\nStore one for all frames.",
                               facts.file().path().string(), place->string()));
}

[[noreturn]] void refuse_cxi_field(const CxiFacts& facts, const std::string& name,
                                   const std::string& advice) {
  throw InputError(fmt::format("{}:{} is \"{:.80}\".\n{}", facts.file().path().string(),
                               facts.locate(name)->string(), cxi_word(facts, name), advice));
}

}  // namespace

Source with_quadrants_swapped(Source frames) {
  return std::make_shared<DerivedFrames>(std::move(frames), read_swapped);
}

void make_centred_intensities(const CxiFacts& facts, RawFrames& raw) {
  if (cxi_word(facts, "data_space") == "real")
    refuse_cxi_field(facts, "data_space", "Name diffraction patterns, not images of the object.");
  const std::string type = cxi_word(facts, "data_type");
  const bool amplitudes = type == "unphased amplitude";
  if (!amplitudes && !type.empty() && type != "intensity") {
    refuse_cxi_field(facts, "data_type",
                     R"(Name frames of the type "intensity" or "unphased amplitude".)");
  }
  const std::string shifted = cxi_word(facts, "is_fft_shifted");
  raw.fft_shifted = shifted == "1" || shifted == "true";
  if (!raw.fft_shifted && !shifted.empty() && shifted != "0" && shifted != "false")
    refuse_cxi_field(facts, "is_fft_shifted", "Store 1 if the beam is in the corners, or else 0.");

  if (const Source white = own_calibration(facts, "data_white", *raw.frames))
    warn_once(fmt::format("the flat field {} is not applied", white->name()));
  if (const Source dark = own_calibration(facts, "data_dark", *raw.frames)) {
    if (amplitudes) {
      refuse_cxi_field(facts, "data_type",
                       "The file does not say whether its data_dark is an amplitude too. Store "
                       "intensities, or remove the dark.");
    }
    raw.frames = without_dark(raw.frames, dark);
    raw.corrections += "; data_dark is subtracted";
  }
  if (amplitudes) {
    raw.frames = std::make_shared<DerivedFrames>(raw.frames, read_squared);
    raw.corrections += "; amplitudes are squared";
  }
  if (raw.fft_shifted) {
    raw.frames = with_quadrants_swapped(raw.frames);
    raw.corrections += "; the quadrants are swapped back";
  }
}

}  // namespace ff::emc
