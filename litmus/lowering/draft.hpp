// A plan while an API's pass works on it. Until that is done, a kernel's steps are still in its action's `actions`.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "litmus/plan.hpp"
#include "litmus/syntax/grammar.hpp"

namespace fenceline {

// An action, and where it stands.
struct Spot {
  Action& action;
  const Actor& actor;
  std::size_t agent = 0;
  std::size_t phase = 0;
  Owner owner = Owner::queue;

  [[nodiscard]] bool is_queued() const { return owner == Owner::queue || owner == Owner::batch; }
  [[nodiscard]] bool is_on_device() const { return owner == Owner::kernel || owner == Owner::thread; }
};

// In program order. `visit` may give an action nested ones, which are visited next.
template <typename Visit>
void for_each_spot(Plan& plan, const Visit& visit) {
  for (std::size_t phase = 0; phase < plan.phases.size(); ++phase) {
    for (std::size_t agent = 0; agent < plan.phases[phase].actors.size(); ++agent) {
      Actor& actor = plan.phases[phase].actors[agent];
      for (Action& action : actor.actions) {
        visit(Spot{action, actor, agent, phase, owner_of(actor.on)});
        const Owner inside = action.op == Op::batch || action.op == Op::callback ? owner_of(action.op) : Owner::kernel;
        for (Action& inner : action.actions) visit(Spot{inner, actor, agent, phase, inside});
      }
    }
  }
}

// These throw Unsupported.
[[noreturn]] void refuse(const Action& action, std::string_view reason);
void refuse_memory(const Plan& plan, const std::vector<MemoryKind>& kinds, std::string_view api);
void refuse_null_stream(const Plan& plan, std::string_view api);
void refuse_dependent_launch(const Action& action);
void refuse_dma(const Action& action);

bool touches(const Plan& plan, const Action& action, MemoryKind kind);

// Signal cells that are not counted become plain host memory.
void demote_signals(Plan& plan);

// Has a generated kernel carry out a copy or a fill.
void carry_out_by_kernel(Action& action);

// For APIs that fill with a 32-bit pattern.
void require_word_fill(const Plan& plan, const Action& fill);

// "name(operands)": the action's locations and value, or its event or queue.
std::string call_text(std::string_view name, const Plan& plan, const Spot& spot);

// Before the API's pass: places each thread agent in a block and a warp, and refuses what cannot be run as many
// instances at once.
void place_threads(Plan& plan);

// The passes. Each refuses what its API cannot express, and names the native form of what it does itself: the steps of
// queues, and a host's calls.
void lower_for_streams(Plan& plan);  // CUDA and HIP
void lower_for_hsa(Plan& plan);
void lower_for_vulkan(Plan& plan);
void lower_for_cpu(Plan& plan);

// Names the native form of the rest: what kernels and host threads do to memory.
void name_accesses(Plan& plan);

}  // namespace fenceline
