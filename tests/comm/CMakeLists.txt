test_program(allowance weft_internals)
weft_test(allowance QUICK COMMAND test_allowance)
