# The shared library with its C interface, and the Python package around it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

find_sources(sources c)
add_library(fourfold_library SHARED ${sources})
target_compile_definitions(fourfold_library PRIVATE FOURFOLD_VERSION="${PROJECT_VERSION}")
target_include_directories(fourfold_library INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/c> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(fourfold_library PRIVATE fourfold_compute OpenMP::OpenMP_CXX)
target_link_options(fourfold_library PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c/exports.map)
if(NOT FOURFOLD_SANITIZE)
  target_link_options(fourfold_library PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(fourfold_library PROPERTIES OUTPUT_NAME fourfold EXPORT_NAME fourfold
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} INSTALL_RPATH_USE_LINK_PATH ON)
compile_folders_as_units(fourfold_library)

if(FOURFOLD_WITH_CUDA)
  target_link_libraries(fourfold_library PRIVATE fourfold_lazy_cuda)
  # Where it looks for CUDA's libraries: in NVIDIA's wheels beside its own, and in the toolkit.
  set_target_properties(fourfold_library PROPERTIES BUILD_RPATH "${CUDAToolkit_LIBRARY_DIR}"
    INSTALL_RPATH "$ORIGIN/../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib;${CUDAToolkit_LIBRARY_DIR}")
endif()

if(FOURFOLD_WHEEL)
  install(TARGETS fourfold_library DESTINATION fourfold)
  return()
endif()

# PYTHONPATH=build/python imports the package as it is in the tree, with this build's library.
set(package ${PROJECT_BINARY_DIR}/python/fourfold)
file(GLOB modules CONFIGURE_DEPENDS python/fourfold/*.py python/fourfold/py.typed)
file(REMOVE_RECURSE ${package})
file(MAKE_DIRECTORY ${package})
foreach(file IN LISTS modules ITEMS ${PROJECT_BINARY_DIR}/libfourfold.so)
  get_filename_component(name ${file} NAME)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

set_target_properties(fourfold_library PROPERTIES SOVERSION 1)
# A linker with a system root of its own, as conda's has, does not find what the library depends on.
get_filename_component(dependencies ${FFTW_FLOAT_LIBRARY} DIRECTORY)
target_link_options(fourfold_library INTERFACE LINKER:-rpath-link,${dependencies})
install(TARGETS fourfold_library EXPORT fourfold)
install(FILES c/fourfold.h TYPE INCLUDE)
set(cmake_files ${CMAKE_INSTALL_LIBDIR}/cmake/fourfold)
install(EXPORT fourfold NAMESPACE fourfold:: FILE fourfold-config.cmake DESTINATION ${cmake_files})
write_basic_package_version_file(fourfold-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fourfold-config-version.cmake DESTINATION ${cmake_files})
file(RELATIVE_PATH prefix_from_pkgconfig /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(c/fourfold.pc.in fourfold.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/fourfold.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
