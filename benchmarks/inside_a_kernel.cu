// Hand-offs inside a kernel on Hopper: through shared memory, the bulk copy engine (TMA) and a cluster.
// Each runs without and with its fence or barrier, and prints CSV.  nvcc -O2 -std=c++17 -arch=sm_90 inside_a_kernel.cu
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>

constexpr unsigned threads = 256, blocks = 1056, rounds = 2000;

struct Memory {
  unsigned* data;  // `rounds` tiles of `threads` words for each block
  unsigned* flags;
  unsigned long long* stale;
  unsigned epoch;
};

__device__ unsigned shared_address(const void* p) { return unsigned(__cvta_generic_to_shared(p)); }
__device__ unsigned* tile_of(Memory m, unsigned block, unsigned round) {
  return m.data + (size_t(block) * rounds + round) * threads;
}

__device__ void start_bulk_store(unsigned* to, const unsigned* tile) {
  asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(to), "r"(shared_address(tile)),
               "n"(threads * 4)
               : "memory");
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

// One warp writes a shared word and another reads it.
template <bool safe>
__global__ void block_barrier(Memory m) {
  __shared__ volatile unsigned tile[threads];
  for (unsigned r = 0; r < rounds; ++r) {
    tile[threadIdx.x] = m.epoch + r;
    if (safe) __syncthreads();
    const bool wrong = tile[(threadIdx.x + 32) % threads] != m.epoch + r;
    if (__syncthreads_or(wrong) && threadIdx.x == 0) atomicAdd(m.stale, 1);
  }
}

// Threads fill a shared tile and meet at a barrier; one sends it to global memory by a bulk copy.
template <bool safe>
__global__ void proxy_before_bulk_store(Memory m) {
  __shared__ alignas(128) unsigned tile[threads];
  __shared__ unsigned busy[32 * 33];
  for (unsigned r = 0; r < rounds; ++r) {
    for (int i = 0; i < 8; ++i)
      static_cast<volatile unsigned*>(busy)[threadIdx.x % 32 * 32] = r;  // bank conflicts hold the store back
    tile[threadIdx.x] = m.epoch + r;
    if (safe) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0) {
      start_bulk_store(tile_of(m, blockIdx.x, r), tile);
      asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    }
    __syncthreads();
  }
  if (threadIdx.x == 0) asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

__global__ void count_wrong_tiles(Memory m) {
  for (unsigned r = 0; r < rounds; ++r) {
    if (__syncthreads_or(tile_of(m, blockIdx.x, r)[threadIdx.x] != m.epoch + r) && threadIdx.x == 0)
      atomicAdd(m.stale, 1);
  }
}

// A bulk store, then a release flag that another block acquires. Unsafe: it waits only until the source has been read.
template <bool safe>
__global__ void flag_after_bulk_store(Memory m) {
  __shared__ alignas(128) unsigned tile[threads];
  const unsigned pair = blockIdx.x / 2;
  for (unsigned r = 0; r < rounds; ++r) {
    unsigned* flag = m.flags + pair * 32;
    if (blockIdx.x % 2 == 0) {
      tile[threadIdx.x] = m.epoch + r;
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
      __syncthreads();
      if (threadIdx.x == 0) {
        start_bulk_store(tile_of(m, pair, r), tile);
        if (safe)
          asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
        else
          asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
        asm volatile("st.release.gpu.global.u32 [%0], %1;" ::"l"(flag), "r"(m.epoch + r) : "memory");
      }
      __syncthreads();
    } else if (threadIdx.x < 32) {
      unsigned seen = 0;
      for (int spin = 0; spin < 2000 && seen < m.epoch + r; ++spin)
        asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(seen) : "l"(flag) : "memory");
      const bool wrong = seen >= m.epoch + r && tile_of(m, pair, r)[threadIdx.x * 8 + 7] != m.epoch + r;
      if (__any_sync(~0U, wrong) && threadIdx.x == 0) atomicAdd(m.stale, 1);
    }
  }
  if (threadIdx.x == 0) asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
}

// Threads write global memory and meet at a barrier; one fetches it by a bulk copy that completes on an mbarrier.
template <bool safe>
__global__ void proxy_before_bulk_load(Memory m) {
  __shared__ alignas(128) unsigned tile[threads];
  __shared__ alignas(8) unsigned long long mbarrier;
  const unsigned bar = shared_address(&mbarrier);
  if (threadIdx.x == 0) asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;" ::"r"(bar) : "memory");
  for (unsigned r = 0; r < rounds; ++r) {
    unsigned* source = tile_of(m, blockIdx.x, r);
    source[threadIdx.x] = m.epoch + r;
    if (safe) asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0) {
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(bar), "n"(threads * 4) : "memory");
      asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                       shared_address(tile)),
                   "l"(source), "n"(threads * 4), "r"(bar)
                   : "memory");
    }
    unsigned done = 0;
    for (int spin = 0; spin < 2000 && !done; ++spin) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                   : "=r"(done)
                   : "r"(bar), "r"(r & 1)
                   : "memory");
    }
    if (__syncthreads_or(!done)) return;
    if (__syncthreads_or(tile[threadIdx.x] != m.epoch + r) && threadIdx.x == 0) atomicAdd(m.stale, 1);
  }
}

