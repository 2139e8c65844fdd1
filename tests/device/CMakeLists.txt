# Tests named "cuda" need a GPU, and those named "fake_cuda" use fake_cuda.c in its place. All
# OpenCL tests share PoCL's usual cache. The first fills it alone, since ranks would race.

add_library(device_spy STATIC device_spy.c hazards.c)
target_link_libraries(device_spy PUBLIC test_support weft_internals)

# Linking this, or preloading it, cuts the time that PoCL takes over CLBlast.
find_library(OpenCL_LIBRARY OpenCL)
if(OpenCL_LIBRARY AND CLBlast_LIBRARY AND CLBlast_INCLUDE_DIR)
  add_library(small_tiles SHARED small_tiles.c)
  target_include_directories(small_tiles SYSTEM PRIVATE ${OpenCL_INCLUDE_DIR}
    ${CLBlast_INCLUDE_DIR})
  target_link_libraries(small_tiles PRIVATE ${CLBlast_LIBRARY} ${OpenCL_LIBRARY})
  target_link_options(small_tiles INTERFACE LINKER:--no-as-needed)
  set(preload LD_PRELOAD=$<TARGET_FILE:small_tiles>)
  set(small_tiles SMALL_TILES=$<TARGET_FILE:small_tiles>)
else()
  add_library(small_tiles INTERFACE)
endif()

# As weft_test, for a test that may use PoCL. That would start a thread per core in every rank.
function(device_test name)
  weft_test(${name} ${ARGN})
  if(TEST ${name})
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT POCL_MAX_PTHREAD_COUNT=1
      OMPI_MCA_odls_base_sigkill_timeout=0)
    if(name MATCHES "opencl")
      set_tests_properties(${name} PROPERTIES FIXTURES_REQUIRED pocl_cache RESOURCE_LOCK pocl)
    endif()
  endif()
endfunction()

set(folder ${PROJECT_SOURCE_DIR}/apps/device_check)
file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
add_executable(device_check ${sources})
target_link_libraries(device_check PRIVATE weft_internals small_tiles)
weft_test(device_check_opencl QUICK COMMAND device_check opencl check)
weft_test(device_check_cuda QUICK COMMAND device_check cuda check)
set_tests_properties(device_check_opencl PROPERTIES FIXTURES_SETUP pocl_cache)
set_tests_properties(device_check_opencl device_check_cuda PROPERTIES SKIP_RETURN_CODE 3)

# On its own, where neither MPI's headers nor any of the library's dependencies are on a path.
device_test(device_check_alone_opencl COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${folder} .
  --build-generator ${CMAKE_GENERATOR} --build-noclean --build-options -DCMAKE_BUILD_TYPE=None
  --test-command ${CMAKE_COMMAND} -E env ${preload} ./weft-device-check opencl time --order 100)
if(TEST device_check_alone_opencl)
  set_tests_properties(device_check_alone_opencl PROPERTIES
    SKIP_REGULAR_EXPRESSION "no opencl device")
endif()

# PoCL passes a kernel that lacks a barrier. This simulator counts as a GPU, so it gets the kernels
# as one would, and it reports races and reads past a buffer.
find_library(Oclgrind_LIBRARY oclgrind-rt-icd PATH_SUFFIXES oclgrind)
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/oclgrind/oclgrind.icd "${Oclgrind_LIBRARY}\n")
weft_test(device_check_oclgrind COMMAND device_check opencl kernels ENVIRONMENT
  OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}/oclgrind OCLGRIND_DATA_RACES=1)
if(TEST device_check_oclgrind)
  set_tests_properties(device_check_oclgrind PROPERTIES SKIP_RETURN_CODE 3
    FAIL_REGULAR_EXPRESSION "OCLGRIND|Kernel: ")
endif()

if(OpenCL_INCLUDE_DIR AND CLBlast_INCLUDE_DIR AND CLBlast_LIBRARY)
  test_program(amd_facts weft_internals)
  target_compile_definitions(test_amd_facts PRIVATE WEFT_HAS_OPENCL)
  device_test(amd_facts_opencl COMMAND test_amd_facts)
