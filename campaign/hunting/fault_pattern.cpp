#include "campaign/hunting/fault_pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <ranges>

#include "generate/constructs.hpp"
#include "generate/generator.hpp"
#include "generate/operations.hpp"
#include "litmus/observations/observation_json.hpp"

namespace fenceline {
namespace {

constexpr std::size_t most_reason_bytes = 120;
constexpr std::size_t most_pairs_in_a_title = 3;

std::string_view ordering_words(std::string_view link) {
  static const std::map<std::string_view, std::string_view> words{
      {"queue", "their queue"},           {"event", "an event"},
      {"value", "a wait for a value"},    {"graph_edge", "a graph's edge"},
      {"null_stream", "the null stream"}, {"host_wait", "a host's wait"},
      {"submit", "a host's submission"}};
  return words.contains(link) ? words.at(link) : "other steps";
}

// Each is compiled to other instructions, under the same rules. A reduction tries to do without them, so one that is
// left is likely to be needed.
std::set<std::string> telling_constructs_of(const Plan& plan) {
  static const std::set<std::string> of_threads{"cell_8",     "cell_16",   "vector",
                                                "scalar_128", "cell_line", "payload_line"};
  std::set<std::string> constructs = constructs_of(plan);
  if (plan.has_threads) std::erase_if(constructs, [](const std::string& each) { return !of_threads.contains(each); });
  // Nearly all such kernels compute.
  constructs.erase("kernel_compute");
  return constructs;
}

std::string describe_threads(const Plan& plan, const Judgement& judgement) {
  std::set<std::string_view> rules;
  for (const Reason& reason : judgement.reasons) {
    if (reason.rule) rules.insert(rule_id(*reason.rule));
  }
  const bool has_host = std::ranges::count(plan.phases.front().agents, AgentKind::host, &PlannedAgent::on) > 0;
  // One rule covers all barriers, but each kind is another instruction.
  std::set<std::string> barriers = constructs_of(plan);
  std::erase_if(barriers, [](const std::string& construct) { return !construct.ends_with("_barrier"); });
  return fmt::format("{}{}{}{} that rely on {}", plan.has_threads ? "threads" : "kernels",
                     has_host ? " and a host" : "", barriers.empty() ? "" : " with a ", fmt::join(barriers, " and a "),
                     fmt::join(rules, ", "));
}

// The pairs through which data reached a check that failed. Data from before the round cannot be due to a write that
// came too early, or to one that came after a later write. All pairs, if the witnesses do not tell.
std::vector<Combination> leading_to(std::span<const Witness> witnesses, std::vector<Combination> all) {
  std::set<const PlannedStep*> on_the_way;
  bool is_only_old_data = true;
  for (const Witness& witness : witnesses) {
    if (!witness.word || witness.word->step.empty()) continue;
    is_only_old_data &= witness.word->story == "poison" || witness.word->story == "earlier_round";
    for (const Combination& each : all) {
      for (const PlannedStep* step : {each.earlier_step, each.later_step}) {
        if ((witness.word->step + '.').starts_with(step->path + '.')) on_the_way.insert(step);
      }
    }
  }
  const auto is = [](const Combination& each, Hazard hazard) { return each.hazard == hazard_name(hazard); };
  const auto feeds = [&](const Combination& each) {
    return on_the_way.contains(each.later_step) &&
           (is(each, Hazard::read_after_write) || (is(each, Hazard::write_after_write) && !is_only_old_data));
  };
  for (const Combination& each : std::views::reverse(all)) {
    if (feeds(each)) on_the_way.insert(each.earlier_step);
  }
  const auto matters = [&](const Combination& each) {
    return feeds(each) ||
           (is(each, Hazard::write_after_read) && !is_only_old_data && on_the_way.contains(each.earlier_step));
  };
  if (std::ranges::any_of(all, matters)) std::erase_if(all, std::not_fn(matters));
  return all;
}

}  // namespace

FaultPattern::FaultPattern(const Plan& plan, const Judgement& judgement, std::span<const Witness> witnesses)
    : constructs_(telling_constructs_of(plan)) {
  for (const Combination& each : leading_to(witnesses, combinations_of(plan))) {
    const Pair pair{each.earlier, each.later, each.link, each.submit != name_of(Submit::eager), each.disabled};
    if (!each.ends_in_check && std::ranges::count(suspects_, pair) == 0) suspects_.push_back(pair);
    if (std::ranges::count(pairs_, pair) == 0) pairs_.push_back(pair);
  }
  if (suspects_.empty()) suspects_ = pairs_;
  if (!pairs_.empty()) return;
  kind_ = plan.has_threads ? thread_programs_name : in_kernel_programs_name;
  description_ = describe_threads(plan, judgement);
}

FaultPattern::FaultPattern(const Observation& failure) : kind_(status_name(failure.status)) {
  // What a runner last printed differs from one crash to the next.
  failure_ = kind_ + ": " + failure.reason.substr(0, std::min(failure.reason.find(';'), most_reason_bytes));
  for (const char letter : failure_) {
    const bool is_digit = std::isdigit(static_cast<unsigned char>(letter)) != 0;
    if (!is_digit || !description_.ends_with('N')) description_ += is_digit ? 'N' : letter;
  }
}

// What goes wrong in eager submission is taken to go wrong in a graph too, but not the other way round.
// A disabled node that a reduction could not drop is the likely cause, whatever stands before and after it.
bool FaultPattern::Pair::covers(const Pair& other) const {
  if (!disabled.empty()) return disabled == other.disabled;
  return (earlier.empty() || earlier == other.earlier) && (later.empty() || later == other.later) &&
         link == other.link && (!in_graph || other.in_graph);
}

bool FaultPattern::shares_its_constructs(const FaultPattern& other) const {
  return std::ranges::includes(other.constructs_, constructs_);
}

bool FaultPattern::explains(const FaultPattern& other) const {
  return description_ == other.description_ && shares_its_constructs(other) &&
         std::ranges::all_of(suspects_, [&](const Pair& own) {
           return std::ranges::any_of(other.pairs_, [&](const Pair& pair) { return own.covers(pair); });
         });
}

bool FaultPattern::generalise_to(const FaultPattern& other) {
  if (explains(other)) return true;
  if (suspects_.size() != 1 || !shares_its_constructs(other)) return false;
  Pair& own = suspects_.front();
  // Nearly every program has some pair on one queue, so there only a program's sole pair is evidence.
  if (other.suspects_.size() != 1 && own.link == "queue") return false;
  for (std::string Pair::* const operation : {&Pair::earlier, &Pair::later}) {
    Pair wider = own;
    (wider.*operation).clear();
    const auto is_covered = [&](const Pair& pair) { return wider.covers(pair); };
    if ((wider.earlier + wider.later).empty() || std::ranges::none_of(other.suspects_, is_covered)) continue;
    own = wider;
    return true;
  }
  return false;
}

std::string FaultPattern::title() const {
  std::vector<std::string> parts;
  for (const Pair& pair : suspects_ | std::views::take(most_pairs_in_a_title)) {
    const auto name = [](const std::string& operation) { return operation.empty() ? "any operation" : operation; };
    parts.push_back(fmt::format("{}, then {}, ordered by {}{}{}", name(pair.earlier), name(pair.later),
                                ordering_words(pair.link),
                                pair.in_graph && pair.link != "graph_edge" ? " in a graph" : "",
                                pair.disabled.empty() ? "" : ", past a disabled " + pair.disabled));
  }
  if (suspects_.size() > most_pairs_in_a_title) parts.emplace_back("and more");
  if (!failure_.empty()) return failure_;
  const std::string text = parts.empty() ? description_ : fmt::format("{}", fmt::join(parts, "; "));
  return constructs_.empty() ? text : fmt::format("{} (with {})", text, fmt::join(constructs_, ", "));
}

std::string FaultPattern::short_name() const {
  if (suspects_.size() != 1) return kind_.empty() ? std::string(queue_programs_name) : kind_;
  const Pair& pair = suspects_.front();
  if (!pair.disabled.empty()) return "disabled-" + pair.disabled;
  return fmt::format("{}-{}-{}", pair.earlier, pair.later, pair.link);
}

}  // namespace fenceline
