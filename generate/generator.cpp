#include "generate/generator.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <array>

#include "apis/apis.hpp"
#include "edits/controls.hpp"
#include "edits/minimal_form.hpp"
#include "edits/removal.hpp"
#include "generate/access_forms.hpp"
#include "generate/call_forms.hpp"
#include "generate/canonical.hpp"
#include "generate/constructs.hpp"
#include "generate/odd_transfers.hpp"
#include "generate/pooled_blocks.hpp"
#include "generate/queue_programs.hpp"
#include "generate/thread_cycles.hpp"
#include "litmus/ir/sites.hpp"
#include "litmus/ir/step_order.hpp"
#include "litmus/syntax/layout.hpp"
#include "litmus/syntax/test.hpp"
#include "litmus/validate/validate.hpp"
#include "oracle/judgement.hpp"
#include "reachability/untestable.hpp"
#include "support/sha256.hpp"

namespace fenceline {
namespace {

constexpr std::size_t drafts_to_choose_from = 4;
constexpr unsigned least_percent_kept = 3;
constexpr unsigned percent_with_blocks = 20;
constexpr unsigned percent_with_odd_transfers = 12;
constexpr std::size_t most_useless_drafts = 5'000;
constexpr std::size_t drafts_before_the_other_kind = 256;

// False if the draft's submissions do not add up.
bool tidy(Case& draft) {
  try {
    erase_unused(draft);
    return true;
  } catch (const ValidationError&) {
    return false;
  }
}

}  // namespace

Generator::Generator(const Rulebook& rules, GeneratorOptions options, Steering& steering)
    : rules_(rules),
      api_(descriptor_of(rules.api)),
      options_(std::move(options)),
      steering_(steering),
      random_(options_.seed) {}

std::optional<GeneratedTest> Generator::next(const std::stop_token& stop) {
  bool of_threads = random_.percent(options_.threads_percent);
  Kind kind = draw_kind(of_threads);
  const bool has_both_kinds = options_.threads_percent % 100 != 0;
  for (std::size_t tries = 1; tries < most_useless_drafts && !stop.stop_requested(); ++tries) {
    if (tries % drafts_before_the_other_kind == 0) {
      of_threads ^= has_both_kinds;
      kind = draw_kind(of_threads);
    }
    std::optional<Case> source = best_draft(kind);
    if (source) source = minimal_form(std::move(*source), api_, rules_, random_.engine());
    if (!source) continue;
    if (!of_threads) source = vary_call_forms(std::move(*source), api_, rules_, random_);
    const Plan plan = lower(*source, api_);
    if (!plan.why_only_judged.empty()) continue;
    std::set<Feature> features = features_of(plan);
    // Once the slack is out, no ordering may be left to test.
    if (of_threads ? why_untestable(*source).has_value() : combinations_of(plan).empty()) continue;
    if (!has_values(features, options_.wanted)) continue;
    // Writes that nothing reads may have lost their order. A vendor could dismiss a program with such a race.
    if (kind != Kind::threads && races_of(plan, rules_) != Races::none) continue;
    // A chain's computations may give the right result from a stale value too. Then no fault of order could show.
    if (kind == Kind::in_kernel && !plan.has_threads && derive_controls(*source, plan, rules_).empty()) continue;
    const std::string hash = sha256(canonical_text(*source));
    if (!steering_.add(std::stoull(hash.substr(0, 16), nullptr, 16), features)) continue;
    constexpr std::array names{queue_programs_name, thread_programs_name, in_kernel_programs_name};
    source->name = source->test = fmt::format("{}-{}", names.at(static_cast<std::size_t>(kind)), hash.substr(0, 12));
    return GeneratedTest{std::move(*source), std::move(features)};
  }
  return std::nullopt;
}

Generator::Kind Generator::draw_kind(bool of_threads) {
  if (!of_threads) return Kind::queues;
  return random_.percent(options_.in_kernel_percent) ? Kind::in_kernel : Kind::threads;
}

Drafter Generator::draw_drafter(Kind kind) {
  if (kind == Kind::in_kernel) return draw_in_kernel_drafter(api_, random_);
  return kind == Kind::queues ? draft_queue_program : draft_thread_cycle;
}

std::optional<Case> Generator::best_draft(Kind kind) {
  const bool of_threads = kind != Kind::queues;
  const Drafter drafter = draw_drafter(kind);
  std::optional<Case> best;
  double best_worth = -1;
  for (std::size_t drafts = 0; drafts < drafts_to_choose_from; ++drafts) {
    Case draft = drafter(api_, random_);
    if (!has_outcome(draft) || !tidy(draft)) continue;
    if (kind == Kind::in_kernel) draft = vary_access_forms(std::move(draft), api_, rules_, random_);
    if (!of_threads && random_.percent(percent_with_odd_transfers))
      draft = with_odd_transfers(std::move(draft), api_, rules_, random_);
    if (!of_threads && api_.queues.has_memory_pools && random_.percent(percent_with_blocks))
      draft = with_pooled_blocks(std::move(draft), api_, rules_, random_);
    const std::optional<Plan> plan = plan_if_valid(draft, api_);
    if (!plan || !plan->why_only_judged.empty() || may_wait_for_ever(*plan)) continue;
    if (kind == Kind::in_kernel && !plan->has_threads && constructs_of(*plan).empty()) continue;
    const std::set<Feature> features = features_of(*plan);
    if (!has_values(features, options_.wanted)) continue;
    const auto [rarity, chance] = steering_.prospect_of(features);
    // A few are kept however bad their chance, since what is avoided may have been a coincidence.
    if (!random_.percent(std::max(least_percent_kept, static_cast<unsigned>(100 * chance)))) continue;
    const double worth = chance * rarity;
    if (worth > best_worth) std::tie(best, best_worth) = std::pair(std::move(draft), worth);
  }
  return best;
}

std::string generated_test_json(const Case& source, const std::string& about) {
  auto body = nlohmann::ordered_json::parse(to_test_json(source));
  nlohmann::ordered_json test{{"schema", body.at("schema")}, {"name", body.at("name")}, {"about", about}};
  test.update(body);
  return laid_out(test) + '\n';
}

}  // namespace fenceline
