add_library(fourfold_comm STATIC
  binding.cpp
  binding_faults.cpp
  communicator.cpp
  launcher.cpp
  libraries.cpp
  mpi_channel.cpp
  mpi_transport.cpp
  redistribute.cpp
  session.cpp
  sum_reserve.cpp
  time_account.cpp
  turns.cpp
  watchdog.cpp)
target_link_libraries(fourfold_comm PUBLIC fourfold_kernels MPI::MPI_CXX PRIVATE fmt::fmt)

if(FOURFOLD_WITH_CUDA)
  target_sources(fourfold_comm PRIVATE nccl_channel.cpp)
  target_link_libraries(fourfold_comm PRIVATE NCCL::nccl CUDA::cudart_static)
endif()

compile_folders_as_units(fourfold_comm)
