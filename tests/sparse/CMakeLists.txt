test_program(sparse weft mpi_spy)
target_sources(test_sparse PRIVATE lender.c model.c)
foreach(ranks 1 2 4 6)
  weft_test(sparse_${ranks} RANKS ${ranks} COMMAND test_sparse 180)
endforeach()
weft_test(sparse_synchronous QUICK RANKS 3 COMMAND test_sparse 60 synchronous)
weft_test(sparse_tiled RANKS 2 COMMAND test_sparse 180 tiled)
weft_test(sparse_remote RANKS 2 COMMAND test_sparse 24 remote)

test_program(sparse_plan weft_internals)
weft_test(sparse_plan QUICK COMMAND test_sparse_plan)

test_program(sparse_algebra weft)
target_sources(test_sparse_algebra PRIVATE model.c)
weft_test(sparse_algebra_1 RANKS 1 COMMAND test_sparse_algebra)
weft_test(sparse_algebra_6 QUICK RANKS 6 COMMAND test_sparse_algebra)

test_program(sparse_growth weft mpi_spy)
weft_test(sparse_growth_1 RANKS 1 COMMAND test_sparse_growth)
weft_test(sparse_growth_4 QUICK RANKS 4 COMMAND test_sparse_growth)

test_program(sparse_scales weft)
weft_test(sparse_scales QUICK RANKS 2 COMMAND test_sparse_scales)

foreach(example purify inverse_root)
  add_executable(${example} ${PROJECT_SOURCE_DIR}/apps/examples/${example}.c)
  target_link_libraries(${example} PRIVATE weft m)
endforeach()
weft_test(purify QUICK RANKS 6 COMMAND purify)
python_test(inverse_root $<TARGET_FILE:inverse_root>)

test_program(sparse_traffic weft mpi_spy)
target_sources(test_sparse_traffic PRIVATE pattern.c)
weft_test(sparse_traffic QUICK RANKS 12 COMMAND test_sparse_traffic)

test_program(sparse_memory weft)
target_sources(test_sparse_memory PRIVATE pattern.c)
weft_test(sparse_memory RANKS 4 COMMAND test_sparse_memory)

test_program(sparse_transpose weft mpi_spy)
target_sources(test_sparse_transpose PRIVATE pattern.c)
weft_test(sparse_transpose QUICK RANKS 9 COMMAND test_sparse_transpose)

