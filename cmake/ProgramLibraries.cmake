# The libraries `mpi` and `io`. docs/architecture.md says what each may depend on.

# Ranks that are processes: MPI, NCCL, and binding them to GPUs.
find_sources(sources comm/mpi)
add_library(fourfold_mpi STATIC ${sources})
target_link_libraries(fourfold_mpi PUBLIC fourfold_compute fourfold_linked_cuda MPI::MPI_CXX)
if(FOURFOLD_WITH_CUDA)
  target_link_libraries(fourfold_mpi PRIVATE NCCL::nccl CUDA::cudart_static)
endif()

# Files, and each problem's formats.
find_sources(sources src/io src/*/formats)
add_library(fourfold_io STATIC ${sources})
target_link_libraries(fourfold_io
  PUBLIC fourfold_mpi HDF5::HDF5
  PRIVATE JPEG::JPEG nlohmann_json::nlohmann_json PNG::PNG pugixml::pugixml TIFF::TIFF ZLIB::ZLIB
    lib::deflate lib::lzf lib::zip)
offer_gsf(fourfold_io src/io/ole/compound_file.cpp)
offer_gemmi(fourfold_io src/emc/formats/structure_atoms.cpp)

foreach(library fourfold_mpi fourfold_io)
  compile_folders_as_units(${library})
endforeach()
