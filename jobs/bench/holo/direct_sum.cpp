#include "jobs/bench/holo/direct_sum.hpp"

#include "kernels/core/elementwise.hpp"
#include "kernels/fft/fftw.hpp"

namespace ff::holo {
namespace {

Exact exact_transfer(const Transfer& transfer, const Shape& padded, Index row, Index column) {
  const double height = static_cast<double>(padded[0]) * transfer.down.pitch;
  const double width = static_cast<double>(padded[1]) * transfer.across.pitch;
  const double fy = static_cast<double>(row) / height;
  const double fx = static_cast<double>(column) / width;
  const double z = transfer.distance;
  const double fz = std::sqrt(std::pow(transfer.wavelength, -2) - fy * fy - fx * fx);
  const bool aliases = std::abs(z * fy) > fz * height / 2 || std::abs(z * fx) > fz * width / 2;
  if (std::isnan(fz) || (transfer.band_limit && aliases)) return 0;
  const double turns = z * (transfer.carrier ? fz : fz - 1 / transfer.wavelength);
  return std::polar(1.0, 2 * M_PI * (turns - std::rint(turns)));
}

/// The type-1 cosine transforms of `count` complex lines.
void cosine_transforms(Exact* values, Index count, Index distance, Index length, Index step) {
  std::vector<Exact> example(length);
  const auto transform = plan_exact_cosine(static_cast<int>(length), example.data());
  for_each(Cpu{}, count, [&](Index number) {
    std::vector<Exact> line(length);
    for (Index i = 0; i < length; ++i) line[i] = values[number * distance + i * step];
    transform(line.data(), line.data());
    for (Index i = 0; i < length; ++i) values[number * distance + i * step] = line[i];
  });
}

/// IFFT2(T) at the offsets from 0 to half the padded plane. Like T it is even along both axes.
std::vector<Exact> impulse_response(const Transfer& transfer, const Shape& padded) {
  const Index rows = padded[0] / 2 + 1;
  const Index columns = padded[1] / 2 + 1;
  std::vector<Exact> response(rows * columns);
  for_each(Cpu{}, rows * columns, [&](Index i) {
    response[i] = exact_transfer(transfer, padded, i / columns, i % columns) /
                  static_cast<double>(padded[0] * padded[1]);
  });
  cosine_transforms(response.data(), rows, columns, columns, 1);
  cosine_transforms(response.data(), columns, 1, rows, columns);
  return response;
}

/// [output, input].
std::vector<Exact> entries_of(const HogelMatrix& matrix) {
  std::vector<Exact> entries;
  for (int j = 0; j < matrix.size; ++j) {
    for (int u = 0; u < matrix.size; ++u) {
      const double turns = matrix.step * (u - matrix.input_origin) * (j - matrix.output_origin);
      entries.push_back(std::polar(matrix.gain, 2 * M_PI * turns));
    }
  }
  return entries;
}

/// The rows of the ray plane that one row of hogels makes.
std::vector<Exact> exact_hogel_row(const DirectHologram& hologram, int y) {
  const Hogels& hogels = hologram.rays.hogels;
  const Index columns = hogels.columns();
  const std::vector<Exact> across = entries_of(hologram.across);
  const std::vector<Exact> down = entries_of(hologram.down);
  std::vector<Exact> halfway(hogels.down * columns);
  for (int view = 0; view < hogels.views(); ++view) {
    Cx rays[Rays::together] = {};
    for (int x = 0; x < hogels.width; ++x) {
      if (x % Rays::together == 0) hologram.rays.load(view, y, x, rays);
      const Exact ray(rays[x % Rays::together].re, rays[x % Rays::together].im);
      Exact* const hogel = &halfway[view / hogels.across * columns + Index{x} * hogels.across];
      for (Index j = 0; j < hogels.across; ++j) {
        hogel[j] += across[j * hogels.across + view % hogels.across] * ray;
      }
    }
  }
  std::vector<Exact> rows(halfway.size());
  for (Index i = 0; i < hogels.down; ++i) {
    for (Index v = 0; v < hogels.down; ++v) {
      for (Index column = 0; column < columns; ++column) {
        rows[i * columns + column] += down[i * hogels.down + v] * halfway[v * columns + column];
      }
    }
  }
  return rows;
}

/// rows_of(band) gives the field in bands of `band_rows`.
std::vector<Exact> propagated_pixels(const Transfer& transfer, const Shape& padded,
                                     const Shape& shape, Index band_rows,
                                     const std::function<std::vector<Exact>(Index)>& rows_of,
                                     const std::vector<Index>& pixels) {
  ensure(padded[0] % 2 == 0 && padded[1] % 2 == 0, "the direct sum needs an even plane");
  const std::vector<Exact> response = impulse_response(transfer, padded);
  const auto apart = [](Index a, Index b, Index period) {
    return std::min(std::abs(a - b), period - std::abs(a - b));
  };
  const Index columns = shape[1];
  const Index count = std::ssize(pixels);
  std::vector<Exact> parts(shape[0] / band_rows * count);
  for_each(Cpu{}, shape[0] / band_rows, [&](Index y) {
    const std::vector<Exact> rows = rows_of(y);
    for (Index probe = 0; probe < count; ++probe) {
      const Index probe_column = pixels[probe] % columns;
      Exact sum = 0;
      for (Index i = 0; i < band_rows; ++i) {
        const Index offset = apart(y * band_rows + i, pixels[probe] / columns, padded[0]);
        const Exact* const weights = &response[offset * (padded[1] / 2 + 1)];
        for (Index column = 0; column < columns; ++column) {
          sum += weights[apart(column, probe_column, padded[1])] * rows[i * columns + column];
        }
      }
      parts[y * count + probe] = sum;
    }
  });
  std::vector<Exact> values(count);
  for (Index i = 0; i < std::ssize(parts); ++i) values[i % count] += parts[i];
  return values;
}

}  // namespace

std::vector<Exact> direct_pixels(const DirectHologram& hologram, const std::vector<Index>& pixels) {
  const Hogels& hogels = hologram.rays.hogels;
  return propagated_pixels(
      hologram.transfer, hologram.padded, hogels.plane(), hogels.down,
      [&](Index band) { return exact_hogel_row(hologram, static_cast<int>(band)); }, pixels);
}

std::vector<Exact> direct_pixels(const std::vector<Complex>& field, const Shape& shape,
                                 const Transfer& transfer, const Shape& padded,
                                 const std::vector<Index>& pixels) {
  const auto row = [&](Index y) {
    return std::vector<Exact>(field.begin() + y * shape[1], field.begin() + (y + 1) * shape[1]);
  };
  return propagated_pixels(transfer, padded, shape, 1, row, pixels);
}

}  // namespace ff::holo
