// Hand-written baseline for "producer kernel, notification, CPU acquire" on CUDA.
// Build: nvcc -O2 -std=c++17 -arch=native publication.cu -lcuda -o publication
// Run:   ./publication [seconds per row]
//
// Three harness shapes, so that a runner can be compared with each in one run:
//   lockstep    one round in flight, whole-payload snapshot (the usual bug-report reproducer)
//   ring        256 rounds in flight, each with its own slot and flag, last 32 words probed first
//   unobserved  the ring's submissions with nobody watching: the rate the API itself allows
#include <cuda.h>
#include <cuda_runtime.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <vector>

#define CHECK(call)                                           \
  do {                                                        \
    if (int status = static_cast<int>(call)) {                \
      std::fprintf(stderr, "%s failed: %d\n", #call, status); \
      std::exit(2);                                           \
    }                                                         \
  } while (0)

using Clock = std::chrono::steady_clock;
enum class Notify { kRelaxed, kRelease, kWriteValue };
enum class Shape { kLockstep, kRing, kUnobserved };
constexpr unsigned kFlagStride = 32;  // words: one flag per 128 bytes
constexpr unsigned kProbeWords = 32;

__host__ __device__ inline uint32_t pattern(uint32_t epoch, uint32_t word) { return epoch * 0x9e3779b1u + word; }

__global__ void advance(uint32_t* epoch) { ++*epoch; }

__global__ void produce(uint32_t* slot, unsigned words, const uint32_t* epoch) {
  const unsigned word = blockIdx.x * blockDim.x + threadIdx.x;
  if (word < words) slot[word] = pattern(*epoch, word);
}

__global__ void notify_relaxed(uint32_t* flag) {
  asm volatile("st.relaxed.sys.global.u32 [%0], 1;" ::"l"(flag) : "memory");
}
__global__ void notify_release(uint32_t* flag) {
  asm volatile("st.release.sys.global.u32 [%0], 1;" ::"l"(flag) : "memory");
}

struct Counts {
  uint64_t rounds = 0, live = 0, stale = 0, wrong_after_sync = 0;
  double seconds = 0;
};

static bool probe_is_stale(const uint32_t* slot, unsigned words, uint32_t epoch) {
  bool stale = false;
  for (unsigned word = words; word-- > words - kProbeWords;)
    stale |= __atomic_load_n(slot + word, __ATOMIC_RELAXED) != pattern(epoch, word);
  return stale;
}

static bool snapshot_is_stale(const uint32_t* slot, std::vector<uint32_t>& copy, uint32_t epoch) {
  std::memcpy(copy.data(), slot, copy.size() * sizeof(uint32_t));
  for (unsigned word = 0; word < copy.size(); ++word)
    if (copy[word] != pattern(epoch, word)) return true;
  return false;
}

static Counts measure(Shape shape, Notify notify, bool use_graph, unsigned bytes, double seconds) {
  const unsigned words = bytes / 4, depth = shape == Shape::kLockstep ? 1 : 256;
  uint32_t *slots, *flags, *device_epoch;
  CHECK(cudaHostAlloc(&slots, size_t{bytes} * depth, cudaHostAllocMapped));
  CHECK(cudaHostAlloc(&flags, depth * kFlagStride * 4, cudaHostAllocMapped));
  CHECK(cudaMalloc(&device_epoch, 4));
  CHECK(cudaMemset(device_epoch, 0, 4));
  CHECK(cudaDeviceSynchronize());
  cudaStream_t stream;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  auto enqueue = [&] {
    advance<<<1, 1, 0, stream>>>(device_epoch);
    for (unsigned round = 0; round < depth; ++round) {
      uint32_t* flag = flags + round * kFlagStride;
      produce<<<(words + 255) / 256, 256, 0, stream>>>(slots + size_t{round} * words, words, device_epoch);
      if (notify == Notify::kRelaxed) notify_relaxed<<<1, 1, 0, stream>>>(flag);
      if (notify == Notify::kRelease) notify_release<<<1, 1, 0, stream>>>(flag);
      if (notify == Notify::kWriteValue) CHECK(cuStreamWriteValue32(stream, reinterpret_cast<CUdeviceptr>(flag), 1, 0));
    }
    CHECK(cudaGetLastError());
  };
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t exec = nullptr;
  if (use_graph) {
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    enqueue();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&exec, graph, 0));
  }

  Counts counts;
  std::atomic<uint32_t> started{0}, finished{0};
  std::atomic<bool> stop{false};
  std::thread observer([&] {
    std::vector<uint32_t> copy(words);
    for (uint32_t epoch = 1; shape != Shape::kUnobserved; ++epoch) {
      while (started.load() != epoch)
        if (stop.load()) return;
      const auto deadline = Clock::now() + std::chrono::seconds(10);
      for (unsigned round = 0; round < depth; ++round) {
        uint64_t polls = 0;
        while (!__atomic_load_n(flags + round * kFlagStride, __ATOMIC_ACQUIRE))
          if (++polls % 65536 == 0 && Clock::now() > deadline) CHECK(cudaErrorTimeout);
        const uint32_t* slot = slots + size_t{round} * words;
        counts.stale +=
            shape == Shape::kRing ? probe_is_stale(slot, words, epoch) : snapshot_is_stale(slot, copy, epoch);
        counts.live += polls > 0;
      }
      finished.store(epoch);
    }
  });

  const auto begin = Clock::now();
  for (uint32_t epoch = 1; counts.seconds < seconds; ++epoch) {
    for (unsigned round = 0; round < depth; ++round) flags[round * kFlagStride] = 0;  // only the host re-arms
    started.store(epoch);
    if (use_graph)
      CHECK(cudaGraphLaunch(exec, stream));
    else
      enqueue();
    while (shape != Shape::kUnobserved && finished.load() != epoch) {
    }
    CHECK(cudaStreamSynchronize(stream));
    if (shape != Shape::kUnobserved)
      for (unsigned round = 0; round < depth; ++round)
        counts.wrong_after_sync += probe_is_stale(slots + size_t{round} * words, words, epoch);
    counts.rounds += depth;
    counts.seconds = std::chrono::duration<double>(Clock::now() - begin).count();
  }
  stop = true;
  observer.join();

  if (use_graph) CHECK(cudaGraphExecDestroy(exec));
  if (use_graph) CHECK(cudaGraphDestroy(graph));
  CHECK(cudaStreamDestroy(stream));
  CHECK(cudaFree(device_epoch));
  CHECK(cudaFreeHost(flags));
  CHECK(cudaFreeHost(slots));
  return counts;
}

int main(int argc, char** argv) {
  const double seconds = argc > 1 ? std::atof(argv[1]) : 0.25;
  const char* shapes[] = {"lockstep", "ring", "unobserved"};
  const char* notifies[] = {"relaxed", "release", "write_value"};
  std::puts("bytes,submit,notify,shape,rounds,rounds_per_s,live,stale,wrong_after_sync");
  for (unsigned bytes : {544u, 65536u, 1048576u})
    for (bool use_graph : {false, true})
      for (int notify = 0; notify < 3; ++notify)
        for (int shape = 0; shape < 3; ++shape) {
          const Counts c = measure(Shape(shape), Notify(notify), use_graph, bytes, seconds);
          std::printf("%u,%s,%s,%s,%lu,%.0f,%lu,%lu,%lu\n", bytes, use_graph ? "graph" : "eager", notifies[notify],
                      shapes[shape], c.rounds, c.rounds / c.seconds, c.live, c.stale, c.wrong_after_sync);
        }
}
