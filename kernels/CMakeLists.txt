# A part of the library `compute`, with options of its own.
find_sources(sources . EXCEPT lazy/)
add_library(fourfold_kernels OBJECT ${sources})
target_include_directories(fourfold_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(fourfold_kernels PUBLIC FOURFOLD_WITH_CUDA=$<BOOL:${FOURFOLD_WITH_CUDA}>)
# Nothing reads floating-point exception flags or errno after arithmetic; keeping them exact stops
# loops from vectorising.
target_compile_options(fourfold_kernels PRIVATE
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-trapping-math;-fno-math-errno>")
target_link_libraries(fourfold_kernels PRIVATE
  OpenMP::OpenMP_CXX FFTW::float FFTW::double LAPACK::LAPACK)

# cuFFT, cuBLAS and cuSOLVER come in one of two ways: linked, or opened at their first need.
add_library(fourfold_linked_cuda INTERFACE)

if(FOURFOLD_WITH_CUDA)
  target_link_libraries(fourfold_linked_cuda INTERFACE CUDA::cublas CUDA::cufft CUDA::cusolver)
  add_library(fourfold_lazy_cuda OBJECT lazy/cuda_libraries.cu)
  list(JOIN FOURFOLD_GPU_ARCHITECTURES " " architectures)
  set_source_files_properties(core/device.cu PROPERTIES
    COMPILE_DEFINITIONS FOURFOLD_CUDA_ARCHITECTURES="${architectures}")
  target_link_libraries(fourfold_kernels PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
endif()

compile_folders_as_units(fourfold_kernels)
