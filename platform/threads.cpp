#include "platform/threads.hpp"

#include <sched.h>

#include <algorithm>
#include <thread>

namespace fenceline {

unsigned usable_cpus() {
  cpu_set_t allowed;
  if (::sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return static_cast<unsigned>(CPU_COUNT(&allowed));
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace fenceline
