# Finds the CUDA toolkit's headers. Sets LAZULI_HAS_CUDA and makes the target lazuli_cuda_headers.
#
# FindCUDAToolkit is not used: it wants nvcc and the runtime library, and Lazuli needs neither. No
# CUDA library is linked, so one binary starts with or without a driver.

add_library(lazuli_cuda_headers INTERFACE)
set(LAZULI_HAS_CUDA OFF)
if(NOT LAZULI_USE_CUDA)
  message(STATUS "Lazuli: CPU only, because LAZULI_USE_CUDA is off")
  return()
endif()

find_program(LAZULI_NVCC nvcc DOC "Only a hint to where the toolkit is")
if(LAZULI_NVCC)
  file(REAL_PATH "${LAZULI_NVCC}" nvcc)
  cmake_path(SET beside_nvcc NORMALIZE "${nvcc}/../..")
endif()
find_path(
  LAZULI_CUDA_INCLUDE_DIR nvrtc.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH ENV CUDA_HOME ${beside_nvcc}
  PATHS /usr/local/cuda /opt/cuda
  PATH_SUFFIXES include "targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include")

foreach(header nvrtc.h cuda.h cufft.h cublas_v2.h curand.h cusolverDn.h)
  if(NOT EXISTS "${LAZULI_CUDA_INCLUDE_DIR}/${header}")
    message(STATUS "Lazuli: CPU only, because ${header} was not found. "
                   "For the GPU, install the CUDA toolkit or set CUDAToolkit_ROOT")
    return()
  endif()
endforeach()

find_path(
  LAZULI_CUDA_LIBRARY_DIR libnvrtc.so
  HINTS "${LAZULI_CUDA_INCLUDE_DIR}/.."
  PATH_SUFFIXES lib64 lib "lib/${CMAKE_LIBRARY_ARCHITECTURE}"
  DOC "Where to look for CUDA libraries that the dynamic loader does not find"
  NO_DEFAULT_PATH)
set(library_dir "")
if(LAZULI_CUDA_LIBRARY_DIR)
  set(library_dir "${LAZULI_CUDA_LIBRARY_DIR}")
endif()

set(LAZULI_HAS_CUDA ON)
message(STATUS "Lazuli: CUDA headers in ${LAZULI_CUDA_INCLUDE_DIR}")
target_include_directories(lazuli_cuda_headers SYSTEM INTERFACE "${LAZULI_CUDA_INCLUDE_DIR}")
target_compile_definitions(lazuli_cuda_headers INTERFACE LAZULI_HAS_CUDA=1
                                                         LAZULI_CUDA_LIBRARY_DIR="${library_dir}")
