# lazuli::mpi. It is a library of its own because each MPI has its own binary interface, and must be
# linked, while the core needs none.

add_library(lazuli_mpi SHARED group.cpp sharded.cpp)
add_library(lazuli::mpi ALIAS lazuli_mpi)
set_target_properties(
  lazuli_mpi
  PROPERTIES EXPORT_NAME mpi
             VERSION ${soname}.${PROJECT_VERSION}
             SOVERSION ${soname}
             CXX_VISIBILITY_PRESET hidden
             INSTALL_RPATH "$ORIGIN"
             INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(lazuli_mpi PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(lazuli_mpi PUBLIC lazuli MPI::MPI_CXX)

find_path(LAZULI_NCCL_INCLUDE_DIR nccl.h HINTS "${LAZULI_CUDA_INCLUDE_DIR}")
find_library(LAZULI_NCCL_LIBRARY nccl HINTS "${LAZULI_CUDA_LIBRARY_DIR}")
if(LAZULI_HAS_CUDA AND LAZULI_NCCL_INCLUDE_DIR AND LAZULI_NCCL_LIBRARY)
  target_sources(lazuli_mpi PRIVATE nccl.cpp)
  target_include_directories(lazuli_mpi SYSTEM PRIVATE "${LAZULI_NCCL_INCLUDE_DIR}")
  target_link_libraries(lazuli_mpi PRIVATE lazuli_cuda_headers "${LAZULI_NCCL_LIBRARY}")
else()
  target_sources(lazuli_mpi PRIVATE no_nccl.cpp)
  message(STATUS "Lazuli: ranks will move GPU data through the host, because NCCL was not found")
endif()
