python_test(killed_rank)
