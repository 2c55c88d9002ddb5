find_sources(sources . EXCEPT ^main)
add_library(fourfold_jobs STATIC ${sources})
target_compile_definitions(fourfold_jobs PRIVATE FOURFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(fourfold_jobs
  PUBLIC fourfold_io
  PRIVATE CLI11::CLI11 Eigen3::Eigen OpenMP::OpenMP_CXX nlohmann_json::nlohmann_json
    tomlplusplus::tomlplusplus)

add_executable(fourfold main.cpp main_allocation.cpp)
target_link_libraries(fourfold PRIVATE fourfold_jobs)
set_target_properties(fourfold PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

compile_folders_as_units(fourfold_jobs)
