# With no launcher the tests above are one rank. These run the same cases on more.
target_link_libraries(${target} PRIVATE lazuli_mpi_objects)
foreach(ranks 2 3 4)
  lazuli_add_mpi_test(ranks.${ranks} ${ranks} $<TARGET_FILE:${target}> --order decl)
endforeach()

# NCCL refuses ranks that share a GPU, which leaves the way through the host.
lazuli_add_mpi_test(ranks.without_nccl 2 $<TARGET_FILE:${target}> --order decl --needs-gpu "[transport]")
set_property(TEST ranks.without_nccl APPEND PROPERTY ENVIRONMENT NCCL_HOSTID=shared)
set_tests_properties(ranks.without_nccl PROPERTIES LABELS gpu)
