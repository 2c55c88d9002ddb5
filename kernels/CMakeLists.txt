add_library(fourfold_kernels STATIC
  core/device.cpp
  core/fft.cpp
  core/memory.cpp
  core/vector_ops.cpp
  tomo/line_integrals.cpp
  tomo/mirror_match.cpp
  tomo/phantom.cpp
  tomo/row_filter.cpp
  tomo/slice_projector.cpp
  tomo/slice_tables.cpp)
target_include_directories(fourfold_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(fourfold_kernels PUBLIC FOURFOLD_WITH_CUDA=$<BOOL:${FOURFOLD_WITH_CUDA}>)
# Nothing reads floating-point exception flags; keeping them exact stops loops from vectorising.
target_compile_options(fourfold_kernels PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-trapping-math>)
target_link_libraries(fourfold_kernels PRIVATE OpenMP::OpenMP_CXX FFTW::float)

if(FOURFOLD_WITH_CUDA)
  target_sources(fourfold_kernels PRIVATE
    core/device.cu
    core/elementwise.cu
    core/fft.cu
    core/memory.cu
    core/vector_ops.cu
    tomo/line_integrals.cu
    tomo/mirror_match.cu
    tomo/phantom.cu
    tomo/plane_packing.cu
    tomo/row_filter.cu
    tomo/slice_back.cu
    tomo/slice_forward.cu
    tomo/slice_projector.cu)
  list(JOIN CMAKE_CUDA_ARCHITECTURES " " architectures)
  set_source_files_properties(core/device.cu PROPERTIES
    COMPILE_DEFINITIONS FOURFOLD_CUDA_ARCHITECTURES="${architectures}")
  target_link_libraries(fourfold_kernels PRIVATE CUDA::cufft)
endif()
