// Hand-written baseline for on-device message passing between thread blocks on CUDA.
// Build: nvcc -O2 -std=c++17 -arch=native message_passing.cu -o message_passing
// Run:   ./message_passing [seconds per row]
//
// Every thread is the writer of one instance and the reader of another in a different block.
// Each launch stores a new epoch, so nothing is reset between launches, and outcomes are counted on the device.
#include <cuda_runtime.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#define CHECK(call)                                           \
  do {                                                        \
    if (int status = static_cast<int>(call)) {                \
      std::fprintf(stderr, "%s failed: %d\n", #call, status); \
      std::exit(2);                                           \
    }                                                         \
  } while (0)

enum Fence { kNone, kBlock, kDevice };
constexpr unsigned kThreads = 256;

__device__ void store(uint32_t* at, uint32_t value) {
  asm volatile("st.relaxed.gpu.global.u32 [%0], %1;" ::"l"(at), "r"(value) : "memory");
}

__device__ uint32_t load(const uint32_t* at) {
  uint32_t value;
  asm volatile("ld.relaxed.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(at) : "memory");
  return value;
}

template <Fence fence>
__device__ void order() {
  if (fence == kBlock) asm volatile("fence.acq_rel.cta;" ::: "memory");
  if (fence == kDevice) asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

template <Fence fence>
__global__ void message_passing(uint32_t* data, uint32_t* flag, unsigned stride, uint32_t epoch,
                                unsigned long long* weak) {
  const uint64_t instances = uint64_t{gridDim.x} * kThreads;
  const unsigned partner_block = (blockIdx.x + 1 + epoch % (gridDim.x - 1)) % gridDim.x;
  const uint64_t written = blockIdx.x * kThreads + threadIdx.x;
  const uint64_t read = partner_block * kThreads + (threadIdx.x * 37 + epoch) % kThreads;
  auto data_at = [&](uint64_t instance) { return data + instance * 1031 % instances * stride; };  // 1031: co-prime

  store(data_at(written), epoch);
  order<fence>();
  store(flag + written * stride, epoch);

  const uint32_t saw_flag = load(flag + read * stride);
  order<fence>();
  const uint32_t saw_data = load(data_at(read));

  const int count = __syncthreads_count(saw_flag == epoch && saw_data != epoch);
  if (threadIdx.x == 0 && count) atomicAdd(weak, count);
}

template <Fence fence>
void measure(const char* name, unsigned blocks, unsigned stride, double seconds) {
  const size_t bytes = size_t{blocks} * kThreads * stride * 4;
  uint32_t *data, *flag;
  unsigned long long *device_weak, weak = 0;
  CHECK(cudaMalloc(&data, bytes));
  CHECK(cudaMalloc(&flag, bytes));
  CHECK(cudaMalloc(&device_weak, 8));
  CHECK(cudaMemset(data, 0, bytes));
  CHECK(cudaMemset(flag, 0, bytes));
  CHECK(cudaMemset(device_weak, 0, 8));
  CHECK(cudaDeviceSynchronize());

  uint32_t epoch = 0;
  double elapsed = 0;
  for (const auto begin = std::chrono::steady_clock::now(); elapsed < seconds;) {
    for (int launch = 0; launch < 256; ++launch)
      message_passing<fence><<<blocks, kThreads>>>(data, flag, stride, ++epoch, device_weak);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    elapsed = std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
  }
  CHECK(cudaMemcpy(&weak, device_weak, 8, cudaMemcpyDeviceToHost));
  std::printf("%s,%u,%u,%.3g,%llu,%.3g\n", name, blocks, stride, double(epoch) * blocks * kThreads / elapsed, weak,
              weak / elapsed);
  CHECK(cudaFree(data));
  CHECK(cudaFree(flag));
  CHECK(cudaFree(device_weak));
}

int main(int argc, char** argv) {
  const double seconds = argc > 1 ? std::atof(argv[1]) : 0.25;
  std::puts("fence,blocks,stride_words,instances_per_s,weak,weak_per_s");
  for (unsigned blocks : {256u, 1024u, 4096u})
    for (unsigned stride : {1u, 8u, 32u}) {
      measure<kNone>("none", blocks, stride, seconds);
      measure<kBlock>("block", blocks, stride, seconds);
      measure<kDevice>("device", blocks, stride, seconds);
    }
}
