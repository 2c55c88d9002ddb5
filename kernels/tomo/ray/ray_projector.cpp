#include "kernels/tomo/ray/ray_projector.hpp"

#include <set>

#include "kernels/core/elementwise.hpp"
#include "kernels/tomo/ray/ray_kernels.hpp"

namespace ff::tomo {
namespace {

/// An array as layers, in the order of a Block's axes.
struct Layers {
  std::array<Range, 3> ranges;
  std::array<Index, 3> strides;

  /// The size of its largest block. With fewer layers, setting rays up would take much of the time.
  /// More would not fit in a texture, or on the CPU in the cache.
  [[nodiscard]] Block room(Device device) const {
    constexpr Index longest_edge = 8192;
    constexpr Index usual_values = Index{1} << 27;
    constexpr Index most_values = Index{1} << 30;
    constexpr Index usual_layers = 64;
    const auto even_share = [&](std::size_t place, Index most) {
      const Index length = std::max<Index>(ranges[place].size(), 1);
      return static_cast<int>(ceil_div(length, ceil_div(length, most)));
    };
    Block block{{}, {even_share(0, longest_edge), even_share(1, longest_edge), 0}};
    const Index layer = Index{block.size[0]} * block.size[1];
    const Index wanted = device == Device::cuda
                             ? std::clamp<Index>(usual_values / layer, usual_layers, 2048)
                             : usual_layers;
    block.size[2] = even_share(2, std::min(wanted, most_values / layer));
    return block;
  }

