// What an API promises, as data. The oracle knows where each rule would apply; a contract file says whether it does.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "litmus/ir/vocabulary.hpp"
#include "oracle/rule_conditions.hpp"
#include "support/enum_set.hpp"

namespace fenceline {

// docs/contracts.md says where each applies.
// clang-format off
#define FENCELINE_RULES(X) \
  /* Threads and atomics. */ \
  X(program_order) X(block_barrier) X(join) X(release_acquire) X(release_sequence) X(host_device_atomics) \
  X(cumulativity) X(coherence) X(racing_access) X(single_copy_atomicity) X(atomicity) X(mapped_rmw) X(seq_cst) \
  X(fence_sc) X(no_thin_air) X(availability) X(availability_chain) X(barrier_chain) X(acyclicity) \
  X(control_barrier) X(alias_fence) X(proxy_fence) X(same_proxy) X(device_domain) X(volatile_access) \
  /* Scalar accesses of 128 bits. */ \
  X(scalar_128) X(mapped_scalar_128) X(mixed_size) \
  /* Asynchronous copies. */ \
  X(async_copy) X(async_group) X(async_read_wait) X(mbarrier) X(mbarrier_copy) X(mbarrier_earlier_phase) \
  X(mbarrier_relaxed_copy) X(async_proxy_fence) X(remote_proxy_fence) X(launch_proxy_fence) \
  X(relayed_task_end) X(copy_at_exit) \
  /* Several GPUs. */ \
  X(peer_access) X(peer_atomics) X(peer_coherence) \
  /* Queues and the host's calls. */ \
  X(submit) X(queue_order) X(null_stream) X(null_stream_sync) X(event) X(event_sync) X(queue_sync) X(callback) \
  X(write_value) X(unfenced_write) X(wait_value) X(wait_on_memory) X(stream_barrier) X(transfer_flag) X(signal) \
  X(signal_query) X(query) X(query_as_sync) X(second_record) X(vk_event) X(shared_queue) \
  /* Stream-ordered allocation. */ \
  X(stream_allocation) X(graph_allocation) \
  /* Graphs. */ \
  X(child_graph) X(disabled_node) X(conditional_node) \
  /* Dependent launch. */ \
  X(grid_wait) X(trigger) X(trigger_fence) X(overlap_inherits) X(non_coherent_load) \
  /* Copies. */ \
  X(blocking_copy) X(small_upload) X(pageable_upload) X(device_copy) X(managed_copy) X(pageable_in_order) \
  X(pageable_on_return) X(host_copy) X(dma) X(dma_dependency) X(pitched_transfer) X(partial_word) \
  /* Making writes available, apart from ordering them. */ \
  X(execution_order) X(device_release) X(device_acquire) X(system_release) X(system_acquire) \
  X(completion_publishes) X(published_flag) X(plain_flag) X(marker) X(marker_after_work) X(unnamed_write) \
  /* Memory that is not simply coherent. */ \
  X(noncoherent_flag) X(noncoherent_wait) X(noncoherent_event) X(noncoherent_submit) X(flush) X(invalidate) \
  X(unflushed_write) X(noncoherent_atom) X(write_combined) \
  /* Whether waits end. */ \
  X(work_finishes) X(thread_progress) X(poll_progress) X(wait_progress) X(queue_progress) X(kernel_progress)
// clang-format on

// Ways in which a memory model differs in shape from the plain one, and not in what it promises. A contract lists its
// own under "model"; docs/contracts.md says what each changes.
// clang-format off
#define FENCELINE_MODEL_TRAITS(X) \
  X(explicit_availability) X(noncoherent_atoms) X(same_location_patterns) X(relayed_release_sequences) \
  X(observation_order) X(polls_precede_later_acquires) X(link_atomics) X(dropped_updates) X(signal_memory_waits)
// clang-format on

#define FENCELINE_ENUMERATOR(name) name,
enum class Rule { FENCELINE_RULES(FENCELINE_ENUMERATOR) };
enum class ModelTrait { FENCELINE_MODEL_TRAITS(FENCELINE_ENUMERATOR) };
#undef FENCELINE_ENUMERATOR

// As contract files spell them, in the order of the enumerations.
#define FENCELINE_ID(name) #name,
inline constexpr auto rule_ids = std::to_array<std::string_view>({FENCELINE_RULES(FENCELINE_ID)});
inline constexpr auto model_trait_ids = std::to_array<std::string_view>({FENCELINE_MODEL_TRAITS(FENCELINE_ID)});
#undef FENCELINE_ID

constexpr std::string_view rule_id(Rule rule) { return rule_ids.at(static_cast<std::size_t>(rule)); }
std::vector<Rule> all_rules();

using Model = EnumSet<ModelTrait>;

class RuleSet {
 public:
  constexpr RuleSet() = default;
  constexpr RuleSet(std::initializer_list<Rule> rules) {
    for (const Rule rule : rules) words_[word_of(rule)] |= bit_of(rule);
  }

