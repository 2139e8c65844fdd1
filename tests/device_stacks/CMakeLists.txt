# Tests named "cuda" need a GPU. PoCL takes most of a second for each kernel, so there the random
# suite gets only the general one, with a small tile that most of its blocks exceed.
set(cheap_kernel shapes=0,mixed_tile=8,threads=4,depth=4)

test_program(offload device_spy small_tiles)
target_sources(test_offload PRIVATE late_stream.c ../sparse/model.c)
target_compile_definitions(test_offload PRIVATE CHEAP_KERNEL="${cheap_kernel}")

test_program(stack_translation weft_internals)
weft_test(stack_translation COMMAND test_stack_translation)

add_executable(test_sparse_on_device ../sparse/test_sparse.c ../sparse/lender.c ../sparse/model.c
               skip_without_device.c)
target_link_libraries(test_sparse_on_device PRIVATE test_support weft_internals mpi_spy small_tiles)

set(opencl_stacks ${cheap_kernel})
set(opencl_cases 12)
set(cuda_stacks shapes=4,uniform_flops=0,tensor=1)
set(cuda_cases 60)

# The arguments after `stacks` are further variables.
function(random_test name backend ranks mode stacks)
  set(name sparse_${backend}_${name}_${ranks})
  device_test(${name} RANKS ${ranks} COMMAND test_sparse_on_device ${${backend}_cases} ${mode}
              ENVIRONMENT WEFT_BACKEND=${backend} WEFT_STACKS=${${backend}_stacks},${stacks} ${ARGN})
  if(TEST ${name} AND NOT ranks EQUAL 1)
    # One rank fills PoCL's cache.
    set_property(TEST ${name} APPEND PROPERTY DEPENDS sparse_${backend}_whole_1)
  endif()
endfunction()

foreach(backend opencl cuda)
  device_test(offload_${backend}_1 QUICK RANKS 1 COMMAND test_offload ${backend})
  device_test(offload_${backend}_4 RANKS 4 COMMAND test_offload ${backend})
  if(TEST offload_${backend}_4)
    set_property(TEST offload_${backend}_4 APPEND PROPERTY DEPENDS offload_${backend}_1)
  endif()
  foreach(ranks 1 2 4)
    random_test(whole ${backend} ${ranks} device least_edge=32,region_block=8 WEFT_OFFLOAD=all)
    random_test(declining ${backend} ${ranks} declining decline=2 WEFT_OFFLOAD=all)
    # Not forced, since the suite's largest blocks do not fit at all.
    random_test(tiny ${backend} ${ranks} declining intensity=0,least_flops=0,decline=50
                WEFT_DEVICE_MEMORY=96KiB)
  endforeach()
endforeach()
