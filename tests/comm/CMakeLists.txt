test_program(allowance weft_internals)
weft_test(allowance QUICK COMMAND test_allowance)

test_program(discovery weft_internals)
weft_test(discovery COMMAND test_discovery)

python_test(places ENVIRONMENT DROP_IN=$<TARGET_FILE:weft_scalapack>
            "OPENMP_RUNTIME=${OpenMP_gomp_LIBRARY}")
