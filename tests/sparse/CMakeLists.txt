test_program(sparse weft mpi_spy)
target_sources(test_sparse PRIVATE model.c)
foreach(ranks 1 2 4 6)
  weft_test(sparse_${ranks} RANKS ${ranks} COMMAND test_sparse 180)
endforeach()
weft_test(sparse_synchronous QUICK RANKS 3 COMMAND test_sparse 60 synchronous)

test_program(sparse_scales weft)
weft_test(sparse_scales QUICK RANKS 2 COMMAND test_sparse_scales)

add_executable(purify ${PROJECT_SOURCE_DIR}/apps/examples/purify.c)
target_link_libraries(purify PRIVATE weft m)
weft_test(purify QUICK RANKS 6 COMMAND purify)

test_program(sparse_traffic weft mpi_spy)
target_sources(test_sparse_traffic PRIVATE pattern.c)
weft_test(sparse_traffic QUICK RANKS 12 COMMAND test_sparse_traffic)

test_program(sparse_memory weft)
target_sources(test_sparse_memory PRIVATE pattern.c)
weft_test(sparse_memory RANKS 4 COMMAND test_sparse_memory)

test_program(sparse_transpose weft mpi_spy)
target_sources(test_sparse_transpose PRIVATE pattern.c)
weft_test(sparse_transpose QUICK RANKS 9 COMMAND test_sparse_transpose)
