#include "src/solve/low_rank.hpp"

#include <Eigen/Eigenvalues>

#include "kernels/core/elementwise.hpp"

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

/// sigma <- max(0, sigma - threshold), through the eigenvectors of M M^H. In float32 that product
/// would hide the singular values under 3e-4 of the largest, and thresholds lie there.
void shrink_singular_values(double threshold, Eigen::MatrixXcd& matrix) {
  if (matrix.norm() <= threshold) {
    matrix.setZero();
    return;
  }
  const bool tall = matrix.rows() > matrix.cols();
  if (tall) matrix.transposeInPlace();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd> gram(matrix * matrix.adjoint());
  const Index rank = (gram.eigenvalues().array() > threshold * threshold).count();
  const Eigen::MatrixXcd vectors = gram.eigenvectors().rightCols(rank);
  Eigen::MatrixXcd components = vectors.adjoint() * matrix;
  for (Index i = 0; i < rank; ++i)
    components.row(i) *= 1 - threshold / std::sqrt(gram.eigenvalues().tail(rank)[i]);
  matrix = vectors * components;
  if (tall) matrix.transposeInPlace();
}

}  // namespace

Index LocallyLowRank::pixels(const Shape& image, Index side) {
  return element_count(block_in(image, side));
}

Index LocallyLowRank::bytes_per_frame(const Shape& frame, Settings settings) {
  return 2 * element_count(blocks_in(frame, settings)) * pixels(frame, settings.side) *
         Index{sizeof(Complex)};
}

LocallyLowRank::LocallyLowRank(const Space& images, Settings settings)
    : space_(images),
      settings_(settings),
      block_(block_in(images.shape, settings.side)),
      blocks_(blocks_in({images.shape.begin() + 1, images.shape.end()}, settings)),
      own_frames_({element_count(blocks_), images.shape[0], element_count(block_)}, Device::cpu) {
  const Communicator& ranks = images.holders;
  std::vector<double> ends(2 * Index{ranks.size()});
  ends[2 * Index{ranks.rank()}] = static_cast<double>(images.box[0].begin);
  ends[2 * Index{ranks.rank()} + 1] = static_cast<double>(images.box[0].end);
  ranks.allreduce_in_place(ends);
  for (std::size_t i = 0; i < ends.size(); i += 2)
    frames_.push_back({std::lround(ends[i]), std::lround(ends[i + 1])});
  if (ranks.size() == 1) return;
  const Range own = share_of({0, element_count(blocks_)}, ranks.size(), ranks.rank());
  own_blocks_ = Array<Complex>({own.size() * images.whole[0] * element_count(block_)}, Device::cpu);
}

template <class Copy>
void LocallyLowRank::for_each_row(const Shape& shift, Copy copy) const {
  const Shape& shape = space_.shape;
  for_each(Cpu{}, own_frames_.extent(0) * shape[0], [&](Index task) {
    std::array<Index, 3> corner{};
    Index rest = task / shape[0];
    for (std::size_t axis = 3; axis-- > 0; rest /= blocks_[axis + 1])
      corner.at(axis) = rest % blocks_[axis + 1] * block_[axis] - shift[axis];
    const Index image = task % shape[0] * shape[1] + rest;
    const Range columns{std::max<Index>(corner[2], 0), std::min(corner[2] + block_[2], shape[4])};
    for (Index row = 0; row < block_[0] * block_[1] && columns.begin < columns.end; ++row) {
      const Index z = corner[0] + row / block_[1];
      const Index y = corner[1] + row % block_[1];
      if (z < 0 || y < 0 || z >= shape[2] || y >= shape[3]) continue;
      copy(((image * shape[2] + z) * shape[3] + y) * shape[4] + columns.begin,
           task * own_frames_.extent(2) + row * block_[2] + columns.begin - corner[2],
           columns.size());
    }
  });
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
  ranks.start_messages(Device::cpu, back ? by_blocks : by_frames, back ? by_frames : by_blocks);
  ranks.finish();
}

void LocallyLowRank::prox(float weight, const View<float>& image) {
  Shape shift(3);
  const RandomWords words = random_words(settings_.seed, 0, calls_++);
  const std::array draws{words.a, words.b, words.c};
  for (std::size_t axis = 0; settings_.shifts && axis < 3; ++axis)
    shift[axis] = blocks_[axis + 1] > 1 ? draws.at(axis) % block_[axis] : 0;
  const bool on_host = image.device() == Device::cpu;
  std::vector<float> fetched = on_host ? std::vector<float>() : download(image);
  auto* const values = reinterpret_cast<Complex*>(on_host ? image.data() : fetched.data());
  Complex* const packed = own_frames_.data();
  fill(as_floats(own_frames_), 0);
  for_each_row(shift, [&](Index at, Index in_block, Index count) {
    std::copy_n(values + at, count, packed + in_block);
  });
  swap_with_peers(false);

  const View<Complex> own = frames_.size() == 1 ? own_frames_.flat() : own_blocks_.flat();
  const Index pixels = own_frames_.extent(2);
  const Index count = own.size() / (space_.whole[0] * pixels);
  for_each(Cpu{}, count, [&](Index block) {
    const auto part_of = [&](Range frames) {
      return Eigen::Map<Eigen::MatrixXcf>(
          own.data() + (frames.begin * count + block * frames.size()) * pixels, pixels,
          frames.size());
    };
    Eigen::MatrixXcd matrix(pixels, space_.whole[0]);
    for (const Range frames : frames_)
      matrix.middleCols(frames.begin, frames.size()) = part_of(frames).cast<std::complex<double>>();
    shrink_singular_values(weight, matrix);
    for (const Range frames : frames_)
      part_of(frames) = matrix.middleCols(frames.begin, frames.size()).cast<Complex>();
  });

  swap_with_peers(true);
  for_each_row(shift, [&](Index at, Index in_block, Index length) {
    std::copy_n(packed + in_block, length, values + at);
  });
  if (!on_host) copy(view_of(fetched), image);
}

}  // namespace ff
