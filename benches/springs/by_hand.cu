// The springs' energy and its gradient, as one would write them in CUDA. It checks no index.

extern "C" __global__ void __launch_bounds__(256) springs(const unsigned* __restrict__ count, const float* __restrict__ pos,
                                                          const unsigned* __restrict__ ends, const float* __restrict__ rest,
                                                          float* __restrict__ gradient, float* __restrict__ total) {
    const unsigned i = blockIdx.x * 256 + threadIdx.x;
    __shared__ float energy[256];
    energy[threadIdx.x] = 0;
    if (i < *count) {
        const unsigned a = 3 * ends[2 * i], b = 3 * ends[2 * i + 1];
        const float d[] = {pos[b] - pos[a], pos[b + 1] - pos[a + 1], pos[b + 2] - pos[a + 2]};
        const float length = sqrtf(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]), stretch = length - rest[i];
        const float pull = stretch / length;
        for (int k = 0; k < 3; k++) {
            atomicAdd(&gradient[b + k], pull * d[k]);
            atomicAdd(&gradient[a + k], -pull * d[k]);
        }
        energy[threadIdx.x] = 0.5f * stretch * stretch;
    }
    for (unsigned width = 128; width > 0; width /= 2) {
        __syncthreads();
        if (threadIdx.x < width) energy[threadIdx.x] += energy[threadIdx.x + width];
    }
    if (threadIdx.x == 0) atomicAdd(total, energy[0]);
}
