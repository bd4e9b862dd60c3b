set(scripts "${CMAKE_CURRENT_LIST_DIR}/python")

add_test(NAME product.info COMMAND lazuli-info)

foreach(sample spectrogram fm_receiver)
  if(TARGET ${sample})
    add_test(NAME product.${sample} COMMAND "${Python3_EXECUTABLE}" "${scripts}/${sample}.py"
                                            $<TARGET_FILE:${sample}>)
  endif()
endforeach()

find_path(LAZULI_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(LAZULI_DLPACK_INCLUDE_DIR)
  add_library(dlpack_module MODULE "${scripts}/dlpack_module.cpp")
  target_include_directories(dlpack_module SYSTEM PRIVATE "${LAZULI_DLPACK_INCLUDE_DIR}")
  target_link_libraries(dlpack_module PRIVATE lazuli::lazuli)
  add_test(NAME product.dlpack_numpy COMMAND "${Python3_EXECUTABLE}" "${scripts}/dlpack_numpy.py"
                                             $<TARGET_FILE:dlpack_module>)
  if(LAZULI_HAS_CUDA)
    add_test(NAME product.dlpack_torch COMMAND "${Python3_EXECUTABLE}" "${scripts}/dlpack_torch.py"
                                               $<TARGET_FILE:dlpack_module>)
    set_tests_properties(product.dlpack_torch PROPERTIES SKIP_RETURN_CODE 77 LABELS gpu ENVIRONMENT
                                                         LAZULI_DEVICE=cuda)
  endif()
endif()

# The C++ examples in README.md and docs/.
file(GLOB_RECURSE pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/docs/*.md")
list(APPEND pages "${PROJECT_SOURCE_DIR}/README.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} "${scripts}/examples.py")
set(examples "${CMAKE_CURRENT_BINARY_DIR}/examples")
execute_process(COMMAND "${Python3_EXECUTABLE}" "${scripts}/examples.py" "${examples}" ${pages}
                OUTPUT_VARIABLE programs COMMAND_ERROR_IS_FATAL ANY)
foreach(program IN LISTS programs)
  add_executable(docs_${program} "${examples}/${program}.cpp")
  target_link_libraries(docs_${program} PRIVATE lazuli::lazuli lazuli_cuda_headers)
  # Out of a unity build, clang-tidy can leave them alone: an example may ignore a value.
  set_target_properties(docs_${program} PROPERTIES UNITY_BUILD OFF)
  target_compile_options(docs_${program} PRIVATE -Wno-unused -Wno-shadow)
  add_test(NAME docs.${program} COMMAND docs_${program} WORKING_DIRECTORY "${examples}")
  set_tests_properties(docs.${program} PROPERTIES ENVIRONMENT LAZULI_DEVICE=cpu)
endforeach()
add_test(NAME docs.links COMMAND "${Python3_EXECUTABLE}" "${scripts}/links.py" ${pages})
