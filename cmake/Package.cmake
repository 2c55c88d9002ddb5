# `cmake --install`, and CPack's .deb and tarball. The libraries stay where the build found them.

include(GNUInstallDirs)
set_target_properties(fourfold PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS fourfold)

# Laid out as in the source tree, so that the manual's links hold.
set(shared ${CMAKE_INSTALL_DATADIR}/fourfold)
install(FILES README.md CHANGELOG.md DESTINATION ${shared})
install(DIRECTORY docs slurm DESTINATION ${shared} USE_SOURCE_PERMISSIONS PATTERN *.awk EXCLUDE)
install(DIRECTORY jobs/examples DESTINATION ${shared}/jobs)

set(back_end cpu)
if(FOURFOLD_WITH_CUDA)
  set(back_end cuda${CUDAToolkit_VERSION_MAJOR})
endif()
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME fourfold-${PROJECT_VERSION}-${back_end}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The fourfold developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Image reconstruction on GPUs and clusters")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "X-ray tomography, non-Cartesian MRI, single-particle diffraction and\nlight-field holography.")
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)  # even one rank starts Open MPI's daemon
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libopenblas0-openmp)
set(CPACK_STRIP_FILES ON)
include(CPack)
