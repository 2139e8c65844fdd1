test_program(plans weft_internals)
weft_test(plans COMMAND test_plans 12)

test_program(pitfalls weft)
weft_test(pitfalls QUICK RANKS 6 COMMAND test_pitfalls)

test_program(non_finite weft)
weft_test(non_finite QUICK RANKS 4 COMMAND test_non_finite)

test_program(solver_calls weft)
weft_test(solver_calls QUICK RANKS 5 COMMAND test_solver_calls)

test_program(contexts weft mpi_spy)
weft_test(contexts RANKS 4 COMMAND test_contexts)

test_program(random weft_command_parts mpi_spy)
foreach(ranks 1 2 3 4 6 7)
  weft_test(random_${ranks} RANKS ${ranks} COMMAND test_random 480)
endforeach()
weft_test(random_synchronous QUICK RANKS 6 COMMAND test_random 240 synchronous)
foreach(ranks 1 2 4 7)
  weft_test(random_structured_${ranks} RANKS ${ranks} COMMAND test_random 240 structured)
endforeach()
weft_test(random_structured_6 QUICK RANKS 6 COMMAND test_random 120 structured synchronous)
foreach(ranks 1 2 6)
  weft_test(random_solvers_${ranks} RANKS ${ranks} COMMAND test_random 96 solvers)
endforeach()
weft_test(random_solvers_4 QUICK RANKS 4 COMMAND test_random 48 solvers synchronous)
weft_test(random_uncached_2 RANKS 2 COMMAND test_random 80 uncached)
weft_test(random_uncached_6 QUICK RANKS 6 COMMAND test_random 48 uncached)

test_program(broadcast weft mpi_spy)
weft_test(broadcast RANKS 16 COMMAND test_broadcast)
weft_test(broadcast_short QUICK RANKS 16 COMMAND test_broadcast 8)
