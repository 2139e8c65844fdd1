test_program(copy weft_internals)
test_program(stacks weft_internals)
foreach(simd portable avx2 avx512)
  weft_test(copy_${simd} QUICK COMMAND test_copy ENVIRONMENT WEFT_SIMD=${simd})
  weft_test(stacks_${simd} QUICK COMMAND test_stacks ENVIRONMENT WEFT_SIMD=${simd})
endforeach()

test_program(gemm weft_internals)
weft_test(gemm QUICK COMMAND test_gemm)
