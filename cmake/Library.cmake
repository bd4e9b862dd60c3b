# The library. lazuli_objects holds the code, and tests link it to reach the internals; the shared
# lazuli::lazuli exports the public API alone.

find_package(Threads REQUIRED)

# Makes an object library of the given sources. With CMAKE_UNITY_BUILD, each folder is one unit.
function(lazuli_add_objects target)
  foreach(source IN LISTS ARGN)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE folder)
    cmake_path(GET folder PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${folder}" group)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
  endforeach()

  add_library(${target} OBJECT ${ARGN})
  set_target_properties(
    ${target}
    PROPERTIES POSITION_INDEPENDENT_CODE ON
               UNITY_BUILD_MODE GROUP
               CXX_VISIBILITY_PRESET hidden
               VISIBILITY_INLINES_HIDDEN ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_include_directories(${target} PUBLIC include .)
  target_link_libraries(${target} PUBLIC Threads::Threads)
endfunction()

# These two layers do not see CUDA, so a change of toolkit does not rebuild them.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS graph/*.cpp codegen/*.cpp)
lazuli_add_objects(lazuli_compiler ${sources})
lazuli_embed_preludes(lazuli_compiler)
set(common algorithm array atomic bit charconv chrono cmath complex functional map memory mutex
           numeric optional ostream set span string variant vector)
list(TRANSFORM common REPLACE "(.+)" "<\\1>")
target_precompile_headers(lazuli_compiler PRIVATE ${common})

file(GLOB_RECURSE sources CONFIGURE_DEPENDS runtime/*.cpp)
if(NOT LAZULI_HAS_CUDA)
  list(FILTER sources EXCLUDE REGEX "/runtime/cuda/.*\\.cpp$")
endif()
lazuli_add_objects(lazuli_runtime ${sources})
target_precompile_headers(lazuli_runtime PRIVATE ${common} <filesystem>)
target_link_libraries(lazuli_runtime PUBLIC lazuli_cuda_headers ${CMAKE_DL_LIBS})
# A square root that may set errno does not vectorise.
set_source_files_properties(runtime/cpu/draw.cpp PROPERTIES COMPILE_OPTIONS -fno-math-errno
                                                            SKIP_PRECOMPILE_HEADERS ON)

add_library(lazuli_objects INTERFACE)
foreach(target lazuli_compiler lazuli_runtime)
  # CMake counts a precompiled header among the objects.
  target_link_libraries(lazuli_objects
                        INTERFACE ${target} "$<FILTER:$<TARGET_OBJECTS:${target}>,INCLUDE,[.]o$>")
endforeach()

# Goes up whenever the binary interface changes, as it does when a public struct gains a field.
set(soname 1)
add_library(lazuli SHARED)
add_library(lazuli::lazuli ALIAS lazuli)
set_target_properties(
  lazuli
  PROPERTIES VERSION ${soname}.${PROJECT_VERSION}
             SOVERSION ${soname}
             LINK_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/exports.map")
target_compile_features(lazuli PUBLIC cxx_std_20)
target_include_directories(lazuli PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                         "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(lazuli PRIVATE $<BUILD_INTERFACE:lazuli_compiler>
                                     $<BUILD_INTERFACE:lazuli_runtime>)
# nodelete: worker threads and contexts outlive a dlclose of the library.
target_link_options(lazuli PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map"
                    LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