endif()

# A process is bound to the cores of all its threads, so OpenBLAS must start none.
foreach(name locality tiles)
  test_program(${name} weft_internals)
  weft_test(device_${name} QUICK COMMAND test_${name} ENVIRONMENT OPENBLAS_NUM_THREADS=1)
endforeach()

add_executable(test_device_random ../dense/test_random.c)
target_link_libraries(test_device_random PRIVATE test_support weft_command_parts mpi_spy
  small_tiles)
set_target_properties(test_device_random PROPERTIES ENABLE_EXPORTS ON)
foreach(name streaming residents failures transports)
  test_program(${name} device_spy small_tiles)
endforeach()

set(opencl_ranks 1 2 4)
set(cuda_ranks 2)
foreach(backend opencl cuda)
  foreach(ranks ${${backend}_ranks})
    set(suite RANKS ${ranks} COMMAND test_device_random 56 ${backend} residents)
    device_test(random_${backend}_${ranks} ${suite})
    device_test(random_${backend}_tiny_${ranks} ${suite} tiny)
  endforeach()
  device_test(random_${backend}_structured RANKS 2
    COMMAND test_device_random 56 ${backend} structured)
  device_test(streaming_${backend} RANKS 2 COMMAND test_streaming ${backend})
  device_test(residents_${backend} QUICK RANKS 4 COMMAND test_residents ${backend})
  device_test(failures_${backend} RANKS 2 COMMAND test_failures ${backend} residents)
endforeach()

foreach(transport mpi nccl)
  device_test(transport_cuda_${transport} RANKS 2 COMMAND test_transports ${transport} 60)
endforeach()

