# Installing: the library, its headers, lazuli-info, files for find_package and pkg-config, and
# CPack. An installed tree can be moved.

include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/lazuli")
install(TARGETS lazuli EXPORT lazuli)
install(TARGETS lazuli-info)
install(DIRECTORY include/lazuli TYPE INCLUDE)
install(EXPORT lazuli NAMESPACE lazuli:: FILE lazuliTargets.cmake DESTINATION "${package_dir}")
if(TARGET lazuli_mpi)
  install(TARGETS lazuli_mpi EXPORT lazuli_mpi)
  install(EXPORT lazuli_mpi NAMESPACE lazuli:: FILE lazuliMpiTargets.cmake DESTINATION "${package_dir}")
endif()
install(FILES cmake/lazuliConfig.cmake DESTINATION "${package_dir}")
write_basic_package_version_file(lazuliConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/lazuliConfigVersion.cmake" DESTINATION "${package_dir}")

file(RELATIVE_PATH pkgconfig_to_headers "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/lazuli.pc.in lazuli.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/lazuli.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_VENDOR Lazuli)
  set(CPACK_PACKAGE_CONTACT Lazuli CACHE STRING "The maintainer that a .deb names")
  set(CPACK_SOURCE_IGNORE_FILES "/\\\\.git/;/\\\\.venv/;^${PROJECT_SOURCE_DIR}/build[^/]*/")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # The CPU backend loads or starts these at run time.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc, libfftw3-single3, libfftw3-double3, libopenblas0")
  include(CPack)
endif()
