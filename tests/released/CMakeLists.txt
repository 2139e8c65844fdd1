python_test(released ENVIRONMENT LIBRARIES=$<TARGET_FILE_DIR:weft>)
