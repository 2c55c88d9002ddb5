#include "src/holo/reconstruct.hpp"

#include <fmt/ranges.h>

#include "kernels/core/device.hpp"
#include "kernels/holo/pixels.hpp"
#include "src/holo/fit/fit.hpp"
#include "src/holo/plane_maker.hpp"
#include "src/holo/planes.hpp"

namespace ff::holo {
namespace {

/// Makes those of this rank's planes that no checkpoint has.
void make_planes(const Run& run, PlaneMaker maker, const View<Complex>& fields) {
  std::vector<float> made(fields.extent(0));  // 1 for each plane that is finished
  const CheckpointSection kept = run.checkpoints->keep(making_section, [&](State& state) {
    visit_planes(state, fields, run.ranks);
    state.array("made", view_of(made), Space::stacked({fields.extent(0)}, Device::cpu, run.ranks));
  });
  for_each_plane(run, "holograms", std::ranges::count(made, 0), [&](Index) {
    const Index own = std::ranges::find(made, 0) - made.begin();
    made[own] = 1;
    maker.make(own, plane_of(fields, own));
  });
}

/// Where there is a modulator, it shows that.
Array<float> preview_of(const Run& run, const Plan& plan, Result& result) {
  const Shape plane = plan.optics.plane();
  const std::optional<Code> code = plan.settings.coding.code();
  Display display(plan.optics, plan.preview(), run.device());
  std::optional<Decoder> decoder;
  Array<float> levels;
  if (code && plan.share.size() > 0) {
    Decoding decoding = decoding_of(plan, *code);
    for (const double power : result.powers) decoding.powers.push_back(power * plan.optics.white());
    decoder.emplace(std::move(decoding), plane, run.device());
    levels = Array<float>(code->shape(plane), run.device());
  }
  for_each_plane(run, "preview", plan.share.size(), [&](Index own) {
    const Index channel = plan.share.channel(own);
    display.add(channel, [&](const View<Complex>& field) {
      if (!decoder || !result.encoder) return copy(result.planes(own), field);
      result.encoder->encode<float>(own, levels);
      ensure(decoder->decode(levels, channel, field),
             "a modulator shows the levels that it is sent");
    });
  });
  return display.mean_over_frames(plan.settings.frames, run.ranks);
}

/// Adds what a plane gives to each channel's mean intensity.
void add_power(const Plan& plan, Index own, const View<const Complex>& field,
               std::vector<double>& powers) {
  powers[plan.share.channel(own)] +=
      mean_power(field) / plan.optics.white() / static_cast<double>(plan.settings.frames);
}

/// Sums the ranks' powers, and makes the encoder and the preview. A phase-only modulator passes all
/// light, so its lasers must set the colours' balance.
void finish_result(const Run& run, const Plan& plan, Result& result) {
  result.powers = run.ranks.allreduce_each(result.powers);
  if (plan.settings.coding.encoding && result.powers.size() > 1) {
    run.log.note("{} {:.3g}",
                 plan.settings.coding.phase_only() ? "light the colours with the powers"
                                                   : "the colours' mean intensities are",
                 fmt::join(result.powers, ","));
  }
  if (const std::optional<Code> code = plan.settings.coding.code())
    result.encoder.emplace(plan.optics, *code, plan.modulator, plan.share, result.planes,
                           run.device(), run.ranks);
  if (plan.settings.preview) result.preview = preview_of(run, plan, result);
}

/// With no field, this rank adds nothing in that round.
void add_plane(const Plan& plan, Index own, const View<const Complex>& field, ArraySink& sink) {
  field.given() ? sink.add(plan.share.box(own, plan.optics.plane()), as_floats(field))
                : sink.add(Box(sink.shape().size()), View<const float>(nullptr, {0}, Device::cpu));
}

void hold_planes(const Run& run, const Plan& plan, Result& result, ArraySink& sink) {
  const Shape plane = plan.optics.plane();
  const auto fields = std::make_shared<Array<Complex>>(
      zeros<Complex>({plan.share.size(), plane[0], plane[1]}, run.device()));
  result.planes = [fields](Index own) { return plane_of<const Complex>(*fields, own); };
  const auto add_all = [&] {
    const auto writing = sink.guard();
    for (Index own = 0; own < plan.share.rounds(); ++own)
      add_plane(plan, own, own < plan.share.size() ? result.planes(own) : View<const Complex>(),
                sink);
    sink.wait();
  };
  if (!run.checkpoints->holds(finished_section)) {
    const ViewSamples views = plan.load_views(run);
    if (!plan.is_optimized() && !run.checkpoints->holds(fitting_section))
      make_planes(run, {plan, views, result.disparity, run.device()}, *fields);
    if (plan.settings.coding.fits())
      result.history = fit_fields(run, plan, views, *fields, add_all);
  }
  const CheckpointSection kept = run.checkpoints->keep(finished_section, [&](State& state) {
    visit_planes(state, *fields, run.ranks);
    result.history.visit(state);
  });
  for (Index own = 0; own < plan.share.size(); ++own)
    add_power(plan, own, result.planes(own), result.powers);
  finish_result(run, plan, result);
  add_all();
}

// Frames are whole after each round that ends with a frame's last channel.
void stream_planes(const Run& run, const Plan& plan, Result& result, ArraySink& sink) {
  const auto stream = std::make_shared<PlaneStream>(run, plan, result.disparity);
  result.planes = std::bind_front(&PlaneStream::plane, stream);
  std::vector<double> own_powers(result.powers.size());
  const CheckpointSection kept = run.checkpoints->keep("powers", [&](State& state) {
    run.ranks.allreduce_in_place(own_powers);
    state.list("sums", own_powers);
    if (run.ranks.rank() > 0) std::ranges::fill(own_powers, 0);
  });
  {
    const auto writing = sink.guard();
    const Progress progress(run.log, "holograms");
    const Index channels = plan.optics.channels();
    const Index first_frame = sink.first_unfinished();
    const Index first = first_frame * channels / run.ranks.size();
    for (Index own = first; own < plan.share.rounds() && first_frame < plan.settings.frames;
         ++own) {
      const bool makes = own < plan.share.size() && plan.share.frame(own) >= first_frame;
      const View<const Complex> field = makes ? result.planes(own) : View<const Complex>();
      add_plane(plan, own, field, sink);
      if (makes) add_power(plan, own, field, own_powers);
      progress.update(static_cast<double>(own + 1 - first) /
                      static_cast<double>(plan.share.rounds() - first));
      if ((own + 1) * run.ranks.size() % channels == 0) run.checkpoints->poll();
    }
    sink.wait();
  }
  result.powers = own_powers;
  finish_result(run, plan, result);
}

}  // namespace

Decoding decoding_of(const Plan& plan, const Code& code) {
  return decoding_of(code, plan.modulator, is_wide(plan.modulator) ? 65536 : 256);
}

Result reconstruct(const Run& run, const Plan& plan, ArraySink& fields) {
  const Run::Scope scope(run);
  fields.require(plan.shape(), 2);
  Result result;
  result.powers.resize(plan.optics.channels());
  if (plan.settings.optics.maps_disparity()) result.disparity = plan.scene_depth().middle(run);
  (plan.streams() ? stream_planes : hold_planes)(run, plan, result, fields);
  synchronize(run.device());
  return result;
}

}  // namespace ff::holo
