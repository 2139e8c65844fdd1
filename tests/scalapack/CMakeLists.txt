add_executable(scalapack_benchmark benchmark.c)
target_include_directories(scalapack_benchmark PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(scalapack_benchmark PRIVATE test_support weft_pblas ${ScaLAPACK_LIBRARY})
