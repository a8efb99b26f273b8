// What a location's kind of memory takes away from the accesses to it.
#pragma once

#include "litmus/oracle/program.hpp"

namespace fenceline::oracle {

// Sets each event's `caching`, and adds `needs_of_memory` to its `needs`. The program has its readers and writers.
void apply_memory_kinds(Program& program);

// The rules without which this access does not work on its memory as it would on any other.
RuleSet needs_of_memory(const Program& program, const Event& access);

// Whether a GPU reaches it in the host's pinned pages.
bool is_mapped_host_memory(MemoryKind kind);

// Whether a GPU's rmw of host memory may have no effect at all, at any scope, where the link to the host has no
// atomics. HSA's GPUs do the same, but there the runner can tell, and refuses the case.
bool drops_updates_without_link_atomics(Api api);

}  // namespace fenceline::oracle
