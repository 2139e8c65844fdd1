# Adds the processor's kernels to `objects`: one source, compiled once per instruction set. Which of
# them runs is decided on the machine.
macro(weft_add_kernels name vector_bytes)
  add_library(weft_kernels_${name} OBJECT ${CMAKE_CURRENT_LIST_DIR}/../../src/backend/cpu/kernels.c)
  target_link_libraries(weft_kernels_${name} PRIVATE weft_settings)
  target_compile_options(weft_kernels_${name} PRIVATE ${ARGN})
  if(WEFT_SANITIZE)
    # These checks take a third of the time to compile. AddressSanitizer still sees a bad pointer
    # that is used, though not one that is only computed.
    target_compile_options(weft_kernels_${name} PRIVATE
      -fno-sanitize=null,pointer-overflow,object-size)
  endif()
  target_compile_definitions(weft_kernels_${name} PRIVATE
    KERNELS=kernels_${name} KERNELS_NAME="${name}" VECTOR_BYTES=${vector_bytes})
  list(APPEND objects $<TARGET_OBJECTS:weft_kernels_${name}>)
endmacro()

weft_add_kernels(portable 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  weft_add_kernels(avx2 32 -mavx2 -mfma -mprfchw)
  weft_add_kernels(avx512 64 -mavx512f -mfma -mprfchw)
endif()
