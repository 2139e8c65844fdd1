test_program(blas_threads weft_internals)
weft_test(blas_threads COMMAND test_blas_threads)
weft_test(blas_threads_asked COMMAND test_blas_threads ENVIRONMENT OMP_NUM_THREADS=3)
weft_test(blas_threads_by_vendor COMMAND test_blas_threads ENVIRONMENT
          OPENBLAS_NUM_THREADS=2 MKL_NUM_THREADS=2 MKL_DYNAMIC=false BLIS_JC_NT=2)

test_program(local_product weft)
weft_test(blas_local_product QUICK COMMAND test_local_product)

# Each is a BLAS of its own. The kind is a macro of stand_in.c.
foreach(kind openblas_serial openblas_locking openblas_pthreads openblas_openmp flexiblas nameless
        wide cblas)
  string(TOUPPER ${kind} macro)
  add_library(stand_in_${kind} SHARED stand_in.c)
  target_compile_definitions(stand_in_${kind} PRIVATE ${macro})
  target_link_libraries(stand_in_${kind} PRIVATE OpenMP::OpenMP_C)
  set_target_properties(stand_in_${kind} PROPERTIES C_VISIBILITY_PRESET default)
endforeach()

set(settings STAND_INS=${CMAKE_CURRENT_BINARY_DIR} DROP_IN=$<TARGET_FILE:weft_scalapack>
             LIBRARY=$<TARGET_FILE:weft>)
python_test(blas_choice ENVIRONMENT ${settings})
python_test(blas_configure ENVIRONMENT ${settings} CMAKE=${CMAKE_COMMAND})

if(ScaLAPACK_LIBRARY)
  set(scalapack test_support ${ScaLAPACK_LIBRARY} ${BLACS_LIBRARY})
  add_executable(blas_host host.c)
  add_executable(blas_host_with_its_own host.c)
  add_library(blas_host_module MODULE host.c)
  target_link_libraries(blas_host PRIVATE ${scalapack} weft_dependency::BLAS)
  foreach(host blas_host_with_its_own blas_host_module)
    target_link_libraries(${host} PRIVATE
      stand_in_cblas stand_in_openblas_pthreads ${scalapack} weft_dependency::BLAS)
  endforeach()
  foreach(host blas_host blas_host_with_its_own blas_host_module)
    target_include_directories(${host} PRIVATE ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${host} PRIVATE ${CMAKE_DL_LIBS})
    set_target_properties(${host} PROPERTIES C_VISIBILITY_PRESET default)
  endforeach()
endif()

# scripts/test-blas builds only the tests that it runs.
get_directory_property(targets BUILDSYSTEM_TARGETS)
add_custom_target(blas_tests)
add_dependencies(blas_tests ${targets})
