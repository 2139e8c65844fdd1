# libFuzzer comes with clang, which compiles each harness and the reader under it, whatever compiler
# builds the rest. For a long run, give fuzz.py -max_total_time=600 in place of -runs.
if(WEFT_SANITIZE)
  return()
endif()

# This gives the linters the harnesses' flags.
add_library(fuzz_harnesses OBJECT EXCLUDE_FROM_ALL fuzz_job.c fuzz_matrix_file.c)
target_link_libraries(fuzz_harnesses PRIVATE weft_command_parts)

function(check_for_libfuzzer result candidate)
  execute_process(COMMAND ${candidate} -fsanitize=fuzzer,address -x c - -o probe
                  INPUT_FILE ${CMAKE_CURRENT_BINARY_DIR}/probe.c RESULT_VARIABLE failed ERROR_QUIET
                  WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/probe.c "int LLVMFuzzerTestOneInput(void) { return 0; }\n")
find_program(WEFT_CLANG clang VALIDATOR check_for_libfuzzer)

# Builds fuzz_NAME.c with the files that match the patterns. The rest of Weft is linked as it is.
function(fuzzer name)
  if(NOT WEFT_CLANG)
    return()
  endif()
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB sources CONFIGURE_DEPENDS fuzz_${name}.c ${ARGN})
  set(folders ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/src/include
              ${PROJECT_SOURCE_DIR}/apps/weft ${MPI_C_INCLUDE_DIRS} ${cJSON_INCLUDE_DIR})
  list(TRANSFORM folders PREPEND -I)
  list(TRANSFORM MPI_C_COMPILE_DEFINITIONS PREPEND -D OUTPUT_VARIABLE definitions)
  list(GET MPI_C_LIBRARIES 0 mpi)
  cmake_path(GET mpi PARENT_PATH mpi_folder)
  add_custom_command(OUTPUT fuzz_${name} DEPENDS ${sources} fuzz.h weft_internals weft_command_parts
    COMMAND ${WEFT_CLANG} -std=c11 -D_GNU_SOURCE -O1 -g -fsanitize=fuzzer,address,undefined
            -fno-sanitize-recover=all ${folders} ${definitions} ${sources}
            $<TARGET_FILE:weft_internals> ${MPI_C_LIBRARIES} ${OpenMP_C_LIBRARIES}
            ${weft_blas_libraries} ${hwloc_LIBRARY} ${cJSON_LIBRARY} ${ZLIB_LIBRARIES} -lm
            -Wl,-rpath,${mpi_folder} -o fuzz_${name})
  add_custom_target(fuzzer_${name} ALL DEPENDS fuzz_${name})
endfunction()

fuzzer(job apps/weft/job/*.c apps/weft/json.c apps/weft/outcome.c apps/weft/spelling.c
       src/base/operations.c)
fuzzer(matrix_file src/io/*.c)

# An ending needs its seeds in fuzz.py.
function(fuzz_test name ending runs)
  weft_test(fuzz_${ending} COMMAND ${WEFT_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py
            ${CMAKE_CURRENT_BINARY_DIR}/fuzz_${name} .${ending} -seed=1 -runs=${runs})
endfunction()

fuzz_test(job json 20000)
fuzz_test(matrix_file npy 20000)
fuzz_test(matrix_file mtx 20000)
fuzz_test(matrix_file csv 10000)
fuzz_test(matrix_file txt 10000)
