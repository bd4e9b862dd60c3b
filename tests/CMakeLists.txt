# Each folder here is one program, test_<folder>, and each of its files one CTest test,
# <folder>.<file>. The folder's cases tagged [gpu] are the test <folder>.gpu, skipped without a GPU.
#
# A folder may hold a CMakeLists.txt for its fixtures. That sees `target`, the program, and adds
# the cases tagged [sweep] itself. Subfolders are not searched for sources.

find_package(Catch2 REQUIRED)

# The tests' time goes to the library and its kernels, so optimising them only slows the build.
add_compile_options(-O0)

# Each test program links the whole library, which mold does in a fraction of the time.
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold LAZULI_HAS_MOLD)
if(LAZULI_HAS_MOLD AND NOT CMAKE_LINKER_TYPE)
  add_link_options(-fuse-ld=mold)
endif()

add_subdirectory(support)

# The generator of random programs, which several folders use.
file(GLOB sources CONFIGURE_DEPENDS programs/generator/*.cpp)
add_library(lazuli_random_programs STATIC ${sources})
target_link_libraries(lazuli_random_programs PUBLIC lazuli_test_support)
target_precompile_headers(lazuli_random_programs REUSE_FROM lazuli_test_support)

set(LAZULI_TEST_LAUNCHER "" CACHE STRING "A command, such as a sanitizer, to run test programs with")
separate_arguments(launcher UNIX_COMMAND "${LAZULI_TEST_LAUNCHER}")

# The arguments after `target` choose its cases.
function(lazuli_add_cases name target)
  add_test(NAME ${name} COMMAND ${launcher} $<TARGET_FILE:${target}> ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

function(lazuli_add_test_folder folder sources)
  set(target test_${folder})
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE lazuli_random_programs lazuli_test_support lazuli_objects)
  target_precompile_headers(${target} REUSE_FROM lazuli_test_support)

  lazuli_add_cases(${folder}.gpu ${target} --needs-gpu "[gpu]~[sweep]~[.]")
  set_tests_properties(${folder}.gpu PROPERTIES LABELS gpu RUN_SERIAL ON)
  foreach(source IN LISTS sources)
    file(STRINGS "${source}" cases REGEX "TEST_CASE" LIMIT_COUNT 1)
    if(cases)
      cmake_path(GET source STEM stem)
      lazuli_add_cases(${folder}.${stem} ${target} --filenames-as-tags "[#${stem}]~[gpu]~[.]")
    endif()
  endforeach()

  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    include(${folder}/CMakeLists.txt)
  endif()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *)
list(REMOVE_ITEM folders support)
if(NOT TARGET lazuli_mpi)
  list(REMOVE_ITEM folders ranks)
endif()
foreach(folder IN LISTS folders)
  if(IS_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    if(sources)
      lazuli_add_test_folder(${folder} "${sources}")
    endif()
  endif()
endforeach()