  [[nodiscard]] constexpr bool covers(RuleSet other) const {
    std::uint64_t lacking = 0;
    for (std::size_t i = 0; i < words_.size(); ++i) lacking |= other.words_[i] & ~words_[i];
    return lacking == 0;
  }
  [[nodiscard]] constexpr bool has(Rule rule) const { return (words_[word_of(rule)] & bit_of(rule)) != 0; }
  [[nodiscard]] constexpr RuleSet without(Rule rule) const {
    RuleSet rest = *this;
    rest.words_[word_of(rule)] &= ~bit_of(rule);
    return rest;
  }
  constexpr RuleSet& operator|=(RuleSet other) {
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
  }
  friend constexpr RuleSet operator|(RuleSet a, RuleSet b) { return a |= b; }
  auto operator<=>(const RuleSet&) const = default;

 private:
  static constexpr std::size_t word_of(Rule rule) { return static_cast<std::size_t>(rule) / 64; }
  static constexpr std::uint64_t bit_of(Rule rule) { return std::uint64_t{1} << (static_cast<unsigned>(rule) % 64); }

  std::array<std::uint64_t, (rule_ids.size() + 63) / 64> words_{};
};

// Strongest first. `disputed` includes silence; `absent` is for what the source denies, or its formal model leaves out.
enum class Standing { promised, disputed, absent };

std::string_view standing_name(Standing standing);

struct Citation {
  std::string title;
  std::string version;
  std::string url;
  std::string read;  // "original", "copy" or "second_hand"
};

struct Clause {
  Standing standing = Standing::absent;
  std::string says;  // the guarantee, whether or not it is given
  std::string note;  // why it has this standing
  Citation source;
  std::string section;

  // "PTX ISA 9.1, 8.9.4 (read in a copy)"
  [[nodiscard]] std::string cited() const;
};

struct ConditionalClause : Clause {
  RuleConditions when;
};

// One API's contract. A rule that it does not list never holds.
struct Rulebook {
  Api api{};
  std::string name;
  Model model;
  std::map<std::string, Citation> sources;
  std::map<Rule, Clause> clauses;
  std::string proposal;  // the user's file as plain JSON; empty for a built-in contract
  // The first whose conditions hold takes the place of the rule's entry in `clauses`, which each of these rules has.
  std::map<Rule, std::vector<ConditionalClause>> conditional;
  std::optional<RuntimeVersion> runtime;  // of the target that is judged, if that is known

  // The rules with this standing or a stronger one where no condition holds.
  [[nodiscard]] RuleSet down_to(Standing weakest) const;
};

const Rulebook& built_in_rulebook(Api api);

// A user's contract, whole or amending the built-in one. Both throw InputError.
Rulebook parse_rulebook(std::string_view bytes, const std::string& origin);
Rulebook load_rulebook(const std::filesystem::path& file);

// The proposal for this API if there is one, else the built-in contract.
const Rulebook& rulebook_for(Api api, const std::vector<Rulebook>& proposals);

// The same for a target, whose `runtime` is as in DeviceInfo.
Rulebook rulebook_on(Api api, std::string_view runtime, const std::vector<Rulebook>& proposals);

}  // namespace fenceline
