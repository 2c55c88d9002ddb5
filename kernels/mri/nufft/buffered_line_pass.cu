// A line pass of any length, for Cartesian scans, whose sides cannot be rounded up. Lines go
// through a buffer [place, line] that fits into the L2 cache, where cuFFT transforms them.
#include "kernels/core/elementwise.cuh"
#include "kernels/fft/cufft_plan.cuh"
#include "kernels/mri/nufft/line_pass.hpp"

namespace ff::nufft {
namespace {

/// The lines from `first` on, in a buffer that has room for `width`.
struct BufferedLines {
  Lines lines;
  Pass pass;
  Index first;
  Index width;
  Cx* buffer;

  [[nodiscard]] __device__ Index line_at(Index i) const { return first + i % width; }
  [[nodiscard]] __device__ int place_at(Index i) const { return static_cast<int>(i / width); }

  [[nodiscard]] __device__ Cx& cell(Index line, int place) const {
    return pass.grid[lines.offset_of(static_cast<unsigned>(line)) + Index{place} * lines.stride];
  }

  [[nodiscard]] __device__ PixelRun run_at(Index line, int pixel, int coils) const {
    return {pass.images.line_at(static_cast<int>(line / lines.coil_batch)), pixel, 1,
            static_cast<int>(line % lines.coil_batch), coils};
  }
};

struct FillBuffer : BufferedLines {
  __device__ void operator()(Index i) const {
    const Index line = line_at(i);
    const int pixel = lines.pixel_at(place_at(i));
    if (line < lines.count && pass.direction == Direction::inverse) {
      buffer[i] = cell(line, place_at(i));
    } else if (line >= lines.count || pixel >= lines.pixels) {
      buffer[i] = {};
    } else if (pass.images.image == nullptr) {
      buffer[i] = cell(line, pixel);
    } else {
      pass.images.load<1, 1>(run_at(line, pixel, 1), [&](int) { return buffer + i; });
    }
  }
};

struct FilterBuffer : BufferedLines {
  __device__ void operator()(Index i) const {
    if (line_at(i) >= lines.count) return;
    buffer[i] = pass.filter[line_at(i) / lines.coil_batch * lines.length + place_at(i)] * buffer[i];
  }
};

struct EmptyBuffer : BufferedLines {
  __device__ void operator()(Index i) const {
    const Index line = line_at(i);
    if (line >= lines.count) return;
    const int pixel = lines.pixel_at(place_at(i));
    if (pass.direction == Direction::forward) {
      cell(line, place_at(i)) = buffer[i];
    } else if (pixel < lines.pixels && pass.images.image == nullptr) {
      cell(line, pixel) = buffer[i];
    } else if (pixel < lines.pixels && line % lines.coil_batch == 0) {
      pass.images.store<1, 4>(run_at(line, pixel, lines.coil_batch),
                              [&](int) { return buffer + i; });
    }
  }
};

class BufferedLineFft final : public LineFft {
 public:
  explicit BufferedLineFft(const Lines& lines)
      : lines_(lines),
        // All coils of an image's line must be in the buffer together.
        width_(std::min<Index>(
            lines.count, line_buffer_values / lines.length / lines.coil_batch * lines.coil_batch)),
        buffer_({lines.length, width_}, Device::cuda),
        plan_({width_, lines.length}, CUFFT_C2C, true),
        work_(allocate(Device::cuda, std::max<Index>(plan_.work_bytes(), 1))) {
    check(cufftSetWorkArea(plan_.handle(), work_.get()), "setting the work area");
  }

  void run(const Pass& pass) const override {
    for (Index first = 0; first < lines_.count; first += width_) {
      const BufferedLines these{lines_, pass, first, width_, buffer_.data()};
      for_each(Cuda{}, buffer_.size(), FillBuffer{these});
      if (pass.direction != Direction::inverse) transform(CUFFT_FORWARD);
      if (pass.direction == Direction::filtered)
        for_each(Cuda{}, buffer_.size(), FilterBuffer{these});
      if (pass.direction != Direction::forward) transform(CUFFT_INVERSE);
      for_each(Cuda{}, buffer_.size(), EmptyBuffer{these});
    }
  }

 private:
  void transform(int sign) const {
    if (lines_.length == 1) return;
    auto* const values = reinterpret_cast<cufftComplex*>(buffer_.data());
    check(cufftExecC2C(plan_.handle(), values, values, sign), "transforming");
  }

  Lines lines_;
  Index width_;
  Array<Cx> buffer_;
  CufftPlan plan_;
  Memory work_;
};

}  // namespace

std::unique_ptr<LineFft> plan_buffered_line_fft(Cuda, const Lines& lines) {
  return std::make_unique<BufferedLineFft>(lines);
}

}  // namespace ff::nufft
