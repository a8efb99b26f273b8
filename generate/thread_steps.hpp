// What the drafts of in-kernel tests are built from.
#pragma once

#include <vector>

#include "generate/random.hpp"
#include "litmus/ir/api_descriptor.hpp"

namespace fenceline {

// Who runs a draft's steps. The kernels of different queues may not run at the same time, so they meet at no barrier
// and never spin for each other.
enum class RunBy { threads, kernels };

inline Value number_value(std::uint64_t number) { return {Value::Kind::number, number}; }
inline Value register_value(std::size_t reg) { return {Value::Kind::reg, reg}; }

// For an if or a loop.
Expression register_equals(std::size_t reg, const Value& value);

Step computing(std::size_t into, const Value& value, RmwKind kind, const Value& operand, std::uint64_t bytes);

// A relaxed access of the cell, at the scope of its memory.
Step accessing(Op op, const Case& source, std::size_t cell);

// The same access, but plain.
Step accessing_plainly(Op op, const Case& source, std::size_t cell);

// Appends a loop of these steps.
void add_loop(std::vector<Step>& steps, const std::vector<Step>& body, Expression until);

// Puts the last step in a loop that goes round so many times, which it counts in that register.
void repeat_the_last_step(std::vector<Step>& steps, std::size_t counter, std::uint64_t times);

// Adds a thread that shares this much with the last one so far: its warp, block, cluster or device.
void add_thread(Case& source, Scope with_last);

// What a thread shares with the one before it. It is no more than `widest`, and a cluster only if the API has them.
Scope draw_neighbourhood(const ApiDescriptor& api, Scope widest, Random& random);

// Adds a cell for threads that share this much. It is often in shared memory, if they can all reach that.
std::size_t add_cell(Case& source, Scope of_users, std::uint64_t bytes, Random& random);

// How the queues of a draft are submitted.
Submit draw_submit(const ApiDescriptor& api, Random& random);

// One to three queues and then a host, with no steps yet.
Case draw_queues_and_a_host(const ApiDescriptor& api, Random& random);

// Whether an rmw may be written as PTX's `red`.
bool has_reductions(const ApiDescriptor& api);

}  // namespace fenceline
