add_library(fourfold_src STATIC
  io/array_source.cpp
  io/hdf5_dataset.cpp
  io/hdf5_file.cpp
  io/hdf5_handle.cpp
  io/npy.cpp
  io/number_type.cpp
  io/open_array.cpp
  io/pending_file.cpp
  io/preview.cpp
  io/rearranged.cpp
  io/result_file.cpp
  io/text_table.cpp
  io/tiff.cpp
  solve/cgls.cpp
  solve/iteration.cpp
  solve/sirt.cpp
  tomo/about_z.cpp
  tomo/angles.cpp
  tomo/center.cpp
  tomo/data_exchange.cpp
  tomo/decomposition.cpp
  tomo/direct_sum.cpp
  tomo/fbp.cpp
  tomo/geometry.cpp
  tomo/nxtomo.cpp
  tomo/projection_reader.cpp
  tomo/projector.cpp
  tomo/scan.cpp
  tomo/test_objects.cpp)
target_link_libraries(fourfold_src
  PUBLIC fourfold_comm HDF5::HDF5 fmt::fmt
  PRIVATE PNG::PNG TIFF::TIFF)
