# These need little of the GPU, and spend their time compiling and planning.
set_tests_properties(fft.gpu PROPERTIES RUN_SERIAL OFF)
foreach(part RANGE 15)
  lazuli_add_cases(fft.sweep.${part} ${target} --needs-gpu "[sweep]")
  set_tests_properties(fft.sweep.${part} PROPERTIES LABELS gpu ENVIRONMENT
                                                    LAZULI_SWEEP_PART=${part}/16)
endforeach()
