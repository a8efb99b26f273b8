#pragma once

namespace fenceline {

// The CPUs that this process may run on, which `taskset` or a scheduler can make fewer than the machine has.
unsigned usable_cpus();

}  // namespace fenceline
