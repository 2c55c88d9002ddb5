#include "jobs/tomo/deform_settings.hpp"

#include "src/io/open_array.hpp"
#include "src/io/text/text_table.hpp"
#include "src/tomo/geometry/deformation.hpp"

namespace ff::jobs {
namespace {

tomo::KeyFields read_keys(const std::string& start, const std::string& end) {
  std::vector<io::Source> arrays{io::open_array(start, {"/deform"})};
  if (!end.empty()) arrays.push_back(io::open_array(end, {"/deform"}));
  return tomo::read_fields(arrays);
}

}  // namespace

void DeformSettings::declare(Options& options) {
  options.heading("Deformation");
  options
      .add("deform", field,
           "The sample's displacement in voxels, [xyz, z, y, x]; or key fields [key, xyz, z, y, x]")
      .path();
  options
      .add("deform-end", field_end, "The field at the scan's end; it is linear in time until then")
      .path();
  options.add("deform-inverse", inverse, "The inverse of --deform (default: computed)").path();
  options.add("deform-inverse-end", inverse_end, "The inverse of --deform-end (default: computed)")
      .path();
  options
      .add("deform-times", times,
           "Each view's time: 0 at the first field, 1 at the next (default: even steps)")
      .path();
}

std::shared_ptr<const tomo::Deformation> DeformSettings::load(const Context& context,
                                                              const tomo::Geometry& geometry,
                                                              bool needs_inverse) const {
  if (field.empty()) {
    if ((field_end + inverse + inverse_end + times).empty()) return nullptr;
    throw InputError("the options --deform-... need --deform.\nGive the first field too.");
  }
  if (inverse.empty() && !inverse_end.empty())
    throw InputError("--deform-inverse-end needs --deform-inverse.\nGive both, or neither.");
  const std::string source = field_end.empty() ? field : field + " and " + field_end;
  tomo::Deformation deformation{read_keys(field, field_end), {}, {}};
  const Shape& shape = deformation.field.shape;
  const Index views = std::ssize(geometry.views);
  tomo::check_unfolded(deformation.field, geometry.volume, source);
  if (shape[0] == 1)
    refuse_idle({{"deform-times", !times.empty()}}, "on one field", "give --deform-end");
  deformation.times =
      times.empty()
          ? tomo::even_times(views, shape[0])
          : tomo::read_times(*io::without_numbering(io::open_array(times)), views, shape[0]);
  if (!inverse.empty()) {
    deformation.inverse = read_keys(inverse, inverse_end);
    if (deformation.inverse.shape[0] != shape[0]) {
      throw InputError(fmt::format(
          "there are {} field(s) in {}, but {} inverse(s).\nGive one for each, or none.", shape[0],
          source, deformation.inverse.shape[0]));
    }
  } else if (needs_inverse) {
    deformation.inverse =
        tomo::inverse_of(deformation.field, geometry.volume, context.device(), source);
  }
  context.console.note("deformation: {} field(s) of {} nodes, with shifts up to {:.3g} voxels",
                       shape[0], io::describe({shape.begin() + 1, shape.end()}),
                       std::ranges::max(deformation.field.largest));
  return std::make_shared<const tomo::Deformation>(std::move(deformation));
}

}  // namespace ff::jobs
