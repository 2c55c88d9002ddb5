# Sets FOURFOLD_WITH_CUDA, and finds the toolkit where it is on.

set(FOURFOLD_WITH_CUDA OFF)
if(FOURFOLD_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER OR NOT FOURFOLD_CUDA STREQUAL "AUTO")
    set(FOURFOLD_WITH_CUDA ON)
  endif()
endif()
if(NOT FOURFOLD_WITH_CUDA)
  message(STATUS "Building for the CPU only")
  return()
endif()

if(DEFINED CMAKE_CUDA_ARCHITECTURES OR DEFINED ENV{CUDAARCHS})
  set(architectures_given ON)
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "CUDA ${CMAKE_CUDA_COMPILER_VERSION} has no C++20. "
    "Use CUDA 12 or later, or build for the CPU with -DFOURFOLD_CUDA=OFF.")
endif()
find_package(CUDAToolkit REQUIRED)

# Machine code for Turing, Ampere (Ada runs that for 8.6), Hopper and, where the toolkit has it,
# Blackwell. Any other card compiles Hopper's PTX.
if(NOT architectures_given)
  set(architectures 75-real 80-real 86-real 90)
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
    list(APPEND architectures 100-real 120-real)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "GPU architectures" FORCE)
endif()

set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # unknown to CMake before 3.25.2
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")  # for profilers; it costs no speed

set(FOURFOLD_GPU_ARCHITECTURES ${CMAKE_CUDA_ARCHITECTURES})
if(FOURFOLD_PORTABLE_KERNELS)
  # The code that is written for Turing, as machine code for each of the architectures.
  foreach(architecture IN LISTS CMAKE_CUDA_ARCHITECTURES)
    string(REGEX MATCH "^[0-9]+" number ${architecture})
    if(NOT number)
      message(FATAL_ERROR "FOURFOLD_PORTABLE_KERNELS needs CMAKE_CUDA_ARCHITECTURES as numbers.")
    endif()
    string(APPEND CMAKE_CUDA_FLAGS " -gencode=arch=compute_75,code=sm_${number}")
  endforeach()
  set(CMAKE_CUDA_ARCHITECTURES OFF)
  list(APPEND FOURFOLD_GPU_ARCHITECTURES "with portable kernels")
endif()
