add_library(fourfold_jobs STATIC
  bench.cpp
  checkpoints.cpp
  command_line.cpp
  console.cpp
  demo.cpp
  demo_sheet.cpp
  growing_result.cpp
  help.cpp
  host_plan.cpp
  info.cpp
  iterations.cpp
  job_file.cpp
  job_identity.cpp
  length.cpp
  launch_advice.cpp
  memory_plan.cpp
  options.cpp
  outputs.cpp
  program.cpp
  result_lock.cpp
  side_files.cpp
  spelling.cpp
  stop_signals.cpp
  time_report.cpp
  emc/bench_e.cpp
  emc/commentary.cpp
  emc/compare.cpp
  emc/config.cpp
  emc/convert.cpp
  emc/describe.cpp
  emc/input.cpp
  emc/iteration_files.cpp
  emc/recon.cpp
  emc/results.cpp
  emc/settings.cpp
  emc/simulate.cpp
  holo/bench_h.cpp
  holo/encoding_settings.cpp
  holo/exports.cpp
  holo/input_settings.cpp
  holo/make.cpp
  holo/optics_record.cpp
  holo/planes.cpp
  holo/simulate.cpp
  holo/view.cpp
  mri/adjoint.cpp
  mri/bench_m.cpp
  mri/coil_share.cpp
  mri/forward.cpp
  mri/kernel_settings.cpp
  mri/map_settings.cpp
  mri/maps.cpp
  mri/recon.cpp
  mri/results.cpp
  mri/sampling.cpp
  mri/scan_input.cpp
  mri/series_solver.cpp
  mri/simulate.cpp
  mri/weights.cpp
  tomo/angle_settings.cpp
  tomo/backproject.cpp
  tomo/bench_t.cpp
  tomo/center.cpp
  tomo/correction_settings.cpp
  tomo/deform_settings.cpp
  tomo/geometry_settings.cpp
  tomo/method_settings.cpp
  tomo/partition.cpp
  tomo/project.cpp
  tomo/projection_feed.cpp
  tomo/recon.cpp
  tomo/reconstruction.cpp
  tomo/scan_input.cpp
  tomo/schedule.cpp
  tomo/simulate.cpp
  tomo/streaming.cpp
  tomo/tiff_export.cpp
  tomo/trial_centers.cpp
  tomo/volume_job.cpp)
target_compile_definitions(fourfold_jobs PRIVATE FOURFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(fourfold_jobs
  PUBLIC fourfold_src
  PRIVATE CLI11::CLI11 OpenMP::OpenMP_CXX nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)

add_executable(fourfold main.cpp)
target_link_libraries(fourfold PRIVATE fourfold_jobs)
set_target_properties(fourfold PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

compile_folders_as_units(fourfold_jobs)
