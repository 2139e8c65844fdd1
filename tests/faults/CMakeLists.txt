# The linker hands the allocations of the library, and of a static zlib, to allocator.c. MPI's and
# the C library's own stay as they are.
find_library(WEFT_STATIC_ZLIB libz.a)
test_program(allocations weft_internals)
target_sources(test_allocations PRIVATE allocator.c scene.c)
if(WEFT_STATIC_ZLIB)
  target_link_libraries(test_allocations PRIVATE -Wl,--whole-archive ${WEFT_STATIC_ZLIB}
                        -Wl,--no-whole-archive)
endif()
foreach(name malloc calloc realloc aligned_alloc free mmap munmap shmget)
  target_link_options(test_allocations PRIVATE LINKER:--wrap=${name})
endforeach()
weft_test(allocations QUICK RANKS 4 COMMAND test_allocations)

test_program(disagreement weft)
target_sources(test_disagreement PRIVATE scene.c)
weft_test(disagreement QUICK RANKS 4 COMMAND test_disagreement)
