test_program(verifiers weft_command_parts)
weft_test(verifiers RANKS 2 COMMAND test_verifiers)

python_test(npy QUICK)
python_test(jobs)
python_test(output)
python_test(sweeps)
python_test(reports QUICK)
python_test(plot QUICK)
python_test(trace QUICK)

add_library(leak_counter MODULE leak_counter.c)
target_link_libraries(leak_counter PRIVATE MPI::MPI_C)
python_test(resume ENVIRONMENT LEAK_COUNTER=$<TARGET_FILE:leak_counter>)

add_executable(list_keys list_keys.c)
target_link_libraries(list_keys PRIVATE weft_command_parts)
python_test(habits ENVIRONMENT LIST_KEYS=$<TARGET_FILE:list_keys>)
python_test(market)
