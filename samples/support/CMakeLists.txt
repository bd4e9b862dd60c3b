# What the samples and the benchmark share. None of it is installed.

add_library(lazuli_program_support STATIC command_line.cpp console.cpp)
target_include_directories(lazuli_program_support PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(lazuli_program_support PUBLIC lazuli::lazuli PRIVATE CLI11::CLI11)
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

add_library(lazuli_figures STATIC figure.cpp)
target_link_libraries(lazuli_figures PRIVATE lazuli_program_support)
find_path(LAZULI_CAIRO_INCLUDE_DIR cairo.h PATH_SUFFIXES cairo)
find_library(LAZULI_CAIRO_LIBRARY cairo)
if(LAZULI_CAIRO_INCLUDE_DIR AND LAZULI_CAIRO_LIBRARY)
  target_sources(lazuli_figures PRIVATE canvas.cpp)
  target_include_directories(lazuli_figures SYSTEM PRIVATE "${LAZULI_CAIRO_INCLUDE_DIR}")
  target_link_libraries(lazuli_figures PRIVATE "${LAZULI_CAIRO_LIBRARY}")
else()
  target_sources(lazuli_figures PRIVATE no_canvas.cpp)
  message(STATUS "Lazuli: the samples will draw no pictures, because Cairo was not found")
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
  message(STATUS "Lazuli: the samples will use no audio files, because libsndfile was not found")
endif()

find_package(nlohmann_json 3.9 QUIET)
if(nlohmann_json_FOUND)
  add_library(lazuli_iq_files STATIC iq_file.cpp)
  target_link_libraries(lazuli_iq_files PRIVATE lazuli_program_support nlohmann_json::nlohmann_json)
endif()
