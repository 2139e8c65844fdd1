include_directories(${PROJECT_SOURCE_DIR}/src)
foreach(name stand_in strange)
  add_library(dbm_${name} SHARED stand_in.c $<TARGET_OBJECTS:expectations>)
  target_include_directories(dbm_${name} PRIVATE ..)
  target_link_libraries(dbm_${name} PUBLIC MPI::MPI_C OpenMP::OpenMP_C m)
endforeach()
target_compile_definitions(dbm_strange PRIVATE LACKS_A_FUNCTION)

foreach(name comparison comparison_linked comparison_strange)
  add_executable(dbm_${name} comparison.c)
  set_target_properties(dbm_${name} PROPERTIES ENABLE_EXPORTS ON)
  target_link_libraries(dbm_${name} PRIVATE test_support ${CMAKE_DL_LIBS})
endforeach()
target_link_libraries(dbm_comparison PRIVATE dbm_stand_in)
target_link_libraries(dbm_comparison_linked PRIVATE weft_dbm dbm_stand_in)
target_link_libraries(dbm_comparison_strange PRIVATE dbm_strange)

weft_test(dbm_linked QUICK RANKS 4 COMMAND dbm_comparison_linked 60 ENVIRONMENT OMP_NUM_THREADS=2)
set_tests_properties(dbm_linked PROPERTIES ENVIRONMENT_MODIFICATION WEFT_VERBOSE=set:1
  FAIL_REGULAR_EXPRESSION "passed on|no call")
python_test(dbm ENVIRONMENT DROP_IN=$<TARGET_FILE:weft_dbm> PROGRAM=$<TARGET_FILE:dbm_comparison>
            STRANGE=$<TARGET_FILE:dbm_comparison_strange>
            OTHER_DROP_IN=$<TARGET_FILE:weft_scalapack> STAND_IN=$<TARGET_FILE:dbm_stand_in>)
