// What a thread's asynchronous copies and mbarriers need, so that each copy can be issued and each phase ends.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "litmus/ir/bulk_loads.hpp"
#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/placements.hpp"
#include "litmus/validate/validate.hpp"
#include "support/text.hpp"

namespace fenceline {
namespace {

constexpr std::uint64_t copy_alignment = 16;
constexpr std::uint64_t most_bytes_in_a_phase = (1U << 20U) - 1;  // the range of an mbarrier's tx-count

void check_copy(const Case& source, const std::vector<Step>& steps, std::size_t at) {
  const Step& copy = steps[at];
  const Location& from = source.memory[copy.source];
  const Location& to = source.memory[copy.location];
  if (from.is_shared() == to.is_shared() || (!copy.is_bulk_copy() && !to.is_shared())) {
    throw ValidationError(&copy, "to",
                          copy.is_bulk_copy() ? "a bulk copy is between shared and global memory"
                                              : "cp.async copies from global to shared memory",
                          R"(change the "kind" of one of the two)");
  }
  if ((copy.offset | copy.bytes | (to.is_shared() ? to : from).bytes) % copy_alignment != 0) {
    throw ValidationError(&copy, "bytes", "an asynchronous copy moves pieces of 16 bytes",
                          "make its offset, its size and that of the shared payload multiples of 16");
  }
  if (is_bulk_load(source.memory, copy) && arrival_for(source.memory, steps, at) == no_index) {
    throw ValidationError(&copy, "async", "a bulk copy into shared memory completes on an mbarrier",
                          R"(give it {"op": "mbarrier_arrive", "at": ..., "async": "bulk"}; )"
                          "put each such arrival after its copies, or each before them");
  }
}

// Some steps reach only the shared memory of their own block. So all threads that have such a step on one location must
// be in one block, which then owns it.
class Owners {
 public:
  explicit Owners(const Case& source) : case_(source), placements_(placements_of(source)) {}

  void add(std::size_t agent, const Step& step) {
    const std::size_t location = location_that_must_be_local(case_.memory, step);
    if (location == no_index) return;
    const std::size_t owner = owners_.try_emplace(location, agent).first->second;
    if (placements_[owner].block == placements_[agent].block) return;
    throw ValidationError(&step, "op",
                          fmt::format("this {} needs {} in its own block, and {} needs it in another", name_of(step.op),
                                      in_quotes(case_.memory[location].name), in_quotes(case_.agents[owner].name)),
                          "give each block a location of its own");
  }

 private:
  const Case& case_;
  std::vector<ThreadPlacement> placements_;
  std::map<std::size_t, std::size_t> owners_;  // by location
};

void check_arrivals(const Case& source, const Step& wait) {
  bool has_arrival = false;
  for_each_step(source, [&](const Step& step) {
    has_arrival |= step.op == Op::mbarrier_arrive && step.location == wait.location;
  });
  if (has_arrival) return;
  throw ValidationError(&wait, "at", "no thread arrives at " + in_quotes(source.memory[wait.location].name),
                        R"(give one an "mbarrier_arrive")");
}

void check_bytes_in_phases(const Case& source) {
  std::map<std::pair<std::size_t, std::uint32_t>, std::uint64_t> expected;  // by mbarrier and phase
  for (const Agent& agent : source.agents) {
    for (std::size_t at = 0; at < agent.steps.size(); ++at) {
      const Step& copy = agent.steps[at];
      if (!is_bulk_load(source.memory, copy)) continue;
      const Step& arrival = agent.steps.at(arrival_for(source.memory, agent.steps, at));
      std::uint64_t& bytes = expected[{arrival.location, arrival.mbarrier_phase}];
      bytes += copy.bytes;
      if (bytes <= most_bytes_in_a_phase) continue;
      throw ValidationError(&copy, "async",
                            fmt::format("with this copy, one phase of {} counts 1 MiB or more, which no mbarrier can",
                                        in_quotes(source.memory[arrival.location].name)),
                            "spread the copies over several phases or mbarriers");
    }
  }
}

}  // namespace

void check_async_copies(const Case& source) {
  for (const Observable& observable : source.exists.observables) {
    if (observable.kind == Observable::Kind::cell && source.memory[observable.index].is_mbarrier)
      throw ValidationError(nullptr, "exists", "an mbarrier has no value to look at", "name a cell or a register");
  }
  Owners owners(source);
  for (std::size_t agent = 0; agent < source.agents.size(); ++agent) {
    const std::vector<Step>& steps = source.agents[agent].steps;
    const std::vector<std::size_t> nesting = nesting_of(steps);
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const Step& step = steps[at];
      if (step.async == AsyncCopy::none && !uses_mbarrier(step.op)) continue;
      if (nesting[at] > 0 && step.op != Op::wait_group && step.op != Op::mbarrier_wait) {
        throw ValidationError(&step, "op", fmt::format("a {} cannot be in an if or a loop", name_of(step.op)),
                              "move it out: the copies and arrivals that a wait is for must be certain");
      }
      if (step.op == Op::copy) check_copy(source, steps, at);
      if (step.op == Op::mbarrier_wait) check_arrivals(source, step);
      if (step.op == Op::mbarrier_arrive && step.async == AsyncCopy::non_bulk &&
          (step.order != default_order(step.op) || step.scope != step.default_scope())) {
        throw ValidationError(&step, "async", "the arrival of cp.async's copies has no order or scope of its own",
                              "remove those keys");
      }
      owners.add(agent, step);
    }
  }
  check_bytes_in_phases(source);
}

}  // namespace fenceline
