# Each sample checks its own result, so CTest runs it: `ARGS` are the small sizes for that.
function(lazuli_add_sample source)
  cmake_parse_arguments(sample "" "" "LINK;ARGS" ${ARGN})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE lazuli_program_support ${sample_LINK})
  target_precompile_headers(${name} REUSE_FROM lazuli_program_support)
  if(LAZULI_BUILD_TESTS)
    add_test(NAME samples.${name} COMMAND ${name} ${sample_ARGS})
    set_tests_properties(samples.${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()

foreach(lesson transforms fft_options random_numbers vectors reductions)
  lazuli_add_sample(lessons/${lesson}.cpp)
endforeach()

if(TARGET lazuli_cuda_support)
  lazuli_add_sample(streaming.cpp LINK lazuli_cuda_support ARGS --blocks 6)
endif()

if(TARGET lazuli_iq_files)
  lazuli_add_sample(fm_receiver.cpp LINK lazuli_figures lazuli_recordings lazuli_iq_files
                    ARGS --seconds 0.3 --block 200000)
else()
  message(STATUS "Lazuli: leaving out fm_receiver, because nlohmann-json was not found")
endif()

lazuli_add_sample(spectrogram.cpp LINK lazuli_figures lazuli_recordings)
lazuli_add_sample(radar.cpp LINK lazuli_figures ARGS --pulses 64 --samples 512)
lazuli_add_sample(navier_stokes.cpp LINK lazuli_figures ARGS --size 48 --time 1)
lazuli_add_sample(option_pricing.cpp LINK lazuli_figures ARGS --paths 50000 --fixings 12)
lazuli_add_sample(deconvolution.cpp LINK lazuli_figures ARGS --size 96 --iterations 40)
lazuli_add_sample(kmeans.cpp LINK lazuli_figures ARGS --points 20000 --clusters 5)
lazuli_add_sample(phase_retrieval.cpp LINK lazuli_figures ARGS --size 48)

if(TARGET lazuli_mpi)
  lazuli_add_sample(taylor_green.cpp LINK lazuli::mpi ARGS --size 16 --time 0.2)
  if(LAZULI_BUILD_TESTS)
    lazuli_add_mpi_test(samples.taylor_green.save 2 $<TARGET_FILE:taylor_green> --size 16 --time 0.2
                        --checkpoint vortex.npy)
    lazuli_add_mpi_test(samples.taylor_green.resume 3 $<TARGET_FILE:taylor_green> --time 0.4
                        --resume vortex.npy)
    set_tests_properties(samples.taylor_green.save PROPERTIES FIXTURES_SETUP vortex)
    set_tests_properties(samples.taylor_green.resume PROPERTIES FIXTURES_REQUIRED vortex)
  endif()
endif()
