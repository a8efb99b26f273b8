#include "litmus/oracle/rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace fenceline {
namespace {

constexpr auto rule_ids = std::to_array<std::string_view>({"program_order",
                                                           "block_barrier",
                                                           "join",
                                                           "release_acquire",
                                                           "release_sequence",
                                                           "host_device_atomics",
                                                           "cumulativity",
                                                           "coherence",
                                                           "racing_access",
                                                           "single_copy_atomicity",
                                                           "atomicity",
                                                           "mapped_rmw",
                                                           "seq_cst",
                                                           "fence_sc",
                                                           "no_thin_air",
                                                           "availability",
                                                           "availability_chain",
                                                           "acyclicity",
                                                           "submit",
                                                           "queue_order",
                                                           "null_stream",
                                                           "null_stream_sync",
                                                           "event",
                                                           "event_sync",
                                                           "queue_sync",
                                                           "callback",
                                                           "write_value",
                                                           "unfenced_write",
                                                           "wait_value",
                                                           "wait_on_memory",
                                                           "stream_barrier",
                                                           "transfer_flag",
                                                           "signal",
                                                           "signal_query",
                                                           "grid_wait",
                                                           "trigger",
                                                           "trigger_fence",
                                                           "overlap_inherits",
                                                           "non_coherent_load",
                                                           "blocking_copy",
                                                           "small_upload",
                                                           "pageable_upload",
                                                           "device_copy",
                                                           "managed_copy",
                                                           "pageable_in_order",
                                                           "pageable_on_return",
                                                           "host_copy",
                                                           "dma",
                                                           "dma_dependency",
                                                           "execution_order",
                                                           "device_release",
                                                           "device_acquire",
                                                           "system_release",
                                                           "system_acquire",
                                                           "completion_publishes",
                                                           "published_flag",
                                                           "plain_flag",
                                                           "marker",
                                                           "noncoherent_flag",
                                                           "noncoherent_wait",
                                                           "noncoherent_event",
                                                           "noncoherent_submit",
                                                           "flush",
                                                           "invalidate",
                                                           "unflushed_write",
                                                           "noncoherent_atom",
                                                           "write_combined",
                                                           "work_finishes",
                                                           "thread_progress",
                                                           "poll_progress",
                                                           "wait_progress",
                                                           "queue_progress",
                                                           "kernel_progress"});
static_assert(rule_ids.size() == rule_count);

}  // namespace

std::string_view rule_id(Rule rule) { return rule_ids.at(static_cast<std::size_t>(rule)); }

std::vector<Rule> all_rules() {
  std::vector<Rule> rules(rule_ids.size());
  for (std::size_t i = 0; i < rules.size(); ++i) rules[i] = static_cast<Rule>(i);
  return rules;
}

std::string_view standing_name(Standing standing) {
  if (standing == Standing::promised) return "promised";
  return standing == Standing::disputed ? "disputed" : "absent";
}

std::string Clause::cited() const {
  std::string text = source.version.empty() ? source.title : fmt::format("{} {}", source.title, source.version);
  if (!section.empty()) text += ", " + section;
  if (source.read == "copy") text += " (read in a copy)";
  if (source.read == "second_hand") text += " (read at second hand)";
  return text;
}

RuleSet Rulebook::down_to(Standing weakest) const {
  RuleSet rules;
  for (const auto& [rule, clause] : clauses) {
    if (clause.standing <= weakest) rules |= {rule};
  }
  return rules;
}

const Rulebook& rulebook_for(Api api, const std::vector<Rulebook>& proposals) {
  const auto proposed = std::ranges::find(proposals, api, &Rulebook::api);
  return proposed == proposals.end() ? built_in_rulebook(api) : *proposed;
}

}  // namespace fenceline
