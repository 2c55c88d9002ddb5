# What the library needs, but for CUDA. Nothing is downloaded: ./bootstrap installs what is missing.

function(require_found found what apt conda)
  if(NOT found)
    message(FATAL_ERROR "${what} was not found. Install ${apt} with apt, or ${conda} from conda-forge.")
  endif()
endfunction()

find_package(OpenMP REQUIRED COMPONENTS CXX)

# A wheel takes its libraries along, where there are archives of them.
set(usual_suffixes ${CMAKE_FIND_LIBRARY_SUFFIXES})
if(FOURFOLD_WHEEL)
  list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
endif()

find_path(FFTW_INCLUDE_DIR fftw3.h HINTS ENV FFTW_ROOT PATH_SUFFIXES include)
find_library(FFTW_FLOAT_LIBRARY fftw3f HINTS ENV FFTW_ROOT PATH_SUFFIXES lib lib64)
find_library(FFTW_DOUBLE_LIBRARY fftw3 HINTS ENV FFTW_ROOT PATH_SUFFIXES lib lib64)
foreach(part FFTW_INCLUDE_DIR FFTW_FLOAT_LIBRARY FFTW_DOUBLE_LIBRARY)
  require_found("${${part}}" FFTW libfftw3-dev fftw)
endforeach()
foreach(precision float double)
  string(TOUPPER FFTW_${precision}_LIBRARY library)
  add_library(FFTW::${precision} UNKNOWN IMPORTED)
  set_target_properties(FFTW::${precision} PROPERTIES
    IMPORTED_LOCATION "${${library}}"
    INTERFACE_INCLUDE_DIRECTORIES "${FFTW_INCLUDE_DIR}")
endforeach()

if(FOURFOLD_WHEEL)
  find_library(OPENBLAS_ARCHIVE libopenblas.a)
  find_library(FORTRAN_RUNTIME libgfortran.so.5
    HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES})
endif()
set(CMAKE_FIND_LIBRARY_SUFFIXES ${usual_suffixes})

if(OPENBLAS_ARCHIVE AND FORTRAN_RUNTIME)
  add_library(LAPACK::LAPACK INTERFACE IMPORTED)
  target_link_libraries(LAPACK::LAPACK INTERFACE ${OPENBLAS_ARCHIVE} ${FORTRAN_RUNTIME} m)
else()
  find_package(LAPACK)  # with its BLAS
  require_found("${LAPACK_FOUND}" "A BLAS with LAPACK" libopenblas-openmp-dev openblas)
endif()

find_package(Eigen3 QUIET NO_MODULE)
require_found("${Eigen3_FOUND}" Eigen libeigen3-dev eigen)
find_package(nlohmann_json 3 QUIET)
require_found("${nlohmann_json_FOUND}" nlohmann_json nlohmann-json3-dev nlohmann_json)
find_package(fmt 8 QUIET)
require_found("${fmt_FOUND}" "fmt 8 or later" libfmt-dev fmt)
set(fmt_library fmt::fmt)
if(FOURFOLD_WHEEL)
  set(fmt_library fmt::fmt-header-only)
endif()
