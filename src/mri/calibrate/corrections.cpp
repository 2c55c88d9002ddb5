#include "src/mri/calibrate/corrections.hpp"

#include "src/mri/calibrate/delay_fit.hpp"
#include "src/mri/calibrate/field_of_view.hpp"

namespace ff::mri {

void declare_corrections(Options& options, ScanSettings& settings) {
  options
      .add("delays", settings.delays,
           "Gradient delays in samples, and the eddy currents' phase in radians; or auto, or off "
           "(default: auto without --maps)")
      .shown_as("XX,YY,XY[,BX,BY]")
      .released_as(R"(["off"])");
  options.add(
      "cartesian", settings.cartesian,
      "An array with no trajectory is Cartesian, however it looks (default: if it looks so)");
  settings.field.declare(options);
}

// Every later release stores a pad.
Intent intent_of(const Run& run) {
  return run.checkpoints->holds("job") && !run.checkpoints->has_inferred("pad")
             ? Intent::format_1
             : Intent::reconstruction;
}

std::vector<double> Corrections::found_delays(bool applies) const {
  const Index slices = std::ssize(input_.slices);
  std::vector<double> numbers(slices * Delays::in_plane);
  for (Index slice = 0; slice < slices; ++slice) {
    const std::optional<DelayFit> fit = fit_delays(input_, slice, whitening_, run_.ranks);
    if (!fit || !fit->is_clear()) continue;
    const bool certain = input_.scan.coils > 1 && fit->spokes >= fewest_spokes;
    if (certain && applies) {
      std::copy_n(fit->delays.numbers.begin(), Delays::in_plane,
                  &numbers[slice * Delays::in_plane]);
      run_.log.note(
          "gradient delays{}: {}; the spokes' mismatch where they cross falls from {:.2g} to "
          "{:.2g}",
          slices > 1 ? fmt::format(" of slice {}", slice) : "", fit->delays.text(), fit->before,
          fit->after);
    } else if (certain) {
      run_.log.warn(
          "the scan has gradient delays of {}, which are not corrected, since the maps may not "
          "suit that; drop --maps, or give --delays auto or off",
          fit->delays.text());
      break;
    } else if (fit->before > 1e-3) {
      run_.log.warn_once(
          fmt::format("the spokes disagree where they cross, as with gradient delays, but it takes "
                      "2 coils and {} spokes to find those; give --delays if you know them",
                      fewest_spokes));
    }
  }
  return numbers;
}

void Corrections::correct_delays() {
  const ImageGeometry& geometry = input_.geometry;
  const Index slices = std::ssize(input_.slices);
  const bool may_be_radial =
      geometry.has_open_axis() && (geometry.solved[0] == 1 || geometry.periods[0]);
  if (const auto given = parse_delays(settings_.delays, slices)) {
    input_.delays = *given;
    refuse_idle(
        {{"delays", !geometry.has_open_axis() && std::ranges::any_of(*given, &Delays::any)}},
        "on a Cartesian scan", "give --delays off");
  } else if (decides_ && may_be_radial) {
    const bool applies = !input_.maps || !settings_.delays.empty();
    const std::vector<double> numbers = run_.checkpoints->inferred_list(
        "delays", slices * Delays::in_plane, [&] { return found_delays(applies); });
    for (Index slice = 0; slice < slices; ++slice)
      std::copy_n(&numbers[slice * Delays::in_plane], Delays::in_plane,
                  input_.delays[slice].numbers.begin());
  } else if (decides_ && !settings_.delays.empty() && geometry.has_open_axis()) {
    run_.log.warn(
        "gradient delays are not searched for on a 3-D trajectory; give --delays if you know them");
  }
  settings_.delays = delay_texts(input_.delays);
}

double Corrections::found_pad(const std::function<bool()>& fits) {
  const FoundPad found = find_pad(run_, input_, whitening_);
  if (found.pad == 1) return 1;
  ImageGeometry& geometry = input_.geometry;
  auto pad = std::ranges::find(pad_choices, found.pad);
  for (; *pad > 1; --pad) {
    geometry.solve_on(*pad);
    if (std::ranges::max(geometry.solved) <= nufft::longest_image_side && fits()) break;
  }
  geometry.solve_on(*pad);
  if (*pad < found.pad) {
    run_.log.warn(
        "the object reaches beyond the field of view and needs --pad {}, but memory and the limit "
        "on sizes allow only {}; expect artefacts at the edges",
        found.pad, *pad);
  } else {
    run_.log.note(
        "the object reaches beyond the field of view, so it is solved on {} (--pad {}); a trial's "
        "residual falls from {:.1f} to {:.1f} %",
        describe_shape(geometry.solved), *pad, 100 * found.before, 100 * found.after);
  }
  return *pad;
}

void Corrections::widen_field(bool searches, const std::function<bool()>& fits) {
  const bool open = input_.geometry.has_open_axis();
  if (!decides_) {
    run_.log.note(
        "the checkpoint is of release 0.1.0: the job keeps its field of view, trajectory and "
        "lambda, and goes on with the mended coil maps and without zero-filled samples");
    settings_.pad = settings_.pad.value_or(1);
    return;
  }
  const double pad = run_.checkpoints->inferred("pad", [&] {
    return settings_.pad.value_or(
        searches && open && !settings_.pad && !input_.maps ? found_pad(fits) : 1);
  });
  if (!open || settings_.pad) return;
  settings_.pad = pad;
  input_.geometry.solve_on(pad);
}

}  // namespace ff::mri
