// The calls of CUDA's driver API and of HIP, as a reproducer spells them. They are those of the runners.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "litmus/case.hpp"

namespace fenceline::reproducers {

// In a text, `$name` stands for what the writer fills in.
struct StreamCalls {
  struct Step {
    const char* eager;  // also under capture
    const char* node;
  };
  // Declared only in a reproducer whose steps contain `use`.
  struct Helper {
    const char* use;
    const char* text;
  };

  std::string prefix;       // of functions: "cu"
  const char* types;        // names for the handles that the writer declares
  const char* device_pass;  // the macro that is defined while the kernels are compiled
  const char* headers;
  std::vector<Helper> helpers;

  const char* create_blocking_stream;
  const char* create_stream;
  const char* create_event;
  const char* attach_thread;
  std::map<MemoryKind, const char*> allocate;  // a kind that is not here is refused
  const char* require_managed;
  const char* require_waits;

  const char* instantiate;
  const char* begin_capture;
  const char* blocking_copy;
  std::map<Op, Step> steps;  // `write_value`, `wait_value` and `barrier` only where they are calls of their own
  std::array<const char*, 4> comparisons;  // by Compare
  const char* batch_type;
  const char* batch_write;
  const char* batch_wait;
  const char* batch_barrier;
};

const StreamCalls& cuda_calls();
const StreamCalls& hip_calls();

}  // namespace fenceline::reproducers
