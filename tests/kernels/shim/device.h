// What CUDA gives a kernel, on the CPU. A block's threads are coroutines that take turns from barrier to barrier, so
// this tests a kernel's arithmetic, its indices and the placing of its barriers, but no race.

#include <math.h>
#include <stdlib.h>
#include <ucontext.h>

#define __device__
#define __global__
#define __shared__ static
#define __launch_bounds__(threads)

static struct { unsigned x; } threadIdx, blockIdx;

template <class T> T min(T a, T b) { return a < b ? a : b; }
template <class T> T max(T a, T b) { return a < b ? b : a; }
template <class T> void atomicAdd(T* sum, T term) { *sum += term; }
template <class T> void atomicMax(T* most, T value) { *most = max(*most, value); }

inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }

namespace shim {

const unsigned MOST_THREADS = 1024, STACK = 64 * 1024;
static ucontext_t scheduler, threads[MOST_THREADS];
static unsigned waiting;
static void** arguments;

template <class... Pointers> void call(void (*kernel)(Pointers...)) {
    unsigned at = 0;
    struct InOrder {
        InOrder(void (*kernel)(Pointers...), Pointers... pointers) { kernel(pointers...); }
    } done{kernel, *static_cast<Pointers*>(arguments[at++])...};
}

// Says whether every thread of each block reached every barrier.
inline bool launch(void (*thread)(), bool has_barriers, unsigned blocks, unsigned width) {
    static char stacks[MOST_THREADS][STACK];
    for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) {
        for (threadIdx.x = 0; threadIdx.x < width; threadIdx.x++) {
            if (!has_barriers) {
                thread();
                continue;
            }
            ucontext_t* own = &threads[threadIdx.x];
            getcontext(own);
            own->uc_stack = {stacks[threadIdx.x], 0, STACK};
            own->uc_link = &scheduler;
            makecontext(own, thread, 0);
        }
        for (waiting = has_barriers ? width : 0; waiting > 0;) {
            if (waiting != width) return false;
            for (waiting = threadIdx.x = 0; threadIdx.x < width; threadIdx.x++) swapcontext(&scheduler, &threads[threadIdx.x]);
        }
    }
    return true;
}

}  // namespace shim

inline void __syncthreads() {
    shim::waiting++;
    swapcontext(&shim::threads[threadIdx.x], &shim::scheduler);
}

// What the shim's `cuLaunchKernel` calls for the entry point `kernel`.
#define SHIM_ENTRY(kernel, has_barriers)                                                 \
    extern "C" bool shim_##kernel(unsigned blocks, unsigned width, void** arguments) {   \
        shim::arguments = arguments;                                                     \
        return shim::launch([] { shim::call(kernel); }, has_barriers, blocks, width);    \
    }
