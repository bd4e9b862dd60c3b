# lazuli::mpi. It is a library of its own because each MPI has its own binary interface, and must be
# linked, while the core needs none. Tests link the objects, with those of the core.

add_library(lazuli_mpi_objects OBJECT group.cpp sharded.cpp)
set_target_properties(lazuli_mpi_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                    CXX_VISIBILITY_PRESET hidden)
target_include_directories(lazuli_mpi_objects PRIVATE "${PROJECT_SOURCE_DIR}"
                                                      "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(lazuli_mpi_objects PUBLIC MPI::MPI_CXX)

find_path(LAZULI_NCCL_INCLUDE_DIR nccl.h HINTS "${LAZULI_CUDA_INCLUDE_DIR}")
find_library(LAZULI_NCCL_LIBRARY nccl HINTS "${LAZULI_CUDA_LIBRARY_DIR}")
if(LAZULI_HAS_CUDA AND LAZULI_NCCL_INCLUDE_DIR AND LAZULI_NCCL_LIBRARY)
  target_sources(lazuli_mpi_objects PRIVATE nccl.cpp)
  target_include_directories(lazuli_mpi_objects SYSTEM PRIVATE "${LAZULI_NCCL_INCLUDE_DIR}")
  target_link_libraries(lazuli_mpi_objects PRIVATE lazuli_cuda_headers "${LAZULI_NCCL_LIBRARY}")
else()
  target_sources(lazuli_mpi_objects PRIVATE no_nccl.cpp)
  message(STATUS "Lazuli: ranks will move GPU data through the host, because NCCL was not found")
endif()

add_library(lazuli_mpi SHARED)
add_library(lazuli::mpi ALIAS lazuli_mpi)
set_target_properties(
  lazuli_mpi
  PROPERTIES EXPORT_NAME mpi
             VERSION ${soname}.${PROJECT_VERSION}
             SOVERSION ${soname}
             INSTALL_RPATH "$ORIGIN"
             INSTALL_RPATH_USE_LINK_PATH ON)
target_link_libraries(lazuli_mpi PUBLIC lazuli MPI::MPI_CXX
                      PRIVATE $<BUILD_INTERFACE:lazuli_mpi_objects>)

# Adds a test that runs a command on some ranks. Open MPI must be let run as root, on too few cores.
function(lazuli_add_mpi_test name ranks)
  add_test(NAME ${name} COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${ARGN})
  set(environment
      OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1
      OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
      OMPI_MCA_hwloc_base_binding_policy=none LAZULI_CPU_THREADS=1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 600
                                          SKIP_RETURN_CODE 77)
endfunction()

if(LAZULI_BUILD_BENCH)
  add_executable(lazuli-rank-times ../tools/rank_times.cpp)
  target_include_directories(lazuli-rank-times PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(lazuli-rank-times PRIVATE lazuli::mpi)
endif()
