// nvcc -O2 -std=c++17 -arch=sm_90 block_fence_loads.cu -o block_fence_loads
//
// One block stores data = 1 and releases flag = 1. In another, a relay turns the flag from 1 to 2 with an acq_rel
// compare-and-swap, and a reader loads the flag, runs a fence, and loads the data. Every access is an atomic of device
// scope. A reader that sees flag = 2 synchronizes with the relay, which is in its block, so a fence of block scope is
// enough (PTX ISA, "Release and Acquire Patterns" and "Causality Order"): `relayed_stale` must be 0 in every row.
//
// A reader that sees flag = 1 has only the writer's release, which a fence of block scope does not reach. So
// `direct_stale` must be 0 only where the fence has device scope. Elsewhere it shows that the loads are reordered.
#include <cuda/atomic>

#include <cstdio>
#include <cstdlib>
#include <initializer_list>

namespace {

enum class Fence { threadfence_block, seq_cst_block, acq_rel_block, threadfence };

constexpr unsigned threads = 512;
constexpr unsigned per_block = threads / 2;  // instances; half of a block's threads relay, and half read
constexpr unsigned instances = 1 << 21;
constexpr unsigned launches = 1000;
constexpr unsigned scratch_words = 2048;

struct Memory {
  unsigned* data;
  unsigned* flag;
  unsigned* seen;  // twice the flag, plus the data
  unsigned* scratch;
};

using Atomic = cuda::atomic_ref<unsigned, cuda::thread_scope_device>;

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(error));
  std::exit(2);
}

// Scratch memory holds zeros, so this only takes time.
__device__ void pause(unsigned* scratch, unsigned loads) {
  for (; loads != 0; --loads) {
    if (Atomic(scratch[(blockIdx.x + loads) * 32 % scratch_words]).load(cuda::memory_order_relaxed) != 0)
      scratch[0] = 0;
  }
}

// Even blocks write and odd ones read. An instance's writer is launched `lead` pairs of blocks before its reader. The
// odd factors permute the relays' lanes and the words of data.
template <Fence fence>
__global__ void race(Memory memory, unsigned lead) {
  const bool writes = blockIdx.x % 2 == 0;
  const bool is_upper = threadIdx.x >= per_block;
  const unsigned lane = (writes || is_upper ? threadIdx.x : threadIdx.x * 5) % per_block;
  const unsigned i = ((blockIdx.x / 2 + (writes ? lead : 0)) * per_block + lane) % instances;
  const Atomic data(memory.data[i / 256 * 256 + i * 3 % 256]);
  const Atomic flag(memory.flag[i]);

  if (writes) {
    if (is_upper) return;
    pause(memory.scratch, 4);
    data.store(1, cuda::memory_order_relaxed);
    flag.store(1, cuda::memory_order_release);
  } else if (!is_upper) {
    unsigned expected = 1;
    flag.compare_exchange_strong(expected, 2, cuda::memory_order_acq_rel);
  } else {
    pause(memory.scratch, 2);
    const unsigned flag_seen = flag.load(cuda::memory_order_relaxed);
    if (fence == Fence::threadfence_block) __threadfence_block();
    if (fence == Fence::seq_cst_block) cuda::atomic_thread_fence(cuda::memory_order_seq_cst, cuda::thread_scope_block);
    if (fence == Fence::acq_rel_block) cuda::atomic_thread_fence(cuda::memory_order_acq_rel, cuda::thread_scope_block);
    if (fence == Fence::threadfence) __threadfence();
    const unsigned data_seen = data.load(cuda::memory_order_relaxed);
    memory.seen[i] = 2 * flag_seen + data_seen;
  }
}

// Counts the readers that saw a flag, and makes the memory ready for the next launch.
__global__ void count(Memory memory, unsigned long long* counts) {
  const unsigned i = blockIdx.x * threads + threadIdx.x;
  const unsigned seen = memory.seen[i];
  for (unsigned outcome = 2; outcome < 6; ++outcome) {
    const int in_block = __syncthreads_count(seen == outcome);
    if (threadIdx.x == 0 && in_block != 0) atomicAdd(&counts[outcome], in_block);
  }
  memory.data[i] = memory.flag[i] = memory.seen[i] = 0;
}

template <typename Word>
Word* zeros(unsigned words) {
  Word* start = nullptr;
  check(cudaMalloc(&start, words * sizeof(Word)));
  check(cudaMemset(start, 0, words * sizeof(Word)));
  return start;
}

template <Fence fence>
void print_rows(const char* name, const Memory& memory) {
  for (const unsigned lead : {0U, 15U, 63U, 255U}) {
    unsigned long long counts[6];
    auto* on_device = zeros<unsigned long long>(6);
    for (unsigned launch = 0; launch < launches; ++launch) {
      race<fence><<<2 * instances / per_block, threads>>>(memory, lead);
      count<<<instances / threads, threads>>>(memory, on_device);
    }
    check(cudaGetLastError());
    check(cudaMemcpy(counts, on_device, sizeof counts, cudaMemcpyDeviceToHost));
    check(cudaFree(on_device));
    std::printf("%s,%u,%llu,%llu,%llu,%llu,%llu\n", name, lead, 1ULL * launches * instances, counts[2] + counts[3],
                counts[2], counts[4] + counts[5], counts[4]);
  }
}

}  // namespace

int main() {
  const Memory memory{zeros<unsigned>(instances), zeros<unsigned>(instances), zeros<unsigned>(instances),
                      zeros<unsigned>(scratch_words)};
  std::puts("fence,lead,instances,direct,direct_stale,relayed,relayed_stale");
  print_rows<Fence::threadfence_block>("__threadfence_block", memory);
  print_rows<Fence::seq_cst_block>("seq_cst_block", memory);
  print_rows<Fence::acq_rel_block>("acq_rel_block", memory);
  print_rows<Fence::threadfence>("__threadfence", memory);
}
