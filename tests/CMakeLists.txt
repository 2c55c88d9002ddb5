# Found by name, so that a test cannot be left out.
set(search RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS)
file(GLOB support ${search} support/*.cpp)
list(REMOVE_ITEM support support/mpi_main.cpp support/testing.cpp)
file(GLOB_RECURSE library_tests ${search} *_test.cpp)
list(FILTER library_tests EXCLUDE REGEX "^(commands|compute)/")
file(GLOB command_tests ${search} commands/*_test.cpp)
file(GLOB compute_tests ${search} compute/*_test.cpp)
file(GLOB_RECURSE script_tests ${search} *_test.sh)

add_library(fourfold_test_basics STATIC support/testing.cpp)
target_link_libraries(fourfold_test_basics PUBLIC fourfold_compute fourfold_linked_cuda GTest::gmock)
target_compile_definitions(fourfold_test_basics PUBLIC
  FOURFOLD_SOURCE_DIR="${PROJECT_SOURCE_DIR}" FOURFOLD_SANITIZE=$<BOOL:${FOURFOLD_SANITIZE}>)

# It takes in every object of `compute`, so it does not link if any of them needs MPI or HDF5.
add_executable(fourfold_compute_tests ${compute_tests})
target_link_libraries(fourfold_compute_tests PRIVATE
  "-Wl,--whole-archive,$<TARGET_FILE:fourfold_compute>,--no-whole-archive"
  fourfold_test_basics GTest::gtest_main ${CMAKE_DL_LIBS})
target_compile_options(fourfold_compute_tests PRIVATE -O1)

add_library(fourfold_test_support STATIC ${support})
target_link_libraries(fourfold_test_support
  PUBLIC fourfold_test_basics fourfold_jobs
  PRIVATE JPEG::JPEG PNG::PNG TIFF::TIFF ZLIB::ZLIB)
target_compile_definitions(fourfold_test_support PRIVATE FOURFOLD_MPIRUN="${MPIEXEC_EXECUTABLE}")
offer_gsf(fourfold_test_support support/compound_files.cpp)

add_library(fourfold_test_parsers STATIC fuzz/parsers.cpp fuzz/specimens.cpp)
target_link_libraries(fourfold_test_parsers PUBLIC fourfold_test_support fourfold_jobs)

add_executable(fourfold_library_tests ${library_tests} support/mpi_main.cpp)
target_link_libraries(fourfold_library_tests PRIVATE fourfold_test_parsers lib::lzf)
target_compile_options(fourfold_library_tests PRIVATE -O1)  # more costs longer than it saves

# Every build compiles the fuzzer; only Clang can link it.
add_library(fourfold_fuzzer_entry OBJECT fuzz/fuzzer.cpp)
target_link_libraries(fourfold_fuzzer_entry PUBLIC fourfold_test_parsers)
if(FOURFOLD_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  add_executable(fourfold_fuzzer)
  target_link_libraries(fourfold_fuzzer PRIVATE fourfold_fuzzer_entry)
  target_link_options(fourfold_fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(fourfold_fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  foreach(parsing_layer fourfold_compute fourfold_io fourfold_jobs)
    target_compile_options(${parsing_layer} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
endif()

add_executable(fourfold_command_tests ${command_tests})
target_link_libraries(fourfold_command_tests
  PRIVATE fourfold_test_support GTest::gtest_main nlohmann_json::nlohmann_json PNG::PNG
    TIFF::TIFF)
add_dependencies(fourfold_command_tests fourfold)
# These mostly wait for the program, and optimizing them would triple their time to compile.
target_compile_options(fourfold_command_tests PRIVATE -Og)

set(programs fourfold_compute_tests fourfold_library_tests fourfold_command_tests)
foreach(target fourfold_test_support fourfold_test_parsers ${programs})
  compile_folders_as_units(${target})
endforeach()

# Beside the program, so that all can be copied to a GPU host together.
set_target_properties(${programs} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(seconds 600)
if(FOURFOLD_SANITIZE OR FOURFOLD_SWEEPS)
  set(seconds 3000)
endif()
include(GoogleTest)
foreach(program IN LISTS programs)
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES TIMEOUT ${seconds} ENVIRONMENT OMPI_MCA_pml=ob1)
endforeach()

# Root in a container may run these too. They talk through shared memory and loopback only.
set(mpi_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo)
foreach(ranks 2 3 4)
  add_test(NAME Ranks.${ranks}
    COMMAND ${MPIEXEC_EXECUTABLE} --oversubscribe --bind-to none -n ${ranks}
      $<TARGET_FILE:fourfold_library_tests> --gtest_filter=Ranks*)
  set_tests_properties(Ranks.${ranks} PROPERTIES
    ENVIRONMENT "${mpi_environment}" PROCESSORS ${ranks} TIMEOUT 600)
endforeach()

# A script is given the program, and says why where it skips. cluster/slurm_test.sh is Cluster.slurm.
foreach(script IN LISTS script_tests)
  string(REGEX MATCH "^(.)(.*)/(.*)_test.sh$" name ${script})
  string(TOUPPER ${CMAKE_MATCH_1} initial)
  set(name ${initial}${CMAKE_MATCH_2}.${CMAKE_MATCH_3})
  add_test(NAME ${name} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:fourfold>)
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
# It is the longest and mostly waits, so a parallel run starts it first.
set_tests_properties(Cluster.slurm PROPERTIES COST 100)
