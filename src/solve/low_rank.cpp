#include "src/solve/low_rank.hpp"

#include "kernels/core/random.hpp"
#include "kernels/solve/image_blocks.hpp"

namespace ff {
namespace {

Shape block_in(const Shape& images, Index side) {
  Shape block(images.end() - 3, images.end());
  for (Index& length : block) length = std::min(length, side);
  return block;
}

/// Blocks that move need one more along each axis that they do not span.
Shape blocks_in(const Shape& frame, LocallyLowRank::Settings settings) {
  Shape blocks = frame;
  for (std::size_t axis = 1; axis < 4; ++axis) {
    const bool moves = settings.shifts && frame[axis] > settings.side;
    blocks[axis] = ceil_div(frame[axis] + (moves ? settings.side - 1 : 0), settings.side);
  }
  return blocks;
}

}  // namespace

Index LocallyLowRank::pixels(const Shape& image, Index side) {
  return element_count(block_in(image, side));
}

Index LocallyLowRank::bytes_per_frame(const Shape& frame, Settings settings) {
  return 3 * element_count(blocks_in(frame, settings)) * pixels(frame, settings.side) *
         Index{sizeof(Complex)};
}

LocallyLowRank::LocallyLowRank(const Space& images, Settings settings)
    : space_(images),
      settings_(settings),
      block_(block_in(images.shape, settings.side)),
      blocks_(blocks_in({images.shape.begin() + 1, images.shape.end()}, settings)),
      own_frames_({element_count(blocks_), images.shape[0], element_count(block_)}, images.device) {
  const Communicator& ranks = images.holders;
  std::vector<double> ends(2 * Index{ranks.size()});
  ends[2 * Index{ranks.rank()}] = static_cast<double>(images.box[0].begin);
  ends[2 * Index{ranks.rank()} + 1] = static_cast<double>(images.box[0].end);
  ranks.allreduce_in_place(ends);
  for (std::size_t i = 0; i < ends.size(); i += 2)
    frames_.push_back({std::lround(ends[i]), std::lround(ends[i + 1])});
  const Index count = share_of({0, element_count(blocks_)}, ranks.size(), ranks.rank()).size();
  const Index pixels = element_count(block_);
  if (ranks.size() > 1)
    own_blocks_ = Array<Complex>({count * images.whole[0] * pixels}, images.device);
  std::vector<RowPlaces> rows(images.whole[0]);
  for (const Range frames : frames_) {
    for (Index i = 0; i < frames.size(); ++i)
      rows[frames.begin + i] = {(frames.begin * count + i) * pixels, frames.size() * pixels};
  }
  rows_ = upload(rows, images.device);
  matrices_ = {count, images.whole[0], pixels, rows_.data(),
               cx(ranks.size() > 1 ? own_blocks_ : own_frames_)};
  work_ = Array<float>(shrinkage_work(images.device, matrices_), images.device);
}

void LocallyLowRank::swap_with_peers(bool back) const {
  const Communicator& ranks = space_.holders;
  if (ranks.size() == 1) return;
  const Index per_frame = own_blocks_.size() / space_.whole[0];
  std::vector<Message> by_frames;
  std::vector<Message> by_blocks;
  for (int peer = 0; peer < ranks.size(); ++peer) {
    const View<float> theirs =
        as_floats(own_frames_.part(share_of({0, own_frames_.extent(0)}, ranks.size(), peer)));
    const View<float> ours = as_floats(
        own_blocks_.part({frames_[peer].begin * per_frame, frames_[peer].end * per_frame}));
    if (peer == ranks.rank()) {
      back ? copy(ours, theirs) : copy(theirs, ours);
      continue;
    }
    if (theirs.size() > 0) by_frames.push_back({peer, theirs});
    if (ours.size() > 0) by_blocks.push_back({peer, ours});
  }
  ranks.start_messages(space_.device, back ? by_blocks : by_frames, back ? by_frames : by_blocks);
  ranks.finish();
}

void LocallyLowRank::prox(float weight, const View<float>& image) {
  const RandomWords words = random_words(settings_.seed, 0, calls_++);
  const std::array draws{words.a, words.b, words.c};
  BlockGrid grid{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    grid.image[axis] = static_cast<int>(space_.shape[axis + 2]);
    grid.block[axis] = static_cast<int>(block_[axis]);
    grid.blocks[axis] = static_cast<int>(blocks_[axis + 1]);
    if (settings_.shifts && blocks_[axis + 1] > 1)
      grid.shift[axis] = static_cast<int>(draws.at(axis) % block_[axis]);
  }
  const View<Complex> frames = floats_as<Complex>(image, space_.shape);
  cut_blocks(grid, frames, own_frames_);
  swap_with_peers(false);
  shrink_singular_values(matrices_, weight, work_);
  swap_with_peers(true);
  join_blocks(grid, own_frames_, frames);
}

}  // namespace ff
