#include "src/emc/data/photons.hpp"

#include "src/core/arrays/read_plan.hpp"
#include "src/emc/data/detector.hpp"

namespace ff::emc {

Photons checked_sizes(const std::string& name, Index frames, Index pixels) {
  if (frames == 0)
    throw InputError(fmt::format("{} holds no frames, and so no photons.\nMake it again.", name));
  if (frames < 0 || frames > most_frames || pixels < 1 || pixels > most_pixels) {
    throw InputError(
        fmt::format("{} claims {} frames of {} pixels; the limits are {} and {}.\nIt is damaged, "
                    "or no photon file.",
                    name, frames, pixels, most_frames, most_pixels));
  }
  return {name, frames, pixels, {}};
}

Photons dense_photons(const Source& array) {
  const Shape& shape = array->shape();
  if (shape.size() < 2) {
    throw InputError(
        fmt::format("{} is an array of {}.\nFrames are [frame, pixel] or [frame, y, x].",
                    array->name(), describe_shape(shape)));
  }
  Photons file = checked_sizes(array->name(), shape[0], element_count(shape) / shape[0]);
  file.array = array;
  file.read = [dense = file](Range frames, const FrameVisitor& visit) {
    read_together(dense, frames, {}, visit);
  };
  return file;
}

Photons csr_photons(const std::string& name, Index pixels, const Source& starts,
                    const Source& places, const Source& counts) {
  Photons file = checked_sizes(name, element_count(starts->shape()) - 1, pixels);
  const auto require = [name](bool holds) {
    if (!holds) throw InputError(fmt::format("{} is no sound CSR matrix.\nMake it again.", name));
  };
  require(starts->shape().size() == 1 && places->shape().size() == 1 &&
          places->shape() == counts->shape());
  file.read = [=](Range frames, const FrameVisitor& visit) {
    const std::vector<double> first = read_values<double>(*starts, whole_box(starts->shape()));
    require(std::ranges::all_of(first,
                                [&](double start) {
                                  return start >= 0 &&
                                         start <= static_cast<double>(places->shape()[0]);
                                }) &&
            std::ranges::is_sorted(first));
    const auto start_of = [&](Index frame) { return static_cast<Index>(first[frame]); };
    constexpr Index frames_at_once = 1024;
    std::vector<Entry> entries;
    for (const Range block : split_range(frames, frames_at_once)) {
      const Range held{start_of(block.begin), start_of(block.end)};
      const std::vector<double> where = read_values<double>(*places, {held});
      const std::vector<float> values = read_values<float>(*counts, {held});
      for (Index frame = block.begin; frame < block.end; ++frame) {
        entries.clear();
        for (Index i = start_of(frame) - held.begin; i < start_of(frame + 1) - held.begin; ++i) {
          require(where[i] >= 0 && where[i] < static_cast<double>(pixels));
          if (values[i] != 0) entries.push_back({static_cast<int>(where[i]), values[i]});
        }
        visit(frame, entries);
      }
    }
  };
  return file;
}

std::vector<Range> frame_blocks(Range frames, Index pixels) {
  return split_range(frames, ceil_div(transfer_values, pixels));
}

void for_each_frame_block(const Source& array, Range frames,
                          const std::optional<Communicator>& ranks,
                          const std::function<void(const View<float>&, Index)>& visit) {
  if (frames.empty()) return;
  Box box = whole_box(array->shape());
  const Index pixels = element_count(array->shape()) / box[0].size();
  const std::vector<Range> blocks = frame_blocks(frames, pixels);
  std::vector<Reads> stages;
  for (const Range block : blocks) {
    box[0] = block;
    stages.push_back({{array, box}});
  }
  ReadPlan plan(stages, ranks);
  std::vector<float> values(blocks[0].size() * pixels);
  for (std::size_t block = 0; block < blocks.size(); ++block) {
    plan.begin(block);
    array->read(stages[block][0].box, values.data());
    visit(view_of(values).reshaped({blocks[block].size(), pixels}), blocks[block].begin);
  }
}

void read_together(const Photons& file, Range frames, const std::optional<Communicator>& ranks,
                   const FrameVisitor& visit) {
  if (!file.array) return file.read(frames, visit);
  for_each_frame_block(file.array, frames, ranks, [&](const View<float>& block, Index first) {
    visit_dense(block, first, visit);
  });
}

void visit_dense(const View<const float>& frames, Index first, const FrameVisitor& visit) {
  const auto pixels = static_cast<int>(frames.extent(1));
  std::vector<Entry> entries(pixels);
  for (Index frame = 0; frame < frames.extent(0); ++frame) {
    const float* const values = frames.data() + frame * pixels;
    std::size_t count = 0;
    for (int pixel = 0; pixel < pixels; ++pixel) {
      entries[count] = {pixel, values[pixel]};
      count += values[pixel] != 0 ? 1 : 0;
    }
    visit(first + frame, {entries.data(), count});
  }
}

}  // namespace ff::emc