  template <class T>
  [[nodiscard]] std::vector<BlockOf<T>> blocks(const View<T>& array) const {
    const Block largest = room(array.device());
    std::vector<BlockOf<T>> all;
    for (const Range layers : split_range(ranges[2], largest.size[2])) {
      for (const Range lines : split_range(ranges[1], largest.size[1])) {
        for (const Range values : split_range(ranges[0], largest.size[0])) {
          BlockOf<T>& next = all.emplace_back(BlockOf<T>{{}, array.data(), {}});
          const std::array parts{values, lines, layers};
          for (std::size_t place = 0; place < 3; ++place) {
            next.block.first[place] = static_cast<int>(parts[place].begin);
            next.block.size[place] = static_cast<int>(parts[place].size());
            next.strides[place] = strides[place];
            next.data += (parts[place].begin - ranges[place].begin) * strides[place];
          }
        }
      }
    }
    return all;
  }
};

Layers planes_across(const RayGeometry& geometry, int main) {
  const Index ny = geometry.volume[1];
  const Index nx = geometry.volume[2];
  const Layers slices{{Range{0, nx}, {0, ny}, geometry.slices}, {1, nx, ny * nx}};
  Layers planes{};
  for (int place = 0; place < 3; ++place) {
    planes.ranges[place] = slices.ranges[axis_at(main, place)];
    planes.strides[place] = slices.strides[axis_at(main, place)];
  }
  return planes;
}

Layers frames_of(const RayGeometry& geometry) {
  return {{Range{0, geometry.columns}, geometry.rows, {0, std::ssize(geometry.views)}},
          {1, geometry.columns, geometry.rows.size() * geometry.columns}};
}

std::vector<int> views_along(const RayGeometry& geometry, int main) {
  std::vector<int> numbers;
  for (int number = 0; number < std::ssize(geometry.views); ++number) {
    if (geometry.views[number].main == main) numbers.push_back(number);
  }
  return numbers;
}

/// The offsets from a cell's centre of `samples` points along each of its sides.
std::vector<std::array<float, 3>> sample_offsets(int samples, int axes) {
  std::vector<std::array<float, 3>> offsets(std::lround(std::pow(samples, axes)));
  for (int number = 0; number < std::ssize(offsets); ++number) {
    for (int axis = 0, rest = number; axis < axes; ++axis, rest /= samples) {
      offsets[number][axis] =
          (static_cast<float>(rest % samples) + 0.5F) / static_cast<float>(samples) - 0.5F;
    }
  }
  return offsets;
}

std::vector<Range> finishing_order(Index slices) {
  constexpr Index most_pieces = 4;
  constexpr Index multiple = 64;
  return split_range({0, slices}, ceil_div(slices, most_pieces * multiple) * multiple);
}

bool scatters(const RayGeometry& geometry) {
  return geometry.matched && geometry.field.given();
}

Index scattered_values(Device device, const RayGeometry& geometry) {
  Index values = 0;
  for (int main = 0; main < 3; ++main) {
    values =
        std::max(values, PaddedStack(nullptr, planes_across(geometry, main).room(device)).values());
  }
  return values;
}

}  // namespace

RayProjector::RayProjector(Device device, RayGeometry geometry, Precision precision,
                           Workspace workspace)
    : device_(device),
      geometry_(std::move(geometry)),
      views_(upload(geometry_.views, device)),
      maps_(upload(geometry_.maps, device)),
      workspace_(std::move(workspace)),
      kernels_(dispatch(device, [&](auto backend) {
        return make_ray_kernels(backend, geometry_, precision, workspace_);
      })) {
  for (int main = 0; main < 3; ++main)
    numbers_[main] = upload(views_along(geometry_, main), device);
}

RayProjector::~RayProjector() = default;

Index RayProjector::bytes(Device device, const RayGeometry& geometry, bool forward, bool back) {
  std::set<std::array<int, 3>> rooms;
  Index values = 0;
  const auto stage = [&](const Layers& layers) {
    const Block room = layers.room(device);
    if (!rooms.insert({room.size[0], room.size[1], room.size[2]}).second) return;
    // A texture has one size, and the CPU's buffer serves all.
    const Index needed = PaddedStack(nullptr, room).values();
    values = device == Device::cuda ? values + needed : std::max(values, needed);
  };
  for (int main = 0; main < 3; ++main) {
    if (forward && !views_along(geometry, main).empty()) stage(planes_across(geometry, main));
  }
  rooms.clear();  // the two directions may need different forms
  if (back && !scatters(geometry)) stage(frames_of(geometry));
  if (back && scatters(geometry)) values += scattered_values(device, geometry);
  return values * Index{sizeof(float)} +
         std::ssize(geometry.views) * Index{sizeof(RayView) + sizeof(DetectorMap)};
}

template <class T, class Prepare, class Cast, class Finish>
void RayProjector::cast_through(const View<T>& slab, const Progress& progress, Prepare prepare,
                                Cast cast, Finish finish) {
  const std::vector<std::array<float, 3>> offsets = sample_offsets(geometry_.pixel_samples, 2);
  CastPass pass{};
  pass.views = views_.data();
  pass.first_row = static_cast<int>(geometry_.rows.begin);
  pass.rows = static_cast<int>(geometry_.rows.size());
  pass.columns = static_cast<int>(geometry_.columns);
  pass.gain = geometry_.longest_side / static_cast<float>(offsets.size());
  pass.field = {geometry_.field, geometry_.volume};
  double done = 0;
  for (int main = 0; main < 3; ++main) {
    pass.main = main;
    pass.numbers = numbers_[main].data();
    pass.count = static_cast<int>(numbers_[main].size());
    if (pass.count == 0 || pass.rows == 0) continue;
    for (int place = 0; place < 3; ++place)
      pass.reach[place] = geometry_.largest_shift[axis_at(main, place)];
    pass.planes = static_cast<int>(geometry_.volume[2 - main]);
    const Layers planes = planes_across(geometry_, main);
    const std::vector<BlockOf<T>> blocks = planes.blocks(slab);
    for (const BlockOf<T>& block : blocks) {
      pass.block = block.block;
      prepare(block, planes.room(device_));
      for (const std::array<float, 3>& offset : offsets) {
        std::copy_n(offset.begin(), 2, pass.offset);
        cast(pass);
        done += pass.count / static_cast<double>(views_.size() * blocks.size() * offsets.size());
        progress(done);
      }
      finish(block);
    }
  }
}

void RayProjector::forward(const View<const float>& slab, const View<float>& projections,
                           const Progress& progress) {
  zero_bytes(projections.data(), device_, projections.bytes());
  kernels_->survey(slab);
  cast_through(
      slab, progress,
      [&](const BlockOf<const float>& block, const Block& room) {
        kernels_->stage(Staged::volume, block, room);
      },
      [&](const CastPass& pass) { kernels_->integrate(pass, projections.data()); },
      [](const BlockOf<const float>&) {});
}

void RayProjector::add_back(const View<const float>& projections, const View<float>& slab,
                            const Progress& progress, const std::function<void(Range)>& finished) {
  if (projections.size() > 0 && !scatters(geometry_))
    return gather(projections, slab, progress, finished);
  if (projections.size() > 0) scatter(projections, slab, progress);
  for (const Range slices : finishing_order(slab.extent(0))) finished(slices);
}

void RayProjector::scatter(const View<const float>& projections, const View<float>& slab,
                           const Progress& progress) {
  const View<float> room =
      workspace_.room<float>(scattered_values(device_, geometry_), device_, Workspace::Use::volume);
  PaddedStack sums{};
  cast_through(
      slab, progress,
      [&](const BlockOf<float>& block, const Block&) {
        sums = {room.data(), block.block};
        zero_bytes(sums.data, device_, sums.values() * Index{sizeof(float)});
      },
      [&](const CastPass& pass) { kernels_->scatter(pass, projections.data(), sums); },
      [&](const BlockOf<float>& block) {
        for_each(device_, Index{sums.size[0]} * sums.size[1] * sums.size[2],
                 loops::AddStack{sums, block});
      });
}

void RayProjector::gather(const View<const float>& projections, const View<float>& slab,
                          const Progress& progress, const std::function<void(Range)>& finished) {
  const bool matched = geometry_.matched;
  const std::vector<std::array<float, 3>> offsets =
      matched ? sample_offsets(geometry_.pixel_samples, 2)
              : sample_offsets(geometry_.voxel_samples, 3);
  const Layers frames = frames_of(geometry_);
  const std::vector<BlockOf<const float>> blocks = frames.blocks(projections);
  kernels_->survey(projections);
  GatherPass pass{};
  pass.maps = maps_.data();
  pass.views = views_.data();
  pass.size[0] = static_cast<int>(slab.extent(2));
  pass.size[1] = static_cast<int>(slab.extent(1));
  pass.gain = (matched ? geometry_.longest_side : 1) / static_cast<float>(offsets.size());
  pass.field = {geometry_.inverse_field, geometry_.volume};
  const std::size_t passes = blocks.size() * offsets.size();
  for (std::size_t number = 0; number < passes; ++number) {
    const BlockOf<const float>& block = blocks[number / offsets.size()];
    const std::array<float, 3>& offset = offsets[number % offsets.size()];
    pass.block = block.block;
    if (matched) {
      std::copy_n(offset.begin(), 2, pass.pixel_offset);
      kernels_->stage_weighted(block, frames.room(device_), pass);
    } else {
      std::copy_n(offset.begin(), 3, pass.voxel_offset);
      if (number % offsets.size() == 0)
        kernels_->stage(Staged::projections, block, frames.room(device_));
    }
    const bool last = number + 1 == passes;
    const Range whole{0, slab.extent(0)};
    for (const Range slices : last ? finishing_order(whole.end) : split_range(whole, whole.end)) {
      pass.size[2] = static_cast<int>(slices.size());
      pass.first_slice = static_cast<int>(geometry_.slices.begin + slices.begin);
      pass.slices = slab.part(slices).data();
      matched ? kernels_->gather_transposed(pass) : kernels_->gather_voxel_driven(pass);
      if (last) finished(slices);
    }
    progress(static_cast<double>(number + 1) / static_cast<double>(passes));
  }
}

}  // namespace ff::tomo
