test_program(verifiers weft_command_parts)
weft_test(verifiers RANKS 2 COMMAND test_verifiers)

python_test(npy QUICK)
python_test(jobs)
python_test(output)
