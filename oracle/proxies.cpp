#include "oracle/proxies.hpp"

#include <algorithm>

#include "oracle/links.hpp"

namespace fenceline::oracle {

namespace {

// Whether the way from an access of a queue's command to a bulk copy leads through a later command of that queue.
bool leaves_its_task(const Program& program, const BitMatrix& causality, std::size_t first, std::size_t second) {
  const Event& access = program.events[first];
  for (std::size_t via = first + 1; via < program.events.size() && access.finish != no_point; ++via) {
    const Event& event = program.events[via];
    if (event.agent != access.agent) break;
    if (event.finish == no_point || event.finish == access.finish || !causality.at(via, first)) continue;
    if (causality.at(second, via)) return true;
  }
  return false;
}

// Every way out of a bulk copy leads through a wait for it, and its completion is a proxy fence. So only the way in
// needs one.
std::optional<RuleSet> preserved_for_bulk_copies(const Program& program, const BitMatrix& causality, std::size_t first,
                                                 std::size_t second, Effort& effort) {
  const Event& a = program.events[first];
  const Event& b = program.events[second];
  if (b.proxy() != Proxy::async || (a.proxy() == Proxy::async && scope_between(program, a, b) <= Scope::block))
    return RuleSet{};
  effort.spend(program.events.size() * 2);
  // The completion of another block's bulk copy is a fence there.
  std::optional<RuleSet> needs;
  if (a.proxy() == Proxy::async) needs = RuleSet{Rule::remote_proxy_fence};
  bool precedes_the_launch = false;
  for (std::size_t fence = 0; fence < program.events.size(); ++fence) {
    const Event& event = program.events[fence];
    if (event.kind != Event::Kind::proxy_fence) continue;
    if (!causality.at(fence, first) || !causality.at(second, fence)) continue;
    const bool is_in_the_block = scope_between(program, event, b) <= Scope::block;
    precedes_the_launch |= event.step->op == Op::kernel && is_in_the_block;
    const bool is_of_another_task = a.finish != no_point && a.finish != event.finish;
    if (event.step->op == Op::await_previous && is_of_another_task) needs = RuleSet{Rule::relayed_task_end};
    if (event.proxy() != Proxy::async || (event.step->space && event.step->space != program.storage(a).space)) continue;
    if (is_in_the_block) return RuleSet{Rule::async_proxy_fence};
    // A fence for shared memory covers only that of its own block.
    if (event.step->space != AddressSpace::shared) needs = RuleSet{Rule::remote_proxy_fence};
  }
  if (precedes_the_launch) return RuleSet{Rule::launch_proxy_fence};
  if (!needs && leaves_its_task(program, causality, first, second)) return RuleSet{Rule::relayed_task_end};
  return needs;
}

}  // namespace

std::optional<RuleSet> preserved_by_proxies(const Program& program, const BitMatrix& causality, std::size_t first,
                                            std::size_t second, Effort& effort) {
  const Event& a = program.events[first];
  const Event& b = program.events[second];
  if (a.has_the_route_of(b) && a.proxy() == Proxy::generic) return RuleSet{};
  if (a.proxy() == Proxy::async || b.proxy() == Proxy::async)
    return preserved_for_bulk_copies(program, causality, first, second, effort);
  if (a.has_the_route_of(b) && scope_between(program, a, b) <= Scope::block) return RuleSet{Rule::same_proxy};

  // Otherwise the way leads out of the first one's proxy, from the one address to the other, and into the second one's.
  std::vector<std::size_t> reached{first};
  RuleSet needs;
  const auto pass_a_fence = [&](Proxy proxy, const Event* in_the_block_of) {
    effort.spend(program.events.size() * (reached.size() + 1));
    std::vector<std::size_t> fences;
    for (std::size_t fence = 0; fence < program.events.size(); ++fence) {
      const Event& event = program.events[fence];
      if (event.kind != Event::Kind::proxy_fence || event.proxy() != proxy) continue;
      if (in_the_block_of != nullptr && scope_between(program, event, *in_the_block_of) > Scope::block) continue;
      if (std::ranges::any_of(reached, [&](std::size_t each) { return each != fence && causality.at(fence, each); }))
        fences.push_back(fence);
    }
    reached = std::move(fences);
    needs |= {proxy == Proxy::alias ? Rule::alias_fence : Rule::proxy_fence};
  };
  if (a.proxy() != Proxy::generic) pass_a_fence(a.proxy(), &a);
  if (a.alias() != b.alias()) pass_a_fence(Proxy::alias, nullptr);
  if (b.proxy() != Proxy::generic) pass_a_fence(b.proxy(), &b);
  const bool arrives = std::ranges::any_of(reached, [&](std::size_t fence) { return causality.at(second, fence); });
  return arrives ? std::optional(needs) : std::nullopt;
}

}  // namespace fenceline::oracle
