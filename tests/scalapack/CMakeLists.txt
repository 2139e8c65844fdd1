if(NOT ScaLAPACK_LIBRARY)
  weft_test(scalapack COMMAND sh -c "echo No ScaLAPACK was found. && exit 77")
  return()
endif()

include_directories(${PROJECT_SOURCE_DIR}/src)
add_library(scalapack_arrays STATIC arrays.c)
target_link_libraries(scalapack_arrays PUBLIC test_support weft_pblas ${ScaLAPACK_LIBRARY})

test_program(comparison scalapack_arrays mpi_spy)
foreach(ranks 1 2 4)
  weft_test(scalapack_comparison_${ranks} RANKS ${ranks} COMMAND test_comparison 300${ranks})
endforeach()
weft_test(scalapack_comparison_6 QUICK RANKS 6 COMMAND test_comparison 1000)
weft_test(scalapack_comparison_network RANKS 4 COMMAND test_comparison 1001 synchronous
          ENVIRONMENT WEFT_SHARED_MEMORY=0 WEFT_RECORD=calls.json)

test_program(protocol scalapack_arrays ${CMAKE_DL_LIBS})
weft_test(scalapack_protocol QUICK RANKS 4 COMMAND test_protocol)

add_executable(scalapack_benchmark benchmark.c)
target_link_libraries(scalapack_benchmark PRIVATE scalapack_arrays)

add_executable(recorded_program recorded_program.c)
target_link_libraries(recorded_program PRIVATE test_support ${ScaLAPACK_LIBRARY})

find_path(WEFT_NETLIB_TESTERS xdlu
          PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/scalapack/openmpi-tests)
set(drop_in DROP_IN=$<TARGET_FILE:weft_scalapack>)
python_test(record ENVIRONMENT ${drop_in} PROGRAM=$<TARGET_FILE:recorded_program>)
python_test(netlib ENVIRONMENT ${drop_in} TESTERS=${WEFT_NETLIB_TESTERS})
