find_sources(sources .)
add_library(fourfold_comm STATIC ${sources})
target_link_libraries(fourfold_comm PUBLIC fourfold_kernels MPI::MPI_CXX PRIVATE fmt::fmt)

if(FOURFOLD_WITH_CUDA)
  target_link_libraries(fourfold_comm PRIVATE NCCL::nccl CUDA::cudart_static)
endif()

compile_folders_as_units(fourfold_comm)
