# The library beside other versions of the driver and the vendors' libraries, real or mock.
#
# CI builds this folder against CUDA 12 too, and runs it with NVRTC 12.0 and 12.9. So a test that
# compiles kernels for other cards belongs here.

target_sources(${target} PRIVATE "${CMAKE_CURRENT_LIST_DIR}/../runtime/child.cpp")

add_test(NAME toolkit.layouts COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_LIST_DIR}/layouts.py"
                                      "${CMAKE_COMMAND}")
