cmake_minimum_required(VERSION 3.25)

file(READ include/lazuli/version.hpp version_header)
string(REGEX MATCH "MAJOR ([0-9]+).*MINOR ([0-9]+).*PATCH ([0-9]+)" _ "${version_header}")
project(
  lazuli
  VERSION ${CMAKE_MATCH_1}.${CMAKE_MATCH_2}.${CMAKE_MATCH_3}
  DESCRIPTION "Lazy arrays for C++20, fused into GPU and CPU kernels at run time"
  LANGUAGES CXX)

option(LAZULI_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(LAZULI_BUILD_SAMPLES "Build the samples" ${PROJECT_IS_TOP_LEVEL})
option(LAZULI_BUILD_BENCH "Build the benchmark" ${PROJECT_IS_TOP_LEVEL})
option(LAZULI_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})
option(LAZULI_USE_CUDA "Build the CUDA backend if the toolkit's headers are found" ON)

if(PROJECT_IS_TOP_LEVEL)
  get_property(multi_config GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  if(NOT multi_config AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  enable_testing()
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(CMAKE_LINKER_TYPE AND CMAKE_VERSION VERSION_LESS 3.29) # which brought that variable
  string(TOLOWER "${CMAKE_LINKER_TYPE}" linker)
  add_link_options(-fuse-ld=${linker})
endif()

include(GNUInstallDirs)
include(cmake/Warnings.cmake)
include(cmake/Cuda.cmake)
include(cmake/Embed.cmake)
include(cmake/Library.cmake)

# It reports on the disk cache, which the public API does not show.
add_executable(lazuli-info tools/info.cpp)
target_link_libraries(lazuli-info PRIVATE lazuli_objects)

if(LAZULI_INSTALL)
  include(cmake/Install.cmake)
else()
  set_target_properties(lazuli-info PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(LAZULI_BUILD_TESTS)
  find_package(Python3 REQUIRED COMPONENTS Interpreter)
  add_subdirectory(tests)
endif()
if(LAZULI_BUILD_SAMPLES OR LAZULI_BUILD_BENCH)
  add_subdirectory(samples/support)
endif()
if(LAZULI_BUILD_SAMPLES)
  add_subdirectory(samples)
endif()
if(LAZULI_BUILD_BENCH)
  add_subdirectory(bench)
endif()
if(LAZULI_BUILD_TESTS AND LAZULI_BUILD_BENCH)
  add_subdirectory(tools/record)
endif()
