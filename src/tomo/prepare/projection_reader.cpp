#include "src/tomo/prepare/projection_reader.hpp"

#include "comm/time_account.hpp"
#include "kernels/solve/vector_ops.hpp"

namespace ff::tomo {
namespace {

/// The darks and the flats that a correction uses. Either may be null.
std::array<Source, 2> references_of(const Scan& scan, const Correction& correction) {
  if (correction.quantity != Quantity::counts) return {};
  return {scan.darks, correction.air_level ? nullptr : scan.flats};
}

}  // namespace

Window Correction::window_on(const Scan& scan) const {
  const Shape& shape = scan.projections->shape();
  return window.value_or(Window{{0, shape[1]}, {0, shape[2]}});
}

ProjectionReader::Reach::Reach(const Scan& scan, const Correction& correction, Range rows)
    : window(correction.window_on(scan)),
      first_bin(window.rows.begin + rows.begin * window.bin_rows),
      bins(rows.size()) {
  const Index height = scan.projections->shape()[1];
  skipped = correction.paganin_strength ? first_bin / window.bin_rows : 0;
  first_bin -= skipped * window.bin_rows;
  if (correction.paganin_strength) bins = (height - first_bin) / window.bin_rows;
  const Index margin = correction.zinger_threshold ? 1 : 0;
  read = {std::max<Index>(first_bin - margin, 0),
          std::min(first_bin + bins * window.bin_rows + margin, height)};
  direct = read.size() == rows.size() && window.bin_columns == 1 && !correction.paganin_strength;
}

ProjectionReader::ProjectionReader(const Scan& scan, const Correction& correction, Range rows,
                                   Index batch, Device device)
    : projections_(scan.projections),
      correction_(correction),
      rows_(rows),
      reach_(scan, correction, rows),
      batch_{batch, reach_.read.size(), projections_->shape()[2]},
      device_(device) {
  if (correction.zinger_threshold) with_zingers_ = {batch_, device};
  if (!reach_.direct) read_ = {batch_, device};
  if (correction.paganin_strength) {
    binned_ = {{batch, reach_.bins, reach_.window.width()}, device};
    paganin_.emplace(*correction.paganin_strength, binned_.shape(), device);
  }
  if (!absorbs(correction.quantity)) return;
  const ReadPlan plan(first_reads(scan, correction, rows, batch));
  const auto [darks, flats] = references_of(scan, correction);
  dark_ = mean_frame(darks, 0);
  flat_ = mean_frame(flats, correction.air_level.value_or(1));
}

Reads ProjectionReader::first_reads(const Scan& scan, const Correction& correction, Range rows,
                                    Index batch) {
  Reads reads;
  for (const Source& frames : references_of(scan, correction)) {
    for (const Range piece : split_range({0, frames ? frames->shape()[0] : 0}, batch)) {
      std::ranges::copy(blocks_of(frames, box_in_file(scan, correction, piece, rows)),
                        std::back_inserter(reads));
    }
  }
  return reads;
}

Index ProjectionReader::usual_batch(const Scan& scan, const Correction& correction, Range rows) {
  const Shape& shape = scan.projections->shape();
  const Index pixels = Reach(scan, correction, rows).read.size() * shape[2];
  return std::min(shape[0], ceil_div(transfer_values, std::max<Index>(pixels, 1)));
}

Index ProjectionReader::bytes(const Scan& scan, const Correction& correction, Range rows,
                              Index batch) {
  constexpr Index working_frames = 5;  // two means, and the float64 sums and the counts of one
  const Reach reach(scan, correction, rows);
  const Index batches = 1 + (correction.zinger_threshold ? 1 : 0) + (reach.direct ? 0 : 1) +
                        (correction.paganin_strength ? 1 : 0);
  const Index filter = correction.paganin_strength
                           ? PaganinFilter::bytes(*correction.paganin_strength,
                                                  {batch, reach.bins, reach.window.width()})
                           : 0;
  return (working_frames + batches * batch) * reach.read.size() * scan.projections->shape()[2] *
             Index{sizeof(float)} +
         filter;
}

Box ProjectionReader::box_in_file(const Scan& scan, const Correction& correction, Range views,
                                  Range rows) {
  return {views,
          rows.empty() ? Range() : Reach(scan, correction, rows).read,
          {0, scan.projections->shape()[2]}};
}

Array<float> ProjectionReader::mean_frame(const Source& frames, double otherwise) const {
  const Shape frame{batch_[1], batch_[2]};
  if (!frames) {
    Array<float> constant(frame, device_);
    fill(constant, static_cast<float>(otherwise));
    return constant;
  }
  const Index count = frames->shape()[0];
  const Array<float> batch({std::min(count, batch_[0]), frame[0], frame[1]}, device_);
  FrameMean mean(frame, device_);
  for (const Range piece : split_range({0, count}, batch.extent(0))) {
    const View<float> part = batch.part({0, piece.size()});
    read_frames(frames, piece, part, {});
    mean.add(part);
  }
  return mean.result();
}

Index ProjectionReader::read_frames(const Source& source, Range numbers, const View<float>& frames,
                                    Counted counted, const View<const float>& fetched) const {
  const View<float> raw =
      correction_.zinger_threshold ? with_zingers_.part({0, numbers.size()}) : frames;
  const Box box{numbers, reach_.read, {0, batch_[2]}};
  if (fetched.given()) {
    copy(fetched, raw);
  } else if (device_ == Device::cpu || source->info().memory == Device::cuda) {
    read_into(source, box, raw);
  } else {
    if (!staging_) staging_.emplace(element_count(batch_) * Index{sizeof(float)}, device_);
    read_into(source, box, staging_->as<float>(raw.shape()));
    const ScopedTimer timer(Activity::reading);
    copy(staging_->as<float>(raw.shape()), raw);
  }
  if (!correction_.zinger_threshold) return 0;
  return remove_zingers(static_cast<float>(*correction_.zinger_threshold), raw, frames, counted);
}

void ProjectionReader::resample(const View<const float>& read, const View<float>& frames) const {
  const View<float> binned = paganin_ ? binned_.part({0, read.extent(0)}) : frames;
  bin_frames(read, reach_.first_bin - reach_.read.begin, reach_.window.bin_rows,
             reach_.window.bin_columns, binned);
  if (!paganin_) return;
  paganin_->apply(binned);
  bin_frames(binned, reach_.skipped, 1, 1, frames);
}

PixelFaults ProjectionReader::read(Range views, const View<float>& frames, Range counted,
                                   const View<const float>& fetched) const {
  const Window& window = reach_.window;
  const auto file_pixel = [&](Index row) {
    return (window.rows.begin + row * window.bin_rows - reach_.read.begin) * batch_[2];
  };
  const Counted in_file{batch_[1] * batch_[2], file_pixel(counted.begin), file_pixel(counted.end)};
  const Counted in_frames{rows_.size() * window.width(),
                          (counted.begin - rows_.begin) * window.width(),
                          (counted.end - rows_.begin) * window.width()};
  const bool absorbs = tomo::absorbs(correction_.quantity);
  const auto least = static_cast<float>(correction_.least_transmission);
  const View<float> read = reach_.direct ? frames : read_.part({0, views.size()});

  PixelFaults faults{.pixels = views.size() * (in_file.end - in_file.first)};
  faults.zingers = read_frames(projections_, views, read, in_file, fetched);
  faults.non_finite = count_non_finite(read, in_file);
  if (absorbs) to_transmission(dark_, flat_, read);
  if (correction_.quantity == Quantity::emission)
    apply_cubic({static_cast<float>(-correction_.air_level.value_or(0)), 1, 0, 0}, read);
  if (correction_.drift) remove_drift(*correction_.drift, read);
  // Binning and Paganin's filter average transmissions, so the logarithm comes after them. Without
  // them it comes first, and bad pixels are interpolated between line integrals.
  const bool mixes = paganin_ || window.bin_rows * window.bin_columns > 1;
  if (absorbs && !mixes) faults.clamped = to_line_integrals(least, read, in_file);
  if (count_non_finite(read) > 0) {
    faults.dead = count_non_finite(read, in_file) - faults.non_finite;
    faults.zeroed = bridge_non_finite(absorbs && mixes ? 1 : 0, read, in_file);
  }
  if (!reach_.direct) resample(read, frames);
  if (absorbs && mixes) faults.clamped = to_line_integrals(least, frames, in_frames);
  if (const std::vector<double>& higher = correction_.beam_hardening; !higher.empty())
    apply_cubic({0, 1, static_cast<float>(higher[0]),
                 higher.size() > 1 ? static_cast<float>(higher[1]) : 0},
                frames);
  return faults;
}

}  // namespace ff::tomo
