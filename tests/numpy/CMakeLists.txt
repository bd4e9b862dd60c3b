# These spend their time compiling, so each type is a test of its own, and they run side by side.
set_tests_properties(numpy.gpu PROPERTIES RUN_SERIAL OFF)
foreach(type bool int8 int16 int32 int64 uint8 uint16 uint32 uint64
        float16 bfloat16 float32 float64 complex64 complex128)
  lazuli_add_cases(numpy.sweep.${type} ${target} --needs-gpu "[sweep]" --section ${type})
  set_tests_properties(numpy.sweep.${type} PROPERTIES LABELS gpu)
endforeach()
