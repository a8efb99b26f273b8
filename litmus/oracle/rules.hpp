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

#include "litmus/vocabulary.hpp"

namespace fenceline {

// docs/contracts.md says where each applies.
enum class Rule {
  // Threads and atomics.
  program_order,
  block_barrier,
  join,
  release_acquire,
  release_sequence,
  host_device_atomics,
  cumulativity,
  coherence,
  racing_access,
  single_copy_atomicity,
  atomicity,
  mapped_rmw,
  seq_cst,
  fence_sc,
  no_thin_air,
  availability,
  availability_chain,
  acyclicity,
  // Queues and the host's calls.
  submit,
  queue_order,
  null_stream,
  null_stream_sync,
  event,
  event_sync,
  queue_sync,
  callback,
  write_value,
  unfenced_write,
  wait_value,
  wait_on_memory,
  stream_barrier,
  transfer_flag,
  signal,
  signal_query,
  // Dependent launch.
  grid_wait,
  trigger,
  trigger_fence,
  overlap_inherits,
  non_coherent_load,
  // Copies.
  blocking_copy,
  small_upload,
  pageable_upload,
  device_copy,
  managed_copy,
  pageable_in_order,
  pageable_on_return,
  host_copy,
  dma,
  dma_dependency,
  // Making writes available, apart from ordering them.
  execution_order,
  device_release,
  device_acquire,
  system_release,
  system_acquire,
  completion_publishes,
  published_flag,
  plain_flag,
  marker,
  // Memory that is not simply coherent.
  noncoherent_flag,
  noncoherent_wait,
  noncoherent_event,
  noncoherent_submit,
  flush,
  invalidate,
  unflushed_write,
  noncoherent_atom,
  write_combined,
  // Whether waits end.
  work_finishes,
  thread_progress,
  poll_progress,
  wait_progress,
  queue_progress,
  kernel_progress,
};

inline constexpr std::size_t rule_count = static_cast<std::size_t>(Rule::kernel_progress) + 1;

std::string_view rule_id(Rule rule);
std::vector<Rule> all_rules();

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
  bool operator==(const RuleSet&) const = default;

 private:
  static constexpr std::size_t word_of(Rule rule) { return static_cast<std::size_t>(rule) / 64; }
  static constexpr std::uint64_t bit_of(Rule rule) { return std::uint64_t{1} << (static_cast<unsigned>(rule) % 64); }

  std::array<std::uint64_t, (rule_count + 63) / 64> words_{};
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

// One API's contract. A rule that it does not list never holds.
struct Rulebook {
  Api api = Api::cpu;
  std::string name;
  std::map<std::string, Citation> sources;
  std::map<Rule, Clause> clauses;
  std::string proposal;  // the user's file as plain JSON; empty for a built-in contract

  // The rules with this standing or a stronger one.
  [[nodiscard]] RuleSet down_to(Standing weakest) const;
};

const Rulebook& built_in_rulebook(Api api);

// A user's contract, whole or amending the built-in one. Both throw InputError.
Rulebook parse_rulebook(std::string_view bytes, const std::string& origin);
Rulebook load_rulebook(const std::filesystem::path& file);

// The proposal for this API if there is one, else the built-in contract.
const Rulebook& rulebook_for(Api api, const std::vector<Rulebook>& proposals);

}  // namespace fenceline
