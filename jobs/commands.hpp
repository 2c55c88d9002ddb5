// Every command, each defined beside its job.
#pragma once

#include "jobs/job.hpp"

namespace ff::jobs {

Command tomo_recon_command();
Command tomo_project_command();
Command tomo_backproject_command();
Command tomo_center_command();
Command tomo_align_command();
Command tomo_simulate_command();
Command mri_recon_command();
Command mri_forward_command();
Command mri_adjoint_command();
Command mri_maps_command();
Command mri_weights_command();
Command mri_simulate_command();
Command emc_recon_command();
Command emc_phase_command();
Command emc_compare_command();
Command emc_convert_command();
Command emc_simulate_command();
Command holo_make_command();
Command holo_view_command();
Command holo_simulate_command();
Command info_command();
Command report_command();
Command demo_command();
Command bench_command();

/// In the order of --help.
std::vector<Command> all_commands();

}  // namespace ff::jobs