get_target_property(definitions weft_devices COMPILE_DEFINITIONS)
if(WEFT_HAS_CUDA IN_LIST definitions)
  find_package(CUDAToolkit REQUIRED QUIET)
  set(fakes ${CMAKE_CURRENT_BINARY_DIR}/fake)
  # Each is found under the real libraries' names in a folder below `fakes`.
  function(stand_in name folder)
    cmake_parse_arguments(PARSE_ARGV 2 the "" "" "AS;NEEDS")
    add_library(${name} SHARED ${name}.c)
    set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY
      ${fakes}/${folder})
    target_compile_definitions(${name} PRIVATE WEFT_HAS_CUDA)
    target_include_directories(${name} SYSTEM PRIVATE ${PROJECT_SOURCE_DIR}/src
      $<TARGET_PROPERTY:weft_devices,INCLUDE_DIRECTORIES>)
    target_link_libraries(${name} PRIVATE ${the_NEEDS})
    file(MAKE_DIRECTORY ${fakes}/${folder})
    foreach(file IN LISTS the_AS)
      file(CREATE_LINK lib${name}.so ${fakes}/${folder}/${file} SYMBOLIC)
    endforeach()
  endfunction()
  set(release ${CUDAToolkit_VERSION_MAJOR})
  stand_in(fake_cuda . AS libcuda.so.1 libcublas.so.${release} NEEDS weft_dependency::BLAS)
  target_sources(fake_cuda PRIVATE fake_copy.c)
  stand_in(fake_nvrtc kernels AS libnvrtc.so.${release})
  stand_in(fake_nccl nccl AS libnccl.so.2 NEEDS fake_cuda MPI::MPI_C)
  stand_in(fake_aware_mpi . NEEDS fake_cuda MPI::MPI_C)

  set(fake LD_LIBRARY_PATH=${fakes})
  set(fake_folder FAKE_CUDA=${fakes})
  weft_test(random_fake_cuda RANKS 4 COMMAND test_random 56 cuda ENVIRONMENT ${fake})
  weft_test(random_fake_cuda_tiny QUICK RANKS 2 COMMAND test_random 56 cuda tiny ENVIRONMENT
    ${fake})
  weft_test(random_fake_cuda_structured RANKS 4 COMMAND test_random 120 cuda structured ENVIRONMENT
    ${fake})
  weft_test(non_finite_fake_cuda RANKS 4 COMMAND test_non_finite ENVIRONMENT ${fake}
    WEFT_BACKEND=cuda WEFT_OFFLOAD=all)
  weft_test(random_fake_cuda_solvers RANKS 2 COMMAND test_random 48 cuda solvers ENVIRONMENT ${fake})
  weft_test(streaming_fake_cuda_1 QUICK RANKS 1 COMMAND test_streaming cuda ENVIRONMENT ${fake})
  weft_test(streaming_fake_cuda_4 RANKS 4 COMMAND test_streaming cuda ENVIRONMENT ${fake})
  weft_test(streaming_fake_cuda_slices RANKS 2 COMMAND test_streaming cuda ENVIRONMENT ${fake}
    FAKE_CUDA_MODE=SLICES)
  weft_test(failures_fake_cuda QUICK RANKS 3 COMMAND test_failures cuda ENVIRONMENT ${fake})

  test_program(lone_ranks weft_internals)
  weft_test(lone_ranks_fake_cuda QUICK RANKS 4 COMMAND test_lone_ranks ENVIRONMENT ${fake})

  set(with_kernels LD_LIBRARY_PATH=${fakes}:${fakes}/kernels:${fakes}/nccl FAKE_CUDA_MODE=MANY)
  weft_test(random_fake_cuda_residents RANKS 4 COMMAND test_random 56 cuda residents ENVIRONMENT
    ${with_kernels})
  foreach(ranks 1 2 6)
    weft_test(transport_fake_nccl_${ranks} RANKS ${ranks} COMMAND test_transports nccl 60
      ENVIRONMENT ${with_kernels})
    weft_test(transport_fake_mpi_${ranks} RANKS ${ranks}
      COMMAND env LD_PRELOAD=$<TARGET_FILE:fake_aware_mpi> $<TARGET_FILE:test_transports> mpi 60
      ENVIRONMENT ${with_kernels})
  endforeach()
  weft_test(transport_fake_nccl_overtaking RANKS 4 COMMAND test_transports nccl 60
    ENVIRONMENT ${with_kernels},OVERTAKE)
  weft_test(streaming_fake_cuda_overtaking RANKS 2 COMMAND test_streaming cuda ENVIRONMENT ${fake}
    FAKE_CUDA_MODE=OVERTAKE)

  find_library(CUDA_STUB cuda PATHS ${CUDAToolkit_LIBRARY_DIR}/stubs NO_DEFAULT_PATH)
  if(CUDA_STUB)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stub)
    file(CREATE_LINK ${CUDA_STUB} ${CMAKE_CURRENT_BINARY_DIR}/stub/libcuda.so.1 SYMBOLIC)
    test_program(toolkit weft_internals)
    weft_test(cuda_toolkit COMMAND test_toolkit
      ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/stub)
    # As where the toolkit is a module that is not loaded: only the build knows its folder.
    find_program(WEFT_LOADER ld.so)
    if(WEFT_LOADER)
      weft_test(cuda_toolkit_by_folder COMMAND ${WEFT_LOADER} --inhibit-cache
        --library-path ${CMAKE_CURRENT_BINARY_DIR}/stub $<TARGET_FILE:test_toolkit>)
    endif()
  endif()
else()
  weft_test(fake_cuda COMMAND sh -c "echo The stand-in for CUDA needs the toolkit. && exit 77")
endif()

if(ScaLAPACK_LIBRARY)
  set(comparison COMPARISON=$<TARGET_FILE:test_comparison>)
endif()
python_test(device_jobs ENVIRONMENT ${small_tiles} ${fake_folder} ${comparison})
if(TEST device_jobs)
  set_tests_properties(device_jobs PROPERTIES FIXTURES_REQUIRED pocl_cache RESOURCE_LOCK pocl)
endif()
