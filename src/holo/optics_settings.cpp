#include "src/holo/optics_settings.hpp"

#include <fmt/ranges.h>

#include "comm/time_account.hpp"
#include "kernels/holo/overlap_add.hpp"
#include "kernels/holo/propagator.hpp"
#include "src/core/length.hpp"
#include "src/core/memory_plan.hpp"
#include "src/holo/optics_report.hpp"
#include "src/holo/views/survey.hpp"

namespace ff::holo {
namespace {

/// An option's lengths, or where it is not given the usual ones, which it then records exactly.
std::vector<double> lengths_or(Texts& texts, const std::string& label, LengthRange range,
                               const std::vector<double>& usual, const Shape& counts) {
  default_lengths(texts, usual);
  std::vector<double> lengths = parse_lengths(texts, label, range.least, range.most);
  if (std::count(counts.begin(), counts.end(), std::ssize(lengths)) > 0) return lengths;
  throw InputError(fmt::format("{} is \"{}\", but takes {} length(s).", label,
                               fmt::join(texts, ","), fmt::join(counts, " or ")));
}

/// Light must spread for a phase-only modulator to shade a picture, and the further it does, the
/// less of the picture the outer views keep. In the physical mode it spreads over a fifth of the
/// shorter side. Openholo's hogels need it from all over the modulator.
double phase_only_distance(const Optics& optics, bool physical) {
  const double longest = std::ranges::max(optics.wavelengths);
  const double share = physical ? 0.2 * longest / optics.reference_wavelength() : 0.9;
  const double distance = std::min(share * optics.critical_distance(), distance_range.most);
  return parse_number(fmt::format("{:.{}g}", distance, physical ? 3 : 2)).value_or(0);
}

/// Scales the views to the modulator, if there is one, and sets the optics' hogels.
void fit_views(ChosenViews& views, bool focal_stack, Optics& optics) {
  optics.hogels = views.hogels();
  if (focal_stack) optics.hogels.down = optics.hogels.across = 1;
  if (optics.modulator.empty()) return;
  const Shape view = views.binned();
  const Shape room{optics.modulator[0] / optics.spacing(Axis::down),
                   optics.modulator[1] / optics.spacing(Axis::across)};
  if (element_count(room) == 0) {
    throw InputError(
        fmt::format("--slm is {}, which is smaller than one hogel of {} x {}.\nGive the "
                    "modulator's pixels, as HEIGHT,WIDTH.",
                    describe_shape(optics.modulator), optics.hogels.down, optics.hogels.across));
  }
  // Hogels down for each hogel across, in a picture of its true shape.
  const double squeeze = (optics.method == Method::hogels ? 1 : optics.pitch_x / optics.pitch_y) /
                         views.source().pixel_aspect;
  const double height = squeeze * static_cast<double>(view[0]);
  optics.scale = std::min(static_cast<double>(room[0]) / height,
                          static_cast<double>(room[1]) / static_cast<double>(view[1]));
  const Shape picture{std::max(std::lround(optics.scale * height), 1L),
                      std::max(std::lround(optics.scale * static_cast<double>(view[1])), 1L)};
  optics.hogels.height = static_cast<int>(picture[0]);
  optics.hogels.width = static_cast<int>(picture[1]);
  // Overlap-add enlarges as it reads.
  views.resize(optics.method == Method::hogels
                   ? picture
                   : Shape{std::min(picture[0], view[0]), std::min(picture[1], view[1])});
}

void check_windows(const Optics& optics) {
  for (const Axis axis : {Axis::down, Axis::across}) {
    if (2 * optics.window(axis, 0).reach() < most_window_taps) continue;
    throw InputError(
        fmt::format("with these oblong pixels a hogel is {:.0f} pixels long, over the limit of "
                    "{}.\nCheck --pitch, or keep fewer views with --subset.",
                    optics.period(axis), most_views_per_axis));
  }
}

}  // namespace

void LightSettings::declare(Options& options, const std::string& usual_distance) {
  options.add("pitch", pitch, "Between the hologram's pixels (default: 8um)").shown_as("[Y,]X");
  options
      .add("distance", distance,
           fmt::format("From the ray plane to the hologram, toward the viewer (default: {})",
                       usual_distance))
      .shown_as("LENGTH");
  options
      .add("wavelengths", wavelengths,
           "One, or red, green and blue (default: 638nm,520nm,450nm; for grey pictures 532nm)")
      .shown_as("LENGTH,...");
}

void LightSettings::complete(bool grey, Optics& optics) {
  const std::vector<double> pitches = lengths_or(pitch, "--pitch", pitch_range, {8e-6}, {1, 2});
  optics.pitch_y = pitches.front();
  optics.pitch_x = pitches.back();
  optics.wavelengths =
      lengths_or(wavelengths, "--wavelengths", wavelength_range,
                 grey ? std::vector{532e-9} : std::vector{638e-9, 520e-9, 450e-9}, {1, 3});
}

double LightSettings::distance_or(double usual) {
  return lengths_or(distance, "--distance", distance_range, {usual}, {1})[0];
}

void OpticsSettings::declare(Options& options) {
  options.heading("Optics");
  options.add("mode", mode, mode_names(), "A right picture, or Openholo's numbers");
  options
      .add("slm", modulator,
           "The modulator's pixels, to which the views are fitted (default: a pixel for each ray)")
      .shown_as("HEIGHT,WIDTH")
      .length({2})
      .within(1, longest_side);
  options
      .add("method", method, method_names(),
           "Hogels side by side, or one on every pixel (default: overlap-add with --slm, else "
           "hogels)")
      .released_as(R"("hogels")");
  LightSettings::declare(options, "0mm; farther for a phase-only encoding");
  options.add("random-phase", random_phase,
              "Give rays random phases (default: on; in Openholo's mode as the XML says)");
  options.heading("Input");
  options.add("transpose", transpose,
              "Exchange the grid's rows and columns (default: as the views tell, unless any of "
              "these three is given)");
  options.add("flip-u", flip_u, "Reverse the columns, so that the camera moves right along a row");
  options.add("flip-v", flip_v, "Reverse the rows, so that the camera moves down along a column");
  options.add("view-step", choice.step, "Keep every Nth row and column of views").within(1, 65536);
  options.add("subset", choice.subset, "Keep the middle views (default: all)")
      .shown_as("ROWS,COLUMNS")
      .length({2})
      .within(1, longest_grid);
  options.add("bin", choice.bin, "Shrink the views by this factor").within(1, 65536);
  options
      .add("ray-plane", ray_plane,
           "Move the ray plane to this disparity, in pixels per view step (default: the scene's "
           "middle with --slm, else 0)")
      .within(-1000, 1000)
      .or_auto(&finds_ray_plane);
  options
      .add("disparity", disparity,
           "For overlap-add: the scene's map, in pixels per view step (default: auto)")
      .path({"auto", "none"});
  options
      .add("depths", depths, "DATA is a focal stack with planes at these depths, such as -2mm,5mm")
      .shown_as("LENGTH,...");
  options.add("linear", linear, "The levels are linear light, and not sRGB");
  options.add("alpha", composite, Choices<bool>{{"composite", true}, {"ignore", false}},
              "Whether transparent pixels are black");
}

Choices<Mode> mode_names() {
  return {{"physical", Mode::physical}, {"openholo", Mode::openholo}};
}

Choices<Method> method_names() {
  return {{"hogels", Method::hogels}, {"overlap-add", Method::overlap_add}};
}

void default_lengths(Texts& texts, const std::vector<double>& metres) {
  if (!texts.empty()) return;
  for (const double length : metres) texts.push_back(fmt::format("{}m", length));
}

// That release made no survey, and took no focal stacks, which need none.
bool OpticsSettings::resumes_format_1(const Run& run) const {
  return mode == Mode::physical && !is_focal_stack() && run.checkpoints->holds("job") &&
         !run.checkpoints->has_inferred("survey 0");
}

void OpticsSettings::choose_method() {
  if (lower_case(disparity) == "auto" || lower_case(disparity) == "none")
    disparity = lower_case(disparity);
  if (mode == Mode::openholo) {
    refuse_idle({{"slm", !modulator.empty()},
                 {"method", method == Method::overlap_add},
                 {"ray-plane auto", finds_ray_plane}},
                "in Openholo's mode", "drop --mode");
  }
  if (is_focal_stack()) {
    refuse_idle({{"method", method == Method::hogels},
                 {"disparity", maps_disparity()},
                 {"ray-plane", ray_plane.value_or(0) != 0},
                 {"transpose", transpose == true},
                 {"flip-u", flip_u == true},
                 {"flip-v", flip_v == true},
                 {"view-step", choice.step != 1},
                 {"subset", !choice.subset.empty()}},
                "on a focal stack", "drop --depths");
  }
  method = method.value_or(modulator.empty() && !is_focal_stack() ? Method::hogels
                                                                  : Method::overlap_add);
  if (method == Method::hogels)
    refuse_idle({{"disparity", maps_disparity()}}, "on hogels side by side",
                "use --slm with overlap-add");
  random_phase = random_phase.value_or(mode == Mode::physical);
}

std::optional<Bounds> OpticsSettings::survey(const Run& run, const LightField& light_field,
                                             const Tone& tone) {
  std::optional<Order> order;
  if (transpose || flip_u || flip_v) order = {transpose == true, flip_v == true, flip_u == true};
  Survey found{order.value_or(Order()), {}};
  if (mode == Mode::physical && !is_focal_stack() && !resumes_format_1(run)) {
    // Sizes that no order could use are refused before any view is read.
    const ViewChoice smallest{.subset = {1, 1}, .bin = choice.bin};
    const ChosenViews one(
        light_field,
        method == Method::hogels && modulator.empty() && choice.subset.empty() ? choice : smallest,
        tone, method == Method::hogels && modulator.empty());
    Run unlimited = run;
    unlimited.dry_run = false;
    unlimited.memory_limit.reset();
    if (run.device() == Device::cpu)
      check_memory(unlimited, RankPlan{"a look at the views", one.decoding_bytes()});
    const ScopedTimer timer(Activity::reading);
    found = survey_views(run, light_field, {order, tone, disparity_maps});
  }
  choice.order = found.order;
  transpose = found.order.transpose;
  flip_v = found.order.flip_v;
  flip_u = found.order.flip_u;
  return found.range;
}

void OpticsSettings::choose_depth(const Log& log, Scenery& scenery) {
  constexpr int planes = 7;
  const Optics& optics = scenery.optics;
  const std::optional<Bounds> range = scenery.depth.range;
  const double per_stored = static_cast<double>(choice.step) / static_cast<double>(choice.bin);
  const double far = range ? per_stored * range->lower : 0;
  const double near = range ? per_stored * range->upper : 0;
  const double middle = std::round(50 * (far + near)) / 100 + 0.0;  // never -0
  if (range)
    log.note("the scene's disparities run from {:.2f} to {:.2f} pixels per view step", far, near);
  if (!ray_plane && (finds_ray_plane || !modulator.empty())) {
    if (range) log.note("the ray plane is in their middle: --ray-plane={}", middle);
    ray_plane = middle;
  } else if (!ray_plane && std::max(far, -near) > 0.25) {
    log.warn("the whole scene lies {} the ray plane, which blurs it. Try --ray-plane={}.",
             far > 0 ? "in front of" : "behind", middle);
  }
  scenery.depth.ray_plane = ray_plane.emplace(ray_plane.value_or(0));
  const int count = (near - far) * optics.scale * optics.spacing(Axis::across) > 0.1 ? planes : 1;
  for (int plane = 0; plane < count && range; ++plane) {
    const double chosen = std::lerp(far, near, count == 1 ? 0.5 : plane / (count - 1.0));
    scenery.depths.push_back((chosen - scenery.depth.ray_plane) * optics.depth_per_disparity());
  }
  if (is_focal_stack())
    scenery.depths = parse_lengths(depths, "--depths", distance_range.least, distance_range.most);
  if (method == Method::hogels || disparity_maps || disparity == "none") return;
  const bool has_use =
      !random_phase.value_or(true) || std::min(optics.hogels.down, optics.hogels.across) > 1;
  if (has_use && !range && !is_focal_stack())
    log.note("the views show no disparities: --disparity none");
  disparity = has_use && range ? "auto" : "none";
}

Scenery OpticsSettings::complete(const Run& run, LightField light_field, bool phase_only) {
  const Log& log = run.log;
  log.note("{}", describe(light_field));
  choose_method();
  Optics optics{.mode = mode,
                .hogels = {},
                .wavelengths = {},
                .method = method.value_or(Method::hogels),
                .modulator = modulator};
  LightSettings::complete(light_field.format.colours == 1, optics);
  const Tone tone{mode, linear, composite, optics.channels()};
  const std::optional<Bounds> range = survey(run, light_field, tone);
  ChosenViews views(std::move(light_field), choice, tone,
                    method == Method::hogels && modulator.empty());
  fit_views(views, is_focal_stack(), optics);
  check_windows(optics);
  const double usual =
      phase_only_distance(optics, mode == Mode::physical && !resumes_format_1(run));
  optics.distance = distance_or(phase_only ? usual : 0);
  Scenery scenery{std::move(views), optics, {disparity_maps, range}, {}};
  choose_depth(log, scenery);
  report_optics(log, optics);
  warn_of_optics(log, optics, phase_only ? usual : 0, choice.subset.empty());
  if (modulator.empty() && method == Method::overlap_add &&
      std::abs(scenery.views.source().pixel_aspect - 1) > 0.02)
    log.warn(
        "the quilt's tiles have another shape than its name gives the views. --slm fits them in "
        "their true shape.");
  if (linear && mode == Mode::openholo)
    log.warn("Openholo's mode takes levels as they are, so --linear does nothing.");
  return scenery;
}

Index OpticsSettings::stack_planes() const {
  return std::ssize(parse_lengths(depths, "--depths", distance_range.least, distance_range.most));
}

LightField OpticsSettings::as_focal_stack(LightField stack) {
  if (stack.grid[0] != stack_planes())
    throw InputError(
        fmt::format("{} has {} plane(s), but --depths gives {}.\nGive a depth for each.",
                    stack.name, stack.grid[0], stack_planes()));
  if (stack.array || stack.is_one_picture) stack.description = "as a focal stack";
  if (stack.array && !stack.array->info().integer) linear = true;
  return stack;
}

}  // namespace ff::holo