// Two blocks of a cluster swap a tile across the cluster's barrier, through global or through each other's shared
// memory.
template <bool safe, bool through_shared>
__global__ void __cluster_dims__(2, 1, 1) cluster_barrier(Memory m) {
  __shared__ unsigned tile[threads];
  unsigned remote = 0;
  asm volatile("mapa.shared::cluster.u32 %0, %1, %2;"
               : "=r"(remote)
               : "r"(shared_address(tile + threadIdx.x)), "r"(~blockIdx.x & 1));
  for (unsigned r = 0; r < rounds; ++r) {
    asm volatile("barrier.cluster.arrive.release; barrier.cluster.wait.acquire;" ::: "memory");
    if (through_shared)
      asm volatile("st.shared::cluster.u32 [%0], %1;" ::"r"(remote), "r"(m.epoch + r) : "memory");
    else
      tile_of(m, blockIdx.x ^ 1, r)[threadIdx.x] = m.epoch + r;
    if (safe)
      asm volatile("barrier.cluster.arrive.release;" ::: "memory");
    else
      asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
    asm volatile("barrier.cluster.wait.acquire;" ::: "memory");
    const unsigned seen = through_shared ? tile[threadIdx.x] : tile_of(m, blockIdx.x, r)[threadIdx.x];
    if (__syncthreads_or(seen != m.epoch + r) && threadIdx.x == 0) atomicAdd(m.stale, 1);
  }
  asm volatile("barrier.cluster.arrive.release; barrier.cluster.wait.acquire;" ::: "memory");
}

void run(const char* name, const char* form, void (*kernel)(Memory), Memory& m, unsigned grid, unsigned instances,
         bool count_after = false) {
  cudaMemset(m.stale, 0, 8);
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  double seconds = 0, total = 0;
  while (seconds < 0.4) {
    m.epoch += rounds;
    kernel<<<grid, threads>>>(m);
    if (count_after) count_wrong_tiles<<<grid, threads>>>(m);
    if (const cudaError_t error = cudaDeviceSynchronize())
      return void(std::printf("%s,%s,%s\n", name, form, cudaGetErrorName(error)));
    total += double(instances) * rounds;
    seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  unsigned long long stale = 0;
  cudaMemcpy(&stale, m.stale, 8, cudaMemcpyDeviceToHost);
  std::printf("%s,%s,%.0f,%llu,%.0f,%.0f\n", name, form, total, stale, total / seconds, stale / seconds);
}

int main() {
  Memory m{nullptr, nullptr, nullptr, 1};
  cudaMalloc(&m.data, size_t(blocks) * rounds * threads * 4);
  cudaMalloc(&m.flags, blocks * 128);
  cudaMalloc(&m.stale, 8);
  cudaMemset(m.flags, 0, blocks * 128);
  std::puts("pattern,form,rounds,stale,rounds_per_s,stale_per_s");
  run("block-barrier", "broken", block_barrier<false>, m, blocks, blocks);
  run("block-barrier", "mended", block_barrier<true>, m, blocks, blocks);
  run("proxy-before-bulk-store", "broken", proxy_before_bulk_store<false>, m, blocks, blocks, true);
  run("proxy-before-bulk-store", "mended", proxy_before_bulk_store<true>, m, blocks, blocks, true);
  run("flag-after-bulk-store", "broken", flag_after_bulk_store<false>, m, 264, 132);
  run("flag-after-bulk-store", "mended", flag_after_bulk_store<true>, m, 264, 132);
  run("proxy-before-bulk-load", "broken", proxy_before_bulk_load<false>, m, blocks, blocks);
  run("proxy-before-bulk-load", "mended", proxy_before_bulk_load<true>, m, blocks, blocks);
  run("cluster-barrier-global", "broken", cluster_barrier<false, false>, m, blocks, blocks);
  run("cluster-barrier-global", "mended", cluster_barrier<true, false>, m, blocks, blocks);
  run("cluster-barrier-shared", "broken", cluster_barrier<false, true>, m, blocks, blocks);
  run("cluster-barrier-shared", "mended", cluster_barrier<true, true>, m, blocks, blocks);
}
