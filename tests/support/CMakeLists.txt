file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(lazuli_test_support STATIC ${sources})
target_link_libraries(lazuli_test_support PUBLIC lazuli_objects Catch2::Catch2)
# An assertion that throws then ends its case, and needs no handler of its own.
target_compile_definitions(lazuli_test_support PUBLIC CATCH_CONFIG_FAST_COMPILE)
target_precompile_headers(lazuli_test_support PRIVATE test.hpp)

# Catch2 2 puts its implementation in the file that asks for it before the first include.
set_source_files_properties(main.cpp paths.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                                                          SKIP_UNITY_BUILD_INCLUSION ON)
set_property(SOURCE main.cpp PROPERTY COMPILE_OPTIONS -fno-sanitize=all) # which doubles its time
set_property(
  SOURCE paths.cpp
  PROPERTY COMPILE_DEFINITIONS LAZULI_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
           LAZULI_BINARY_DIR="${PROJECT_BINARY_DIR}" LAZULI_PYTHON="${Python3_EXECUTABLE}")
