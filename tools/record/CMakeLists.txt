# It links the library's internals, so it compiles the benchmark's rows again for itself.
set(borrowed
    bench/fft_rows.cpp
    bench/filter_job_rows.cpp
    bench/gradient_job_rows.cpp
    bench/job_rows.cpp
    bench/loop_job_rows.cpp
    bench/measure.cpp
    bench/neighbour_job_rows.cpp
    bench/product_job_rows.cpp
    bench/reference.cpp
    bench/shape_rows.cpp
    bench/sort_job_rows.cpp
    bench/transform_job_rows.cpp
    tests/programs/generator/arithmetic.cpp
    tests/programs/generator/layouts.cpp
    tests/programs/generator/random_program.cpp
    tests/support/planning_backend.cpp)
list(TRANSFORM borrowed PREPEND "${PROJECT_SOURCE_DIR}/")
add_executable(lazuli-record main.cpp ${borrowed})
target_compile_options(lazuli-record PRIVATE -O0)
target_link_libraries(lazuli-record PRIVATE lazuli_objects)

add_test(NAME tools.record COMMAND lazuli-record "${CMAKE_CURRENT_BINARY_DIR}/record" 3)
set_tests_properties(tools.record PROPERTIES ENVIRONMENT LAZULI_CACHE_BYTES=0)
