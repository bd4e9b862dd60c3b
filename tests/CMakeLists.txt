# Each folder here is one program, test_<folder>, and each of its files one CTest test,
# <folder>.<file>. The folder's cases tagged [gpu] are the test <folder>.gpu, skipped without a GPU.
#
# A folder may hold a CMakeLists.txt for its fixtures. That sees `target`, the program, and
# `tests`, the names of its CTest tests. Subfolders are not searched for sources.

find_package(Catch2 REQUIRED)

# The tests' time goes to the library and its kernels, so optimising them only slows the build.
add_compile_options(-O0)

add_subdirectory(support)

function(lazuli_add_test_folder folder sources)
  set(target test_${folder})
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE lazuli_test_support lazuli_objects)
  target_precompile_headers(${target} REUSE_FROM lazuli_test_support)

  set(tests ${folder}.gpu)
  add_test(NAME ${folder}.gpu COMMAND ${target} --needs-gpu "[gpu]~[.]")
  set_tests_properties(${folder}.gpu PROPERTIES LABELS gpu RUN_SERIAL ON)
  foreach(source IN LISTS sources)
    file(STRINGS "${source}" cases REGEX "TEST_CASE" LIMIT_COUNT 1)
    if(cases)
      cmake_path(GET source STEM stem)
      add_test(NAME ${folder}.${stem} COMMAND ${target} --filenames-as-tags "[#${stem}]~[gpu]~[.]")
      list(APPEND tests ${folder}.${stem})
    endif()
  endforeach()
  set_tests_properties(${tests} PROPERTIES SKIP_RETURN_CODE 77)

  if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt")
    include(${folder}/CMakeLists.txt)
  endif()
endfunction()

file(GLOB folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *)
list(REMOVE_ITEM folders support)
foreach(folder IN LISTS folders)
  if(IS_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}/${folder}")
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    if(sources)
      lazuli_add_test_folder(${folder} "${sources}")
    endif()
  endif()
endforeach()
