#include "src/holo/reconstruct.hpp"

#include <fmt/ranges.h>

#include "kernels/core/device.hpp"
#include "kernels/holo/pixels.hpp"
#include "src/holo/fit/fit.hpp"
#include "src/holo/planes.hpp"
#include "src/holo/synthesis.hpp"

namespace ff::holo {
namespace {

/// Calls make(own, its field) for each of this rank's planes that no checkpoint has.
void make_planes(const Run& run, const View<Complex>& fields,
                 const std::function<void(Index, const View<Complex>&)>& make) {
  std::vector<float> made(fields.extent(0));  // 1 for each plane that is finished
  const CheckpointSection kept = run.checkpoints->keep("making", [&](State& state) {
    visit_planes(state, fields, run.ranks);
    state.array("made", view_of(made), Space::stacked({fields.extent(0)}, Device::cpu, run.ranks));
  });
  for_each_plane(run, "holograms", std::ranges::count(made, 0), [&](Index) {
    const Index own = std::ranges::find(made, 0) - made.begin();
    made[own] = 1;
    make(own, plane_of(fields, own));
  });
}

void synthesise(const Run& run, const Plan& plan, const ViewSamples& views, const Result& result) {
  if (plan.optics.method == Method::hogels) {
    Synthesis synthesis(plan.optics, run.device());
    return make_planes(run, result.fields, [&](Index own, const View<Complex>& field) {
      synthesis.make(plan.rays(views, own), plan.share.channel(own), field);
    });
  }
  const ViewMaps maps = plan.needs_view_maps() && plan.share.size() > 0
                            ? plan.scene_depth().of_each_view(result.disparity)
                            : ViewMaps();
  OverlapSynthesis synthesis(plan.optics, plan.phases(), run.device());
  make_planes(run, result.fields, [&](Index own, const View<Complex>& field) {
    synthesis.make(plan.fitted(plan.rays(views, own)), maps.disparities, plan.share.channel(own),
                   field);
  });
}

void make_holograms(const Run& run, const Plan& plan, Result& result, const Show& show) {
  const ViewSamples views = plan.load_views(run);
  if (!plan.is_optimized() && !run.checkpoints->holds(fitting_section))
    synthesise(run, plan, views, result);
  if (plan.settings.coding.fits())
    result.history = fit_fields(run, plan, views, result.fields, show);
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
      if (!decoder || !result.encoder) return copy(plane_of(result.fields, own), field);
      result.encoder->encode<float>(own, levels);
      ensure(decoder->decode(levels, channel, field),
             "a modulator shows the levels that it is sent");
    });
  });
  return display.mean_over_frames(plan.settings.frames, run.ranks);
}

/// A phase-only modulator passes all light, so its lasers must set the colours' balance.
std::vector<double> channel_powers(const Run& run, const Plan& plan, const View<Complex>& fields) {
  std::vector<double> powers(plan.optics.channels());
  for (Index own = 0; own < plan.share.size(); ++own) {
    powers[plan.share.channel(own)] += mean_power(plane_of(fields, own)) / plan.optics.white() /
                                       static_cast<double>(plan.settings.frames);
  }
  powers = run.ranks.allreduce_each(powers);
  if (plan.settings.coding.encoding && powers.size() > 1) {
    run.log.note("{} {:.3g}",
                 plan.settings.coding.phase_only() ? "light the colours with the powers"
                                                   : "the colours' mean intensities are",
                 fmt::join(powers, ","));
  }
  return powers;
}

void add_planes(const Run& run, const Plan& plan, const View<Complex>& planes, ArraySink& sink) {
  const auto writing = sink.guard();
  const Index rounds = ceil_div(plan.settings.frames * plan.optics.channels(), run.ranks.size());
  for (Index own = 0; own < rounds; ++own) {
    if (own < plan.share.size()) {
      sink.add(plan.share.box(own, plan.optics.plane()), as_floats(plane_of(planes, own)));
    } else {
      sink.add(Box(sink.shape().size()), as_floats(planes.part({})));
    }
  }
  sink.wait();
}

}  // namespace

Decoding decoding_of(const Plan& plan, const Code& code) {
  return decoding_of(code, plan.modulator, is_wide(plan.modulator) ? 65536 : 256);
}

Result reconstruct(const Run& run, const Plan& plan, ArraySink& fields) {
  const Run::Scope scope(run);
  fields.require(plan.shape(), 2);
  const Shape plane = plan.optics.plane();
  Result result;
  result.fields = zeros<Complex>({plan.share.size(), plane[0], plane[1]}, run.device());
  if (plan.settings.optics.maps_disparity()) result.disparity = plan.scene_depth().middle(run);
  if (!run.checkpoints->holds("holograms"))
    make_holograms(run, plan, result, [&] { add_planes(run, plan, result.fields, fields); });
  const CheckpointSection kept = run.checkpoints->keep("holograms", [&](State& state) {
    visit_planes(state, result.fields, run.ranks);
    result.history.visit(state);
  });
  result.powers = channel_powers(run, plan, result.fields);
  if (const std::optional<Code> code = plan.settings.coding.code())
    result.encoder.emplace(plan.optics, *code, plan.modulator, plan.share, result.fields,
                           run.ranks);
  if (plan.settings.preview) result.preview = preview_of(run, plan, result);
  add_planes(run, plan, result.fields, fields);
  synchronize(run.device());
  return result;
}

}  // namespace ff::holo
