test_program(cgroup weft_internals)
weft_test(cgroup QUICK COMMAND test_cgroup)

test_program(discovery weft_internals)
weft_test(discovery COMMAND test_discovery)

python_test(places ENVIRONMENT DROP_IN=$<TARGET_FILE:weft_scalapack>
            "OPENMP_RUNTIME=${OpenMP_gomp_LIBRARY}")

test_program(visits weft_internals)
weft_test(visits QUICK COMMAND test_visits)
