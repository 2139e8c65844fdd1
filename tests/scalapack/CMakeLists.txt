test_program(overlaps weft)
weft_test(scalapack_overlaps QUICK RANKS 1 COMMAND test_overlaps)

if(NOT ScaLAPACK_LIBRARY)
  weft_test(scalapack COMMAND sh -c "echo No ScaLAPACK was found. && exit 77")
  return()
endif()

include_directories(${PROJECT_SOURCE_DIR}/src)
add_library(scalapack_arrays STATIC arrays.c)
target_link_libraries(scalapack_arrays PUBLIC test_support weft_pblas ${ScaLAPACK_LIBRARY}
                      ${BLACS_LIBRARY} weft_dependency::BLAS)

test_program(comparison scalapack_arrays guest_support mpi_spy)
target_sources(test_comparison PRIVATE cases.c structured_calls.c)
foreach(ranks 1 2 4)
  weft_test(scalapack_comparison_${ranks} RANKS ${ranks} COMMAND test_comparison 300${ranks})
endforeach()
weft_test(scalapack_comparison_6 QUICK RANKS 6 COMMAND test_comparison 1000)
weft_test(scalapack_comparison_network RANKS 4 COMMAND test_comparison 1001 synchronous
          ENVIRONMENT WEFT_SHARED_MEMORY=0 WEFT_RECORD=calls.json)
weft_test(scalapack_comparison_careless RANKS 4 COMMAND test_comparison 1002 careless)

test_program(protocol scalapack_arrays guest_support ${CMAKE_DL_LIBS})
weft_test(scalapack_protocol QUICK RANKS 4 COMMAND test_protocol)

test_program(solvers scalapack_arrays)
weft_test(scalapack_solvers_2 RANKS 2 COMMAND test_solvers 700)
weft_test(scalapack_solvers_6 QUICK RANKS 6 COMMAND test_solvers 150)

test_program(accuracy scalapack_arrays)
weft_test(scalapack_accuracy RANKS 4 COMMAND test_accuracy)

if(ScaLAPACK_LIBRARY MATCHES "\\.so")
  test_program(short_calls weft_scalapack scalapack_arrays ${CMAKE_DL_LIBS})
  target_compile_definitions(test_short_calls PRIVATE SCALAPACK_FILE="${ScaLAPACK_LIBRARY}")
  weft_test(scalapack_short_calls QUICK RANKS 4 COMMAND test_short_calls ENVIRONMENT WEFT_VERBOSE=1)
  set_tests_properties(scalapack_short_calls PROPERTIES FAIL_REGULAR_EXPRESSION ": served")
endif()

test_program(grids scalapack_arrays ${CMAKE_DL_LIBS})
weft_test(scalapack_grids QUICK RANKS 6 COMMAND test_grids)

add_executable(factorisation_benchmark factorisation_benchmark.c)
target_link_libraries(factorisation_benchmark PRIVATE scalapack_arrays ${CMAKE_DL_LIBS})

add_executable(recorded_program recorded_program.c)
target_link_libraries(recorded_program PRIVATE test_support ${ScaLAPACK_LIBRARY})

add_executable(lu_program lu_program.c)
add_library(lu_module MODULE lu_program.c)
foreach(target lu_program lu_module)
  target_link_libraries(${target} PRIVATE ${ScaLAPACK_LIBRARY} m)
endforeach()
# Debian's package of Netlib's testers brings this along.
find_library(WEFT_MPICH_SCALAPACK libscalapack-mpich.so.2.2)
set(lu_on_other_mpi "")
if(WEFT_MPICH_SCALAPACK AND ScaLAPACK_LIBRARY MATCHES "scalapack-openmpi")
  add_executable(lu_on_mpich lu_program.c)
  target_link_libraries(lu_on_mpich PRIVATE ${WEFT_MPICH_SCALAPACK} m)
  set(lu_on_other_mpi $<TARGET_FILE:lu_on_mpich>)
endif()

find_path(WEFT_NETLIB_TESTERS xdlu
          PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/scalapack/openmpi-tests)
set(drop_in DROP_IN=$<TARGET_FILE:weft_scalapack>)
python_test(record ENVIRONMENT ${drop_in} PROGRAM=$<TARGET_FILE:recorded_program>)
python_test(netlib ENVIRONMENT ${drop_in} TESTERS=${WEFT_NETLIB_TESTERS})
if(TEST netlib)
  set_tests_properties(netlib PROPERTIES PROCESSORS 4)
endif()
python_test(host_programs ENVIRONMENT ${drop_in} PROGRAM=$<TARGET_FILE:recorded_program>
            LU=$<TARGET_FILE:lu_program> LU_MODULE=$<TARGET_FILE:lu_module>
            LU_ON_OTHER_MPI=${lu_on_other_mpi} SCALAPACK=${ScaLAPACK_LIBRARY})

foreach(kind cpu gpu)
  add_library(cosma_${kind} SHARED cosma_stand_in.c)
  add_executable(cosma_${kind}_program recorded_program.c)
  target_compile_definitions(cosma_${kind}_program PRIVATE pdgemm_=cosma_pdgemm)
  target_link_libraries(cosma_${kind}_program PRIVATE test_support cosma_${kind} ${ScaLAPACK_LIBRARY})
endforeach()
target_compile_definitions(cosma_gpu PRIVATE FOR_GPUS)
python_test(exec ENVIRONMENT PROGRAM=$<TARGET_FILE:recorded_program>
            COSMA=$<TARGET_FILE:cosma_cpu_program> COSMA_GPU=$<TARGET_FILE:cosma_gpu_program>)

# scripts/test-blas names MKL's libraries here.
if(NOT WEFT_WIDE_SCALAPACK AND ScaLAPACK_LIBRARY MATCHES "\\.so")
  add_library(wide_stand_in SHARED wide_stand_in.c)
  target_compile_definitions(wide_stand_in PRIVATE SCALAPACK_FILE="${ScaLAPACK_LIBRARY}")
  target_link_libraries(wide_stand_in PRIVATE ${CMAKE_DL_LIBS})
  set(WEFT_WIDE_SCALAPACK wide_stand_in)
endif()
if(WEFT_WIDE_SCALAPACK)
  foreach(bits 32 64)
    add_executable(width_program_${bits} width_program.c)
    target_include_directories(width_program_${bits} PRIVATE .. ${PROJECT_SOURCE_DIR}/src/include)
    target_compile_definitions(width_program_${bits} PRIVATE WEFT_WITHOUT_MPI
      WEFT_INT=int${bits}_t WEFT_PBLAS_API=)
    list(APPEND widths PROGRAM_${bits}=$<TARGET_FILE:width_program_${bits}>)
  endforeach()
  target_link_libraries(width_program_32 PRIVATE ${ScaLAPACK_LIBRARY} ${BLACS_LIBRARY}
                        weft_dependency::BLAS MPI::MPI_C)
  target_link_libraries(width_program_64 PRIVATE -Wl,--no-as-needed ${WEFT_WIDE_SCALAPACK}
                        MPI::MPI_C m)
  python_test(widths ENVIRONMENT ${widths} DROP_IN_32=$<TARGET_FILE:weft_scalapack>
              DROP_IN_64=$<TARGET_FILE:weft_scalapack64>)
endif()
