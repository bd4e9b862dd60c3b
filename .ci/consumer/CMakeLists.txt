# A user's project, which gets Lazuli in one of three ways.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(LAZULI_SOURCE)
  add_subdirectory("${LAZULI_SOURCE}" lazuli)
elseif(LAZULI_URL)
  include(FetchContent)
  FetchContent_Declare(lazuli GIT_REPOSITORY "${LAZULI_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(lazuli)
else()
  find_package(lazuli REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE lazuli::lazuli)

if(WITH_MPI)
  find_package(lazuli REQUIRED COMPONENTS mpi)
  add_executable(ranks ranks.cpp)
  target_link_libraries(ranks PRIVATE lazuli::mpi)
endif()
