add_executable(
  lazuli-bench
  copy_rows.cpp
  fft_rows.cpp
  filter_job_rows.cpp
  gradient_job_rows.cpp
  job_rows.cpp
  loop_job_rows.cpp
  main.cpp
  matrix_rows.cpp
  measure.cpp
  neighbour_job_rows.cpp
  product_job_rows.cpp
  reference.cpp
  shape_rows.cpp
  sort_job_rows.cpp
  startup_rows.cpp
  transform_job_rows.cpp)
target_link_libraries(lazuli-bench PRIVATE lazuli_program_support Threads::Threads)
target_precompile_headers(lazuli-bench PRIVATE measure.hpp)
if(TARGET lazuli_cuda_support)
  target_sources(lazuli-bench PRIVATE file_rows.cpp gpu_rows.cpp)
  target_link_libraries(lazuli-bench PRIVATE lazuli_cuda_support)
endif()

if(LAZULI_BUILD_TESTS)
  # No time is judged: this checks the jobs' results and that the scripts still work.
  add_test(NAME bench.jobs
           COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/run.py" --program
                   $<TARGET_FILE:lazuli-bench> --suites cpu --shrink 256 --rounds 1)
endif()
