add_library(fourfold_kernels STATIC
  core/background_copy.cpp
  core/control_group.cpp
  core/device.cpp
  core/ellipsoids.cpp
  core/fft.cpp
  core/gpu_checks.cpp
  core/gpu_limits.cpp
  core/matrix.cpp
  core/memory.cpp
  core/rounded_matrix.cpp
  core/sort.cpp
  core/sparsity.cpp
  core/vector_ops.cpp
  emc/compress.cpp
  emc/correlate.cpp
  emc/direct_sum.cpp
  emc/expand.cpp
  emc/exposure.cpp
  emc/frames.cpp
  emc/softmax.cpp
  holo/coding.cpp
  holo/direct_sum.cpp
  holo/hogels.cpp
  holo/pixels.cpp
  holo/propagator.cpp
  holo/scene.cpp
  holo/transfer_series.cpp
  nufft/calibration.cpp
  nufft/coil_maps.cpp
  nufft/direct_sum.cpp
  nufft/footprints.cpp
  nufft/grid.cpp
  nufft/grid_transform.cpp
  nufft/gridding.cpp
  nufft/line_pass.cpp
  nufft/point_spread.cpp
  nufft/sample_weights.cpp
  tomo/displacement.cpp
  tomo/frame_corrections.cpp
  tomo/line_integrals.cpp
  tomo/mirror_match.cpp
  tomo/paganin.cpp
  tomo/phantom.cpp
  tomo/ray_kernels.cpp
  tomo/ray_projector.cpp
  tomo/rings.cpp
  tomo/row_filter.cpp
  tomo/slice_projector.cpp
  tomo/slice_tables.cpp
  tomo/upright_plan.cpp
  tomo/view_weights.cpp)
target_include_directories(fourfold_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(fourfold_kernels PUBLIC FOURFOLD_WITH_CUDA=$<BOOL:${FOURFOLD_WITH_CUDA}>)
# Nothing reads floating-point exception flags or errno after arithmetic; keeping them exact stops
# loops from vectorising.
target_compile_options(fourfold_kernels PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-trapping-math;-fno-math-errno>")
target_link_libraries(fourfold_kernels PRIVATE
  OpenMP::OpenMP_CXX FFTW::float FFTW::double LAPACK::LAPACK)

if(FOURFOLD_WITH_CUDA)
  target_sources(fourfold_kernels PRIVATE
    core/background_copy.cu
    core/device.cu
    core/elementwise.cu
    core/ellipsoids.cu
    core/fft.cu
    core/gpu_checks.cu
    core/launch.cu
    core/matrix.cu
    core/memory.cu
    core/sort.cu
    core/sparsity.cu
    core/vector_ops.cu
    emc/compress.cu
    emc/correlate.cu
    emc/direct_sum.cu
    emc/expand.cu
    emc/exposure.cu
    emc/frames.cu
    emc/softmax.cu
    holo/coding.cu
    holo/hogels.cu
    holo/pixels.cu
    holo/propagator.cu
    holo/scene.cu
    nufft/calibration.cu
    nufft/coil_maps.cu
    nufft/direct_sum.cu
    nufft/footprints.cu
    nufft/gridding.cu
    nufft/line_pass.cu
    nufft/point_spread.cu
    nufft/sample_weights.cu
    tomo/displacement.cu
    tomo/frame_corrections.cu
    tomo/line_integrals.cu
    tomo/mirror_match.cu
    tomo/paganin.cu
    tomo/phantom.cu
    tomo/plane_packing.cu
    tomo/ray_kernels.cu
    tomo/rings.cu
    tomo/row_filter.cu
    tomo/slice_back.cu
    tomo/slice_forward.cu
    tomo/slice_projector.cu
    tomo/upright_kernels.cu
    tomo/view_weights.cu)
  list(JOIN FOURFOLD_GPU_ARCHITECTURES " " architectures)
  set_source_files_properties(core/device.cu PROPERTIES
    COMPILE_DEFINITIONS FOURFOLD_CUDA_ARCHITECTURES="${architectures}")
  target_link_libraries(fourfold_kernels PRIVATE CUDA::cublas CUDA::cufft CUDA::cusolver)
endif()

compile_folders_as_units(fourfold_kernels)
