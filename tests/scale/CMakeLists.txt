python_test(plan)
python_test(memory)
