#include "jobs/emc/results.hpp"

#include "src/core/arrays/rearranged.hpp"
#include "src/core/length.hpp"
#include "src/emc/data/stored.hpp"
#include "src/io/image/preview.hpp"
#include "src/io/raw/mrc.hpp"

namespace ff::jobs {

void write_viewer_model(io::ResultFile& file, const emc::Emc& emc, const emc::Input& input) {
  Attributes attributes = emc::volume_attributes(input.grid, input.voxel_size);
  Shape shape = emc.model().shape();
  if (input.grid.depth == 1) {
    shape.pop_back();
    std::get<std::string>(attributes["axes"]) = "mode,x,y";
  }
  const auto write = [&](const char* name, const std::vector<float>& values) {
    file.write_table(name, shape, {values.begin(), values.end()}, attributes);
  };
  write("/intens", download(emc.model()));
  write("/inter_weight", emc.weights());
}

MainArray density_array(const std::string& dataset, const Shape& shape, double voxel_size,
                        Range shells) {
  MainArray main{.dataset = dataset,
                 .shape = shape,
                 .preview = io::write_density_preview,
                 .attributes = emc::density_attributes(voxel_size, shells)};
  main.size_ratios[".mrc"] = 1 / static_cast<double>(shape[0]);
  main.formats[".mrc"] = [=] {
    std::vector<FileWriter> writers(shape[0]);
    for (Index mode = 0; mode < shape[0]; ++mode) {
      writers[mode] = {.extension = ".mrc",
                       .write =
                           [=](const Source& array, const Path& path) {
                             io::write_mrc(
                                 *reverse_axes(section_of(array, 3, mode)), path,
                                 std::vector(voxel_size > 0 ? 3 : 0, voxel_size * angstrom));
                           },
                       .suffix = shape[0] > 1 ? fmt::format("_{}", mode) : ""};
    }
    return writers;
  };
  return main;
}

}  // namespace ff::jobs
