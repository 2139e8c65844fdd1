/* The words in which one kernel text is both OpenCL C and CUDA.
 *
 * IS_DOUBLE and IS_COMPLEX, each 0 or 1, come before this. Groups and their threads are numbered
 * along one dimension. A buffer cannot be offset on the host, so a kernel that starts inside one
 * takes an offset in bytes too, and joins the two with AT. */

#ifdef __CUDACC__
#define IS_CUDA 1
#define KERNEL(threads) extern "C" __global__ __launch_bounds__(threads) void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define SHARED __shared__ /* declares an array, at a kernel's outermost level */
#define IN_SHARED         /* qualifies a pointer into one */
#define RESTRICT __restrict__
#define THREAD ((int)threadIdx.x)
#define GROUP ((Index)blockIdx.x)
#define GROUPS ((Index)gridDim.x)
#define BARRIER() __syncthreads()
typedef long long Index;
#else
#define IS_CUDA 0
#define KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define FUNCTION static inline
#define GLOBAL __global
#define SHARED __local
#define IN_SHARED __local
#define RESTRICT restrict
#define THREAD ((int)get_local_id(0))
#define GROUP ((Index)get_group_id(0))
#define GROUPS ((Index)get_num_groups(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
typedef long Index;
#if IS_DOUBLE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#endif

#define UNROLL _Pragma("unroll")
#define AT(Type, buffer, offset) ((GLOBAL Type *)((GLOBAL char *)(buffer) + (offset)))

#if IS_DOUBLE
typedef double Real;
typedef double2 Pair;
#else
typedef float Real;
typedef float2 Pair;
#endif

#if IS_COMPLEX
typedef Pair Value;

FUNCTION Value value_make(Real real, Real imaginary) {
    Value value;
    value.x = real;
    value.y = imaginary;
    return value;
}

FUNCTION Value value_zero(void) { return value_make(0, 0); }
FUNCTION Value value_conjugate(Value a) { return value_make(a.x, -a.y); }
FUNCTION Value value_add(Value a, Value b) { return value_make(a.x + b.x, a.y + b.y); }
FUNCTION Real value_squared_norm(Value a) { return a.x * a.x + a.y * a.y; }

FUNCTION Value value_multiply(Value a, Value b) {
    return value_make(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

/* a * b + c */
FUNCTION Value value_fma(Value a, Value b, Value c) {
    return value_make(fma(-a.y, b.y, fma(a.x, b.x, c.x)), fma(a.y, b.x, fma(a.x, b.y, c.y)));
}
#else
typedef Real Value;

FUNCTION Value value_zero(void) { return 0; }
FUNCTION Value value_conjugate(Value a) { return a; }
FUNCTION Value value_add(Value a, Value b) { return a + b; }
FUNCTION Real value_squared_norm(Value a) { return a * a; }
FUNCTION Value value_multiply(Value a, Value b) { return a * b; }
FUNCTION Value value_fma(Value a, Value b, Value c) { return fma(a, b, c); }
#endif
