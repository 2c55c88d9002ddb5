#include "src/mri/images.hpp"

#include "kernels/core/boxes.hpp"

namespace ff::mri {

std::vector<Complex> kept_part(const View<const Complex>& images, const ImageGeometry& geometry,
                               double factor) {
  const std::vector<Complex> solved = download(images);
  const Box whole = whole_box(images.shape());
  Box box = whole;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Index side = geometry.kept[axis];
    box[box.size() - 3 + axis] = Range{0, side}.shifted(geometry.solved[axis] / 2 - side / 2);
  }
  std::vector<Complex> kept(volume_of(box));
  if (kept.empty()) return kept;
  const CommonLines lines(overlap_of(box, whole), whole, box, std::ssize(kept));
  for (Index line = 0; line < lines.count(); ++line) {
    const auto [from, to] = lines.offsets(line);
    std::transform(&solved[from], &solved[from] + lines.length(), &kept[to],
                   [&](std::complex<double> value) { return Complex(factor * value); });
  }
  return kept;
}

std::vector<Complex> combine_sets(const std::vector<Complex>& images, Index sets, Index series) {
  std::vector<Complex> image(images.size() / sets);
  for (Index i = 0; i < std::ssize(image); ++i) {
    const Index voxels = std::ssize(image) / series;
    const Complex* const own = &images[i / voxels * sets * voxels + i % voxels];
    const std::complex<double> first = *own;
    double square = 0;
    for (Index set = 0; set < sets; ++set)
      square += std::norm(std::complex<double>(own[set * voxels]));
    image[i] =
        Complex(first == 0.0 ? std::sqrt(square) : first * std::sqrt(square / std::norm(first)));
  }
  return image;
}

void require_images(const ArraySink& sink, Shape shape, Index sets) {
  if (sink.shape().size() > shape.size()) shape.insert(shape.begin() + 1, sets);
  sink.require(shape, 2);
}

void store_images(Index first, const std::vector<Complex>& images, Index sets, ArraySink& sink) {
  Box box = whole_box(sink.shape());
  box[0] =
      Range{0, std::ssize(images) / sets / volume_of({box.end() - 3, box.end()})}.shifted(first);
  const bool combines = sets > 1 && box.size() == 4;
  const std::vector<Complex> combined =
      combines ? combine_sets(images, sets, box[0].size()) : std::vector<Complex>();
  sink.add(box, as_floats(view_of(combines ? combined : images)));
  sink.wait();
}

}  // namespace ff::mri
