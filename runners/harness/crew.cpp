#include "runners/harness/crew.hpp"

#include <utility>

namespace fenceline {

Crew::Crew(Device& device, Batch& batch, ApiCalls& api) : device_(device), batch_(batch), api_(api) {
  const std::vector<Actor>& actors = batch.plan.phases.front().actors;
  for (std::size_t agent = 0; agent < actors.size(); ++agent) {
    if (actors[agent].on != AgentKind::host) continue;
    Member& member = members_.emplace_back();
    member.thread = std::thread([this, &member, agent] { work(member, agent); });
  }
}

Crew::~Crew() {
  dismissed_ = true;
  go_.raise_to(++batches_);
  for (Member& member : members_) member.thread.join();
}

void Crew::start() {
  go_.raise_to(++batches_);
  for (Member& member : members_) member.awake.wait_for(batches_);
}

std::exception_ptr Crew::finish() {
  std::exception_ptr first;
  for (Member& member : members_) {
    member.done.wait_for(batches_);
    if (member.failure && !first) first = std::exchange(member.failure, nullptr);
  }
  return first;
}

void Crew::work(Member& member, std::size_t agent) {
  const bool leads = leads_the_round(batch_.plan.phases.front().actors[agent]);
  for (std::uint64_t turn = 1;; ++turn) {
    go_.wait_for(turn);
    if (dismissed_) return;
    try {
      if (turn == 1) device_.attach_thread();
      member.awake.raise_to(turn);
      const std::vector<Action>& actions = batch_.phase().actors[agent].actions;
      for (std::uint32_t slot = 0; slot < batch_.depth; ++slot) {
        if (leads) spin_for(std::chrono::nanoseconds(batch_.tuning.host_lag_ns));
        run_on_host(batch_, agent, actions, slot, &api_);
      }
    } catch (...) {
      member.failure = std::current_exception();
      batch_.fail();
      member.awake.raise_to(turn);
    }
    member.done.raise_to(turn);
  }
}

}  // namespace fenceline
