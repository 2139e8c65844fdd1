cmake_minimum_required(VERSION 3.25)

if(NOT WEFT_COMMAND)
  message(FATAL_ERROR "The tests need WEFT_COMMAND.")
endif()

add_library(expectations OBJECT support/expect.c)
set_target_properties(expectations PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(expectations PRIVATE . ../src/include)
target_link_libraries(expectations PRIVATE MPI::MPI_C)
add_library(test_support STATIC support/mirror.c $<TARGET_OBJECTS:expectations>)
target_include_directories(test_support PUBLIC . ../src/include)
target_link_libraries(test_support PUBLIC MPI::MPI_C m)
add_library(mpi_spy OBJECT support/mpi_spy.c)
target_link_libraries(mpi_spy PRIVATE test_support)
add_library(guest_support STATIC support/guest.c)
target_link_libraries(guest_support PRIVATE test_support OpenMP::OpenMP_C Threads::Threads)

# Builds test_NAME.c against the given libraries.
function(test_program name)
  add_executable(test_${name} test_${name}.c)
  target_link_libraries(test_${name} PRIVATE test_support ${ARGN})
  set_target_properties(test_${name} PROPERTIES ENABLE_EXPORTS ON)
endfunction()

# Each test runs in a folder of its own. Those with QUICK also run under the sanitizers.
function(weft_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "QUICK" "RANKS" "COMMAND;ENVIRONMENT")
  if(WEFT_SANITIZE AND NOT test_QUICK)
    return()
  endif()
  list(POP_FRONT test_COMMAND program)
  if(TARGET ${program})
    set(program ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${program}>)
  endif()
  if(test_RANKS)
    set(program ${PROJECT_SOURCE_DIR}/scripts/launch ${test_RANKS} ${program})
  endif()
  list(APPEND test_ENVIRONMENT MPIEXEC=${MPIEXEC_EXECUTABLE} OMP_WAIT_POLICY=passive
       WEFT_PATIENCE=0)
  if(WEFT_SANITIZE)
    # Open MPI leaks from modules that it has unloaded by the time of the report.
    list(APPEND test_ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
  endif()
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/work/${name})
  file(MAKE_DIRECTORY ${folder} ${folder}.mpi)
  # Tests run side by side, so ranks give way, and two mpiruns must not race on one folder.
  list(APPEND test_ENVIRONMENT OMPI_MCA_mpi_yield_when_idle=1
       OMPI_MCA_orte_tmpdir_base=${folder}.mpi PRTE_MCA_prte_tmpdir_base=${folder}.mpi)
  add_test(NAME ${name} COMMAND ${program} ${test_COMMAND} WORKING_DIRECTORY ${folder})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT "${test_ENVIRONMENT}")
  # Ranks that must give way to another test's busy ones take up to ten times as long.
  if(test_RANKS)
    set_tests_properties(${name} PROPERTIES PROCESSORS ${test_RANKS})
  endif()
endfunction()

function(check_for_numpy result candidate)
  execute_process(COMMAND ${candidate} -c "import numpy" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(WEFT_PYTHON python3 VALIDATOR check_for_numpy REQUIRED)

# Runs test_NAME.py, which drives the built command. Further arguments go to weft_test.
function(python_test name)
  weft_test(${name} COMMAND ${WEFT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py ${ARGN}
            ENVIRONMENT WEFT=$<TARGET_FILE:weft_command>
            PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support:${PROJECT_SOURCE_DIR}/scripts)
endfunction()

file(GLOB lists CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(list ${lists})
  get_filename_component(folder ${list} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
