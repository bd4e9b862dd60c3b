# What the samples and the benchmark share. None of it is installed.

add_library(lazuli_program_support STATIC command_line.cpp console.cpp)
target_include_directories(lazuli_program_support PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(lazuli_program_support PUBLIC lazuli::lazuli)
target_precompile_headers(lazuli_program_support PRIVATE <lazuli/lazuli.hpp> <functional> <iostream>)

# Unlike the library, programs that make CUDA calls of their own link the toolkit.
if(LAZULI_HAS_CUDA)
  set(toolkit "")
  foreach(name cudart nvrtc cufft cublas)
    find_library(LAZULI_${name}_LIBRARY ${name} HINTS "${LAZULI_CUDA_LIBRARY_DIR}"
                                                      "${LAZULI_CUDA_MATH_LIBRARY_DIR}")
    list(APPEND toolkit "${LAZULI_${name}_LIBRARY}")
  endforeach()
  if(NOT toolkit MATCHES "-NOTFOUND")
    add_library(lazuli_cuda_support STATIC cuda.cpp)
    target_link_libraries(lazuli_cuda_support PUBLIC lazuli_program_support lazuli_cuda_headers
                                                     ${toolkit} ${CMAKE_DL_LIBS})
    # An RPATH, unlike a RUNPATH, also serves NVRTC when it loads its own builtins.
    target_link_options(lazuli_cuda_support INTERFACE LINKER:--disable-new-dtags)
  endif()
endif()

if(NOT LAZULI_BUILD_SAMPLES)
  return()
endif()

find_package(PNG QUIET)
if(PNG_FOUND)
  add_library(lazuli_figures STATIC canvas.cpp figure.cpp)
  target_link_libraries(lazuli_figures PRIVATE lazuli_program_support PNG::PNG)
endif()

add_library(lazuli_recordings STATIC recording.cpp)
target_link_libraries(lazuli_recordings PRIVATE lazuli_program_support)
find_path(LAZULI_SNDFILE_INCLUDE_DIR sndfile.h)
find_library(LAZULI_SNDFILE_LIBRARY sndfile)
if(LAZULI_SNDFILE_INCLUDE_DIR AND LAZULI_SNDFILE_LIBRARY)
  target_include_directories(lazuli_recordings SYSTEM PRIVATE "${LAZULI_SNDFILE_INCLUDE_DIR}")
  target_link_libraries(lazuli_recordings PRIVATE "${LAZULI_SNDFILE_LIBRARY}")
  target_compile_definitions(lazuli_recordings PRIVATE LAZULI_HAS_SNDFILE)
else()
  message(STATUS "Lazuli: the samples will read only .npy files, because libsndfile was not found")
endif()
