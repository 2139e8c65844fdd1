# The library on two simulators, each an MPI of its own: cluster/ for the benchmark, and SimGrid's
# SMPI for real results. What uses MPI's types is compiled again for each, and the rest is the same
# code as in the real library.
if(WEFT_SANITIZE)
  return()
endif()

set(source ${PROJECT_SOURCE_DIR}/src)
file(GLOB sources CONFIGURE_DEPENDS ${source}/comm/*.c ${source}/context/*.c ${source}/dense/*.c
  ${source}/dense/*/*.c)

# Makes the target NAME, which gives a program the library once it is told where mpi.h is.
function(simulated_library name)
  add_library(${name} OBJECT ${sources} ../support/expect.c)
  target_include_directories(${name} PUBLIC . .. ${source} ${source}/include)
  target_link_libraries(${name} INTERFACE $<TARGET_FILE:weft_internals>
    PUBLIC OpenMP::OpenMP_C weft_dependency::BLAS weft_dependency::hwloc ${CMAKE_DL_LIBS} m)
  add_dependencies(${name} weft_internals)
  # The linter has these files already.
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

function(model_local_work program)
  target_sources(${program} PRIVATE modelled.c product_speeds.c)
  foreach(name backend_gemm backend_solve backend_cholesky backend_copy backend_copy_ragged
          crossed_copy local_scale
          memory_allocate memory_release shmget shmat shmdt shmctl madvise)
    target_link_options(${program} PRIVATE LINKER:--wrap=${name})
  endforeach()
endfunction()

simulated_library(cluster_weft)
target_include_directories(cluster_weft PUBLIC cluster)
# The linker drops what a multiply does not reach, and with it the calls that cluster/ lacks.
target_compile_options(cluster_weft PRIVATE -O2 -ffunction-sections)
add_library(cluster OBJECT cluster/events.c cluster/groups.c cluster/messages.c cluster/network.c
  cluster/ranks.c)
target_link_libraries(cluster PRIVATE cluster_weft)
target_link_options(cluster INTERFACE LINKER:--wrap=main,--gc-sections)

add_executable(simulated_multiply simulated_multiply.c)
target_link_libraries(simulated_multiply PRIVATE cluster cluster_weft)
model_local_work(simulated_multiply)

add_executable(test_cluster test_cluster.c)
target_link_libraries(test_cluster PRIVATE cluster cluster_weft)
model_local_work(test_cluster)
weft_test(simulated_cluster COMMAND test_cluster 6 2)

add_executable(measure_products EXCLUDE_FROM_ALL measure_products.c)
target_link_libraries(measure_products PRIVATE weft_internals test_support)

set(test_model ${WEFT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_model.py
  $<TARGET_FILE:simulated_multiply>)

find_program(SMPIRUN smpirun)
find_library(SimGrid_LIBRARY simgrid)
find_path(SMPI_INCLUDE_DIR smpi/mpi.h)
if(NOT SMPIRUN OR NOT SimGrid_LIBRARY OR NOT SMPI_INCLUDE_DIR)
  weft_test(simulated COMMAND sh -c "echo SimGrid was not found && exit 77")
  weft_test(simulated_model COMMAND ${test_model})
  return()
endif()

simulated_library(smpi_weft)
target_include_directories(smpi_weft SYSTEM PUBLIC ${SMPI_INCLUDE_DIR}/smpi)
target_link_libraries(smpi_weft PUBLIC ${SimGrid_LIBRARY})
target_compile_options(smpi_weft PRIVATE -O1)

# smpirun loads a program as a shared object.
function(simgrid_program name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE smpi_weft)
  target_link_options(${name} PRIVATE LINKER:-z,defs)
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX "" C_VISIBILITY_PRESET default)
endfunction()

simgrid_program(test_simulated test_simulated.c)
weft_test(simulated COMMAND ${PROJECT_SOURCE_DIR}/scripts/simulate 256 4
          $<TARGET_FILE:test_simulated>)

simgrid_program(simgrid_multiply simulated_multiply.c simgrid_rank.c)
model_local_work(simgrid_multiply)
weft_test(simulated_model COMMAND ${test_model} ${PROJECT_SOURCE_DIR}/scripts/simulate
          $<TARGET_FILE:simgrid_multiply>)
