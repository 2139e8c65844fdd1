# The library under SimGrid's SMPI, which is an MPI of its own: what uses MPI's types is compiled
# again, and the rest is the same code as in the real library.
find_program(SMPIRUN smpirun)
find_library(SimGrid_LIBRARY simgrid)
find_path(SMPI_INCLUDE_DIR smpi/mpi.h)
if(NOT SMPIRUN OR NOT SimGrid_LIBRARY OR NOT SMPI_INCLUDE_DIR OR WEFT_SANITIZE)
  weft_test(simulated COMMAND sh -c "echo SimGrid was not found && exit 77")
  return()
endif()

set(source ${PROJECT_SOURCE_DIR}/src)
add_library(smpi_settings INTERFACE)
target_include_directories(smpi_settings SYSTEM INTERFACE ${SMPI_INCLUDE_DIR}/smpi)
target_include_directories(smpi_settings INTERFACE .. ${source} ${source}/include)
target_link_libraries(smpi_settings INTERFACE
  ${SimGrid_LIBRARY} OpenMP::OpenMP_C weft_dependency::BLAS weft_dependency::hwloc
  ${CMAKE_DL_LIBS} m)

file(GLOB sources CONFIGURE_DEPENDS ${source}/comm/*.c ${source}/context/*.c ${source}/dense/*.c
  ${source}/dense/*/*.c)
add_library(smpi_weft OBJECT ${sources} ../support/expect.c)
target_link_libraries(smpi_weft PRIVATE smpi_settings)
target_compile_options(smpi_weft PRIVATE -O1)
# The linter has these files already.
set_target_properties(smpi_weft PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# smpirun loads a program as a shared object.
function(simulated_program name)
  add_library(${name} MODULE ${ARGN} $<TARGET_OBJECTS:smpi_weft>)
  target_link_libraries(${name} PRIVATE $<TARGET_FILE:weft_internals> smpi_settings)
  add_dependencies(${name} weft_internals)
  target_link_options(${name} PRIVATE LINKER:-z,defs)
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX "" C_VISIBILITY_PRESET default)
endfunction()

simulated_program(test_simulated test_simulated.c)
weft_test(simulated COMMAND ${PROJECT_SOURCE_DIR}/scripts/simulate 256 4
          $<TARGET_FILE:test_simulated>)

simulated_program(simulated_multiply simulated_multiply.c modelled.c)
foreach(name backend_gemm backend_copy local_scale memory_allocate memory_release
        topology_core_share exchange_progress)
  target_link_options(simulated_multiply PRIVATE LINKER:--wrap=${name})
endforeach()
weft_test(simulated_model COMMAND ${WEFT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_model.py
          ${PROJECT_SOURCE_DIR}/scripts/simulate $<TARGET_FILE:simulated_multiply>)
