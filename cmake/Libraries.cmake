# The library `compute`. docs/architecture.md says what it may depend on.

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Nothing replaces our functions at run time, so the compiler may still inline them.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)

add_subdirectory(kernels)

# The reconstructions, on arrays. It links neither MPI nor HDF5.
find_sources(sources comm src EXCEPT "^comm/mpi/|^src/io/|/formats/")
add_library(fourfold_compute STATIC ${sources})
target_link_libraries(fourfold_compute
  PUBLIC fourfold_kernels ${fmt_library}
  PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX)

compile_folders_as_units(fourfold_compute)
