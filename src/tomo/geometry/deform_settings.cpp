#include "src/tomo/geometry/deform_settings.hpp"

#include "src/tomo/geometry/deformation.hpp"

namespace ff::tomo {

std::shared_ptr<const Deformation> DeformSettings::load(const Run& run, const Geometry& geometry,
                                                        bool needs_inverse) const {
  if (fields.empty()) {
    if (inverses.empty() && !times) return nullptr;
    throw InputError("the options --deform-... need --deform.\nGive the first field too.");
  }
  const std::string source = fields.size() == 1
                                 ? fields[0]->name()
                                 : fields.front()->name() + " and " + fields.back()->name();
  Deformation deformation{read_fields(fields), {}, {}};
  const Shape& shape = deformation.field.shape;
  const Index views = std::ssize(geometry.views);
  check_unfolded(deformation.field, geometry.volume, source);
  if (shape[0] == 1)
    refuse_idle({{"deform-times", times != nullptr}}, "on one field", "give --deform-end");
  deformation.times = times ? read_times(*times, views, shape[0]) : even_times(views, shape[0]);
  if (!inverses.empty()) {
    deformation.inverse = read_fields(inverses);
    if (deformation.inverse.shape[0] != shape[0]) {
      throw InputError(fmt::format(
          "there are {} field(s) in {}, but {} inverse(s).\nGive one for each, or none.", shape[0],
          source, deformation.inverse.shape[0]));
    }
  } else if (needs_inverse) {
    deformation.inverse = inverse_of(deformation.field, geometry.volume, run.device(), source);
  }
  run.log.note("deformation: {} field(s) of {} nodes, with shifts up to {:.3g} voxels", shape[0],
               describe_shape({shape.begin() + 1, shape.end()}),
               std::ranges::max(deformation.field.largest));
  return std::make_shared<const Deformation>(std::move(deformation));
}

}  // namespace ff::tomo
