// What an in-kernel test is written with, as values of the dimension "construct".
#pragma once

#include <set>
#include <string>

#include "litmus/ir/plan.hpp"

namespace fenceline {

inline constexpr const char* construct_dimension = "construct";

// "block_barrier", "if", "rmw_xor" and so on. Other code writes a queue's kernel than a thread, so what that has goes
// by names of its own, such as "kernel_if". Most plans of queues have none.
std::set<std::string> constructs_of(const Plan& plan);

// Those that the generator writes.
std::set<std::string> all_constructs();

}  // namespace fenceline
