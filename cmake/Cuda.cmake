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
  # The HPC SDK has nvcc in compilers/bin, and the toolkit in cuda.
  if(beside_nvcc MATCHES "^(.*)/compilers/?$")
    list(APPEND beside_nvcc "${CMAKE_MATCH_1}/cuda")
  endif()
endif()
set(include_folders include "targets/${CMAKE_SYSTEM_PROCESSOR}-linux/include")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  list(APPEND include_folders targets/sbsa-linux/include) # Arm servers; aarch64-linux is Jetson
endif()
find_path(
  LAZULI_CUDA_INCLUDE_DIR nvrtc.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH ENV CUDA_HOME ${beside_nvcc}
  PATHS /usr/local/cuda /opt/cuda
  PATH_SUFFIXES ${include_folders})

macro(lazuli_require_cuda_headers folder)
  foreach(header ${ARGN})
    if(NOT EXISTS "${${folder}}/${header}")
      message(STATUS "Lazuli: CPU only, because ${header} was not found. "
                     "For the GPU, install the CUDA toolkit or set CUDAToolkit_ROOT")
      return()
    endif()
  endforeach()
endmacro()
lazuli_require_cuda_headers(LAZULI_CUDA_INCLUDE_DIR nvrtc.h cuda.h)

file(STRINGS "${LAZULI_CUDA_INCLUDE_DIR}/cuda.h" definition REGEX "^#define +CUDA_VERSION +[0-9]+")
string(REGEX MATCH "[0-9]+" number "${definition}")
math(EXPR major "0${number} / 1000")
math(EXPR minor "0${number} % 1000 / 10")
if(major LESS 12)
  set(found "${LAZULI_CUDA_INCLUDE_DIR}")
  unset(LAZULI_CUDA_INCLUDE_DIR CACHE) # so that the next run searches again
  message(FATAL_ERROR "Lazuli needs CUDA 12 or later, for cuBLAS's 64-bit interface, and ${found} "
                      "has CUDA ${major}.${minor}. Set CUDAToolkit_ROOT to a newer toolkit, or "
                      "LAZULI_USE_CUDA=OFF to build for the CPU alone.")
endif()

# The HPC SDK keeps cuFFT and the like apart: math_libs/12.4 goes with cuda/12.4.
set(math_roots "${LAZULI_CUDA_INCLUDE_DIR}")
if(LAZULI_CUDA_INCLUDE_DIR MATCHES "^(.*)/cuda/")
  list(APPEND math_roots "${CMAKE_MATCH_1}/math_libs/${major}.${minor}" "${CMAKE_MATCH_1}/math_libs")
endif()
find_path(LAZULI_CUDA_MATH_INCLUDE_DIR cufft.h HINTS ${math_roots} PATH_SUFFIXES ${include_folders}
          NO_DEFAULT_PATH)
lazuli_require_cuda_headers(LAZULI_CUDA_MATH_INCLUDE_DIR cufft.h cublas_v2.h curand.h cusolverDn.h)

set(LAZULI_HAS_CUDA ON)
message(STATUS "Lazuli: CUDA ${major}.${minor} headers in ${LAZULI_CUDA_INCLUDE_DIR}")
target_compile_definitions(lazuli_cuda_headers INTERFACE LAZULI_HAS_CUDA=1)

# Adds the headers in ${part}_INCLUDE_DIR, and finds the folder beside them that has `library`.
function(lazuli_use_cuda_part part library)
  target_include_directories(lazuli_cuda_headers SYSTEM INTERFACE "${${part}_INCLUDE_DIR}")
  find_path(
    ${part}_LIBRARY_DIR NAMES ${library}.so.${major} ${library}.so
    HINTS "${${part}_INCLUDE_DIR}/.."
    PATH_SUFFIXES lib64 lib "lib/${CMAKE_LIBRARY_ARCHITECTURE}"
    DOC "Where to look for CUDA libraries that the dynamic loader does not find"
    NO_DEFAULT_PATH)
  string(REGEX REPLACE ".*-NOTFOUND$" "" folder "${${part}_LIBRARY_DIR}")
  target_compile_definitions(lazuli_cuda_headers INTERFACE ${part}_LIBRARY_DIR="${folder}")
endfunction()
lazuli_use_cuda_part(LAZULI_CUDA libnvrtc)
lazuli_use_cuda_part(LAZULI_CUDA_MATH libcublas)
