#include "kernels/mri/nufft/line_pass.hpp"

#include <array>
#include <cstring>

#include "kernels/core/device.hpp"
#include "kernels/core/elementwise.hpp"
#include "kernels/fft/fftw.hpp"
#include "kernels/mri/nufft/gridding.hpp"

namespace ff::nufft {
namespace {

/// A thread transforms this many neighbouring lines at once, in a tile [place, line] of its own.
constexpr int tile_lines = largest_coil_batch;

class FftwLineFft final : public LineFft {
 public:
  explicit FftwLineFft(const Lines& lines)
      : lines_(lines),
        tiles_({cpu_threads(), 2, lines.length, tile_lines}, Device::cpu),
        forward_(plan(FftSign::forward)),
        inverse_(plan(FftSign::inverse)) {}

  void run(const Pass& pass) const override {
    const Index workers = tiles_.extent(0);
    const Index count = ceil_div(lines_.count, tile_lines);
    for_each(Cpu{}, workers, [&](Index worker) {
      for (Index tile = count * worker / workers; tile < count * (worker + 1) / workers; ++tile) {
        transform(pass, static_cast<unsigned>(tile * tile_lines),
                  cx(tiles_.part({worker, worker + 1})));
      }
    });
  }

 private:
  using Plan = FftwPlan<Cx, Cx>;

  [[nodiscard]] Plan plan(FftSign sign) const {
    return plan_lines(lines_.length, tile_lines, sign, cx(tiles_),
                      cx(tiles_) + Index{lines_.length} * tile_lines);
  }

  /// Copies between the grid and the tile that holds the lines from `first` on. With `pixels` it
  /// copies only their pixels, and otherwise their whole length.
  void move(const Pass& pass, unsigned first, Cx* tile, bool pixels, bool to_tile) const {
    const auto count = static_cast<int>(std::min<unsigned>(tile_lines, lines_.count - first));
    const int places = pixels ? lines_.pixels : lines_.length;
    std::array<Index, tile_lines> offsets{};
    for (int i = 0; i < count; ++i) offsets[i] = lines_.offset_of(first + i);
    std::array<ImageLine, tile_lines> image_lines{};
    for (int i = 0; pass.images.image != nullptr && i < count; i += lines_.coil_batch)
      image_lines[i] = pass.images.line_at(static_cast<int>((first + i) / lines_.coil_batch));
    const bool together = offsets.back() == offsets[0] + tile_lines - 1;
    for (int place = 0; place < places; ++place) {
      Cx* const row = tile + Index{pixels ? lines_.place_of(place) : place} * tile_lines;
      Cx* const cells = pass.grid + Index{place} * lines_.stride;
      if (pixels && pass.images.image != nullptr) {
        for (int i = 0; i < count; i += lines_.coil_batch) {
          const PixelRun run{image_lines[i], place, 1, 0, lines_.coil_batch};
          const auto coils_at = [&](int) { return row + i; };
          to_tile ? pass.images.load<1, 4>(run, coils_at) : pass.images.store<1, 4>(run, coils_at);
        }
      } else if (together) {
        std::memcpy(to_tile ? row : cells + offsets[0], to_tile ? cells + offsets[0] : row,
                    tile_lines * sizeof(Cx));
      } else {
        for (int i = 0; i < count; ++i) {
          to_tile ? row[i] = cells[offsets[i]] : cells[offsets[i]] = row[i];
        }
      }
    }
  }

  void transform(const Pass& pass, unsigned first, Cx* tile) const {
    if (pass.may_skip(lines_, first, std::min(first + tile_lines, lines_.count))) return;
    Cx* spare = tile + Index{lines_.length} * tile_lines;  // FFTW is faster out of place
    const auto execute = [&](const Plan& way) {
      way(tile, spare);
      std::swap(tile, spare);
    };
    std::memset(tile, 0, sizeof(Cx) * lines_.length * tile_lines);
    move(pass, first, tile, pass.direction != Direction::inverse, true);
    if (pass.direction != Direction::inverse) execute(forward_);
    if (pass.direction == Direction::filtered) {
      for (unsigned i = 0; i < tile_lines && first + i < lines_.count; ++i) {
        const float* const filter =
            pass.filter + Index{(first + i) / lines_.coil_batch} * lines_.length;
        for (Index f = 0; f < lines_.length; ++f) {
          tile[f * tile_lines + i] = filter[f] * tile[f * tile_lines + i];
        }
      }
    }
    if (pass.direction != Direction::forward) execute(inverse_);
    move(pass, first, tile, pass.direction != Direction::forward, false);
  }

  Lines lines_;
  Array<Complex> tiles_;
  Plan forward_;
  Plan inverse_;
};

std::unique_ptr<LineFft> plan_line_fft(Cpu, const Lines& lines) {
  return std::make_unique<FftwLineFft>(lines);
}

}  // namespace

std::unique_ptr<LineFft> plan_line_fft(Device device, const Lines& lines) {
  return dispatch(device, [&](auto backend) { return plan_line_fft(backend, lines); });
}

}  // namespace ff::nufft
