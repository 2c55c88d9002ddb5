find_sources(sources .)
add_library(fourfold_src STATIC ${sources})
target_link_libraries(fourfold_src
  PUBLIC fourfold_comm HDF5::HDF5 fmt::fmt
  PRIVATE JPEG::JPEG nlohmann_json::nlohmann_json PNG::PNG pugixml::pugixml TIFF::TIFF ZLIB::ZLIB
    lib::deflate lib::lzf lib::zip OpenMP::OpenMP_CXX)

compile_folders_as_units(fourfold_src)
