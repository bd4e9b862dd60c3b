# The library. lazuli_objects holds the code, and tests link it to reach the internals; the shared
# lazuli::lazuli exports the public API alone.

find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS graph/*.cpp codegen/*.cpp runtime/*.cpp)
if(NOT LAZULI_HAS_CUDA)
  list(FILTER sources EXCLUDE REGEX "/runtime/cuda/.*\\.cpp$")
endif()

# With CMAKE_UNITY_BUILD, each folder is compiled as one unit.
foreach(source IN LISTS sources)
  cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE folder)
  cmake_path(GET folder PARENT_PATH folder)
  string(MAKE_C_IDENTIFIER "${folder}" group)
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
endforeach()

add_library(lazuli_objects OBJECT ${sources})
set_target_properties(
  lazuli_objects
  PROPERTIES POSITION_INDEPENDENT_CODE ON
             UNITY_BUILD_MODE GROUP
             CXX_VISIBILITY_PRESET hidden
             VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(lazuli_objects PRIVATE -fno-semantic-interposition)
# A square root that may set errno does not vectorise.
set_source_files_properties(runtime/cpu/draw.cpp PROPERTIES COMPILE_OPTIONS -fno-math-errno
                                                            SKIP_PRECOMPILE_HEADERS ON)
if(NOT CMAKE_UNITY_BUILD)
  set(common algorithm atomic complex functional map memory mutex optional span string variant vector)
  list(TRANSFORM common REPLACE "(.+)" "<\\1>")
  target_precompile_headers(lazuli_objects PRIVATE ${common})
endif()
target_include_directories(lazuli_objects PUBLIC include .)
target_link_libraries(lazuli_objects PUBLIC lazuli_cuda_headers Threads::Threads ${CMAKE_DL_LIBS})
lazuli_embed_preludes(lazuli_objects)

add_library(lazuli SHARED)
add_library(lazuli::lazuli ALIAS lazuli)
set_target_properties(
  lazuli
  PROPERTIES VERSION ${PROJECT_VERSION}
             SOVERSION ${PROJECT_VERSION_MAJOR}
             LINK_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/exports.map")
target_compile_features(lazuli PUBLIC cxx_std_20)
target_include_directories(lazuli PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                         "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(lazuli PRIVATE $<BUILD_INTERFACE:lazuli_objects>)
# nodelete: worker threads and contexts outlive a dlclose of the library.
target_link_options(lazuli PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map"
                    LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
