# Compiles the kernels' preludes into a target, as the definition of codegen::prelude_files.

# Sets `result` to one C++ string literal for each file in the given folders.
function(_lazuli_literals result)
  set(literals "")
  foreach(folder IN LISTS ARGN)
    file(GLOB paths CONFIGURE_DEPENDS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../${folder}/[a-z]*")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
    foreach(path IN LISTS paths)
      file(READ "${path}" contents)
      string(APPEND literals "R\"prelude(${contents})prelude\",\n")
    endforeach()
  endforeach()
  set(${result} "${literals}" PARENT_SCOPE)
endfunction()

function(lazuli_embed_preludes target)
  _lazuli_literals(c_files codegen/preludes codegen/cpu/preludes)
  _lazuli_literals(cuda_files codegen/preludes codegen/cuda/preludes)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/generated/prelude_files.cpp")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/prelude_files.cpp.in" "${output}" @ONLY)
  target_sources(${target} PRIVATE "${output}")
endfunction()
