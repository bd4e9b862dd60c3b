# The warnings of Lazuli's own targets. CI makes them errors.

add_compile_options(-Wall -Wextra -Wshadow -Wpedantic)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # These come from the optimiser, which raises them inside the standard library's strings, vectors
  # and variants on paths that cannot run. They come and go with inlining.
  add_compile_options(-Wno-maybe-uninitialized -Wno-restrict -Wno-stringop-overread)
  if(CMAKE_UNITY_BUILD)
    add_compile_options(-Wno-subobject-linkage) # which takes every included source for a header
  endif()
endif()
