#include "api/c/commands/commands.hpp"

#include <fmt/ranges.h>

#include "api/c/commands/call.hpp"

namespace ff::api {

void run_command(const std::string& command, const fourfold_table& settings, int gpu, void* stream,
                 fourfold_table& result) {
  struct Entry {
    const char* name;
    const char* main;
    Command* run;
  };
  constexpr std::array<Entry, 11> commands{{{"tomo recon", "/volume", tomo_recon},
                                            {"tomo center", "", tomo_center},
                                            {"tomo align", "", tomo_align},
                                            {"mri recon", "/image", mri_recon},
                                            {"mri maps", "/maps", mri_maps},
                                            {"mri weights", "/weights", mri_weights},
                                            {"emc recon", "/intens", emc_recon},
                                            {"emc phase", "/density", emc_phase},
                                            {"emc compare", "/aligned", emc_compare},
                                            {"holo make", "/field", holo_make},
                                            {"holo view", "/intensity", holo_view}}};
  const auto* const found = std::ranges::find(commands, command, &Entry::name);
  if (found == commands.end())
    throw InputError(fmt::format("the library has no command \"{}\".\nIt has {}.", command,
                                 fmt::join(names_in(commands), ", ")));
  Call call(command, found->main, settings, gpu, stream, result);
  found->run(call);
  call.finish();
}

}  // namespace ff::api
