if(NOT weft_has_fortran OR NOT CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  weft_test(dbcsr COMMAND sh -c "exit 77")
  return()
endif()

function(add_comparison name kind)
  add_library(dbcsr_${name} ${kind} stand_in.F90)
  set(modules ${CMAKE_CURRENT_BINARY_DIR}/${name})
  set_target_properties(dbcsr_${name} PROPERTIES Fortran_MODULE_DIRECTORY ${modules})
  target_include_directories(dbcsr_${name} PUBLIC ${modules})
  target_link_libraries(dbcsr_${name} PUBLIC MPI::MPI_Fortran)
  add_executable(dbcsr_comparison_${name} comparison.f90)
  target_link_libraries(dbcsr_comparison_${name} PRIVATE dbcsr_${name})
endfunction()

add_comparison(shared SHARED)
add_comparison(strange SHARED)
target_compile_definitions(dbcsr_strange PRIVATE STRANGE)

# As docs/cp2k.md tells a program with a static DBCSR to link.
add_comparison(static STATIC)
target_link_libraries(dbcsr_comparison_static PRIVATE weft_dbcsr)
target_link_options(dbcsr_comparison_static PRIVATE
  -rdynamic LINKER:--wrap=__dbcsr_api_MOD_dbcsr_multiply_d)

weft_test(dbcsr_static QUICK RANKS 4 COMMAND dbcsr_comparison_static 30
          ENVIRONMENT OMP_NUM_THREADS=2 WEFT_VERBOSE=1)
set_tests_properties(dbcsr_static PROPERTIES FAIL_REGULAR_EXPRESSION "passed on|no call")
python_test(dbcsr ENVIRONMENT DROP_IN=$<TARGET_FILE:weft_dbcsr>
            PROGRAM=$<TARGET_FILE:dbcsr_comparison_shared>
            STRANGE=$<TARGET_FILE:dbcsr_comparison_strange>
            STATIC=$<TARGET_FILE:dbcsr_comparison_static>)
