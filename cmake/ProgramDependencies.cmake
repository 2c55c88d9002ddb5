# What the program needs beside the library. Nothing is downloaded: ./bootstrap installs what is missing.

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_C_INCLUDE_DIRS} is serial. Install or load a parallel one.")
endif()

# Found by their files, since not every distribution gives these a CMake package that works.
function(find_plain_library name header)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES lib${name} REQUIRED)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  add_library(lib::${name} UNKNOWN IMPORTED)
  set_target_properties(lib::${name} PROPERTIES
    IMPORTED_LOCATION "${${name}_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()
find_plain_library(deflate libdeflate.h)
find_plain_library(lzf lzf.h)
find_plain_library(zip zip.h)

# Optional: only Zeiss's files need it.
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(GSF libgsf-1)
endif()
if(NOT GSF_FOUND)
  message(STATUS "Without libgsf, this build will not read Zeiss's .txrm and .xrm")
endif()

# Lets one source of a target use libgsf if it is there, and keeps GLib's headers from the others.
function(offer_gsf target source)
  set_property(SOURCE ${source} PROPERTY COMPILE_DEFINITIONS FOURFOLD_WITH_GSF=$<BOOL:${GSF_FOUND}>)
  if(GSF_FOUND)
    list(TRANSFORM GSF_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE includes)
    set_property(SOURCE ${source} PROPERTY COMPILE_OPTIONS ${includes})
    target_link_libraries(${target} PRIVATE ${GSF_LINK_LIBRARIES})
  endif()
endfunction()

# Optional: only PDB and mmCIF files need it. Before version 0.6 it is only headers, and Debian's
# needs PEGTL's beside them.
find_path(GEMMI_INCLUDE_DIR gemmi/mmcif.hpp)
find_library(GEMMI_LIBRARY gemmi_cpp)
find_path(GEMMI_PEGTL_DIR tao/pegtl.hpp HINTS ${GEMMI_INCLUDE_DIR}/gemmi/third_party)

function(offer_gemmi target source)
  set_property(SOURCE ${source} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  if(GEMMI_INCLUDE_DIR AND GEMMI_PEGTL_DIR)
    # Clang refuses the headers of Debian 12's version as C++20.
    include(CheckIncludeFileCXX)
    set(CMAKE_REQUIRED_INCLUDES ${GEMMI_INCLUDE_DIR})
    set(CMAKE_REQUIRED_QUIET ON)
    check_include_file_cxx(gemmi/cifdoc.hpp GEMMI_COMPILES)
  endif()
  if(NOT GEMMI_COMPILES)
    message(STATUS "Without a gemmi that compiles, this build will not read PDB and mmCIF")
    set_property(SOURCE ${source} PROPERTY COMPILE_DEFINITIONS FOURFOLD_WITH_GEMMI=0)
    return()
  endif()
  set_property(SOURCE ${source} PROPERTY COMPILE_DEFINITIONS FOURFOLD_WITH_GEMMI=1)
  target_include_directories(${target} SYSTEM PRIVATE ${GEMMI_INCLUDE_DIR})
  if(GEMMI_LIBRARY)
    target_link_libraries(${target} PRIVATE ${GEMMI_LIBRARY})
  endif()
endfunction()

find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(pugixml REQUIRED)
find_package(TIFF 4.1 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(tomlplusplus 3 REQUIRED)
if(FOURFOLD_TESTS)
  find_package(GTest REQUIRED)
endif()

if(FOURFOLD_WITH_CUDA)
  set(nccl_hints ${NCCL_ROOT} $ENV{NCCL_ROOT} $ENV{NCCL_HOME} ${CUDAToolkit_LIBRARY_DIR}/..)
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${nccl_hints} PATH_SUFFIXES include)
  find_library(NCCL_LIBRARY nccl HINTS ${nccl_hints} PATH_SUFFIXES lib lib64)
  if(NOT NCCL_INCLUDE_DIR OR NOT NCCL_LIBRARY)
    message(FATAL_ERROR "CUDA was found, but not NCCL. "
      "Name its folder in NCCL_ROOT, or build for the CPU with -DFOURFOLD_CUDA=OFF.")
  endif()
  add_library(NCCL::nccl UNKNOWN IMPORTED)
  set_target_properties(NCCL::nccl PROPERTIES
    IMPORTED_LOCATION "${NCCL_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${NCCL_INCLUDE_DIR}")
endif()
