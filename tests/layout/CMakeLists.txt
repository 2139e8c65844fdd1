test_program(overlap weft_internals)
weft_test(overlap QUICK COMMAND test_overlap)

python_test(includes QUICK)
