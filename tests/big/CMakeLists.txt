# The sources that know a threshold are compiled again with a low one. The linker takes these
# objects before the archive's.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/*.c)
test_program(splitting weft_internals)
foreach(source ${sources})
  file(STRINGS ${source} uses REGEX "EXCHANGE_MOST_BYTES|BLAS_MOST_INT")
  if(uses)
    target_sources(test_splitting PRIVATE ${source})
  endif()
endforeach()
target_sources(test_splitting PRIVATE ../sparse/model.c)
target_compile_definitions(test_splitting PRIVATE EXCHANGE_MOST_BYTES=16384 BLAS_MOST_INT=45)
weft_test(splitting QUICK RANKS 4 COMMAND test_splitting)

test_program(counters weft)
weft_test(counted_products RANKS 1 COMMAND test_counters)
weft_test(counted_bytes RANKS 2 COMMAND test_counters)
