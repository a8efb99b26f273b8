#include "campaign/reduction/proved_reductions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "apis/apis.hpp"
#include "campaign/reduction/thread_reductions.hpp"
#include "edits/minimal_form.hpp"
#include "edits/removal.hpp"
#include "generate/coverage.hpp"
#include "litmus/ir/sites.hpp"
#include "litmus/validate/validate.hpp"
#include "oracle/judgement.hpp"
#include "reachability/untestable.hpp"
#include "support/stable_sort.hpp"

namespace fenceline {
namespace {

std::size_t payload_read_by(const Step& step) { return step.op == Op::check ? step.location : step.source; }

// Whether `reader` reads what `writer` left. A reader that names no write expects the only one that there is.
bool reads_from(const Step& reader, const Step& writer) {
  return payload_read_by(reader) == writer.location && (reader.expect.empty() || reader.expect == writer.tag);
}

void change_readers(Case& source, const Step& writer, const std::function<void(Step&)>& change) {
  change_each_step(source, [&](Step& step) {
    if (reads_from(step, writer)) change(step);
  });
}

// And the readers of what those copied, in turn.
void erase_readers(Case& source, const Step& writer) {
  while (true) {
    const std::vector<Placed> steps = placed_steps(source);
    const auto reader = std::ranges::find_if(steps, [&](const Placed& each) { return reads_from(each.step, writer); });
    if (reader == steps.end()) return;
    const Step erased = reader->step;
    erase_step(source, reader->at);
    if (erased.op == Op::copy) erase_readers(source, erased);
  }
}

bool is_on_payload(const Case& source, const Step& step) {
  return step.location != no_index && source.memory[step.location].is_payload;
}

std::set<std::uint64_t> starts_in_payloads(const Case& source) {
  std::set<std::uint64_t> starts;
  for_each_step(source, [&](const Step& step) {
    if (is_on_payload(source, step)) starts.insert(step.offset);
  });
  return starts;
}

class Reshaper {
 public:
  Reshaper(const Case& source, const Rulebook& rules) : case_(source), rules_(rules) {}

  std::vector<Smaller> reshape() && {
    for (const Placed& placed : placed_steps(case_)) {
      const Step& step = placed.step;
      const bool is_updated_whole = placed.parent != nullptr && !placed.parent->updated.empty();
      if (step.location == no_index || !case_.memory[step.location].is_payload || is_updated_whole) continue;
      if (step.op == Op::check) offer_without(placed, "", [](Case& /*edited*/) {});
      if (writes(step.op)) offer_without_write(placed);
    }
    offer_plainer_submission();
    offer_plainer_calls();
    offer_plainer_allocation();
    offer_plainer_ranges();
    offer_without_leading_bytes();
    offer_plainer_memory();
    return std::move(found_);
  }

 private:
  void offer_without_write(const Placed& placed) {
    const Step& write = placed.step;
    offer_without(placed, ", and whatever reads it", [&](Case& edited) { erase_readers(edited, write); });
    offer_without(placed, ", and read the first content", [&](Case& edited) {
      edited.memory[write.location].fresh = true;
      change_readers(edited, write, [](Step& reader) { reader.expect = "initial"; });
    });
    if (write.op != Op::copy) return;
    offer_without(placed, ", and read its source", [&](Case& edited) {
      change_readers(edited, write, [&](Step& reader) {
        (reader.op == Op::check ? reader.location : reader.source) = write.source;
        reader.expect = write.expect;
      });
    });
    if (placed.parent == nullptr) return;
    offer(fmt::format("check the source of the copy at {} in its place", placed.path), [&](Case& edited) {
      edited.agents[placed.at.agent].steps[placed.at.top].steps[placed.at.inner] = {{.op = Op::check,
                                                                                     .location = write.source,
                                                                                     .offset = write.offset,
                                                                                     .bytes = write.bytes,
                                                                                     .expect = write.expect,
                                                                                     .order = Order::plain}};
      erase_readers(edited, write);
    });
  }

  void offer_plainer_submission() {
    const auto drop_updates = [](Case& edited) {
      change_each_step(edited, [](Step& step) { step.updated.clear(); });
      for (Agent& agent : edited.agents) agent.update_by = UpdateBy::node;
      edited.reuse.graphs = true;
    };
    offer("launch the same graphs in every round", drop_updates);
    const auto launch_once = [](Case& edited) {
      for (Agent& agent : edited.agents) agent.launches = 1;
    };
    offer("launch each graph once", launch_once);
    offer("take every step out of its subgraph", [](Case& edited) {
      change_each_step(edited, [](Step& step) {
        step.subgraph = Subgraph::none;
        std::erase_if(step.steps, [](const Step& inner) { return inner.op == Op::set_condition; });
      });
    });
    offer("submit every queue eagerly", [&](Case& edited) {
      drop_updates(edited);
      launch_once(edited);
      for (Agent& agent : edited.agents) agent.submit = Submit::eager;
    });
    offer("make every queue independent", [](Case& edited) {
      for (Agent& agent : edited.agents) agent.kind = QueueKind::independent;
    });
  }

  void offer_plainer_calls() {
    offer("give every queue the normal priority", [](Case& edited) {
      for (Agent& agent : edited.agents) agent.priority = Priority::normal;
    });
    offer("give each record its own event", [](Case& edited) {
      for (std::size_t record = 0; record < edited.events.size(); ++record) {
        while (event_object(edited.events, record) != record) edited.events[record] += '_';
      }
    });
    const auto offer_for_each_step = [&](const char* change, void (*edit)(Step&)) {
      offer(change, [&](Case& edited) { change_each_step(edited, edit); });
    };
    offer_for_each_step("make no event a timing event", [](Step& step) { step.is_timing = false; });
    offer_for_each_step("wait in place of each query", [](Step& step) { step.queries = false; });
    offer_for_each_step("let every barrier cover all accesses", [](Step& step) {
      if (step.op == Op::barrier && (step.options.masks || step.location != no_index)) step = {{.op = Op::barrier}};
    });
  }

  void offer_plainer_allocation() {
    offer("allocate every block before the round", [](Case& edited) {
      const std::vector<Placed> steps = placed_steps(edited);
      std::vector<Position> calls;
      for (const Placed& placed : steps) {
        if (calls_allocator(placed.step.op)) calls.insert(calls.begin(), placed.at);
      }
      for (const Position& at : calls) erase_step(edited, at);
    });
    offer("give the pool its default policies", [](Case& edited) { edited.pool_reuse = default_pool_reuse; });
  }

  void offer_plainer_ranges() {
    offer("keep only the first row of each step", [](Case& edited) {
      change_each_step(edited, [](Step& step) {
        step.rows = 1;
        step.pitch = step.source_pitch = 0;
      });
    });
    offer("copy each byte to its own offset", [](Case& edited) {
      change_each_step(edited, [](Step& step) {
        step.shift = 0;
        if (step.op == Op::copy) step.source_pitch = step.pitch;
      });
    });
    offer("take whole words", [](Case& edited) {
      change_each_step(edited, [](Step& step) {
        if (step.location == no_index || step.rows > 1 || step.shift != 0) return;
        step.take_words_of(step);
        step.element_bytes = 4;
      });
    });
  }

  // Up to where the last step starts, or else up to where the first does.
  void offer_without_leading_bytes() {
    const std::set<std::uint64_t> starts = starts_in_payloads(case_);
    if (starts.empty()) return;
    for (const std::uint64_t cut : {*starts.rbegin(), *starts.begin()}) {
      std::optional<Smaller> shorter = without_leading_bytes(case_, cut);
      if (shorter) offer(std::move(shorter->change), [&](Case& edited) { edited = shorter->source; });
    }
  }

  void offer_plainer_memory() {
    for (std::size_t index = 0; index < case_.memory.size(); ++index) {
      const Location& location = case_.memory[index];
      if (!location.is_payload) continue;
      const MemoryKind plain = is_host_memory(location.kind) ? MemoryKind::host : MemoryKind::device;
      offer(fmt::format("put {} in {} memory", location.name, name_of(plain)),
            [&](Case& edited) { edited.memory[index].kind = plain; });
    }
  }

  void offer_without(const Placed& placed, std::string_view and_then, const std::function<void(Case&)>& mend) {
    offer(fmt::format("remove the {} at {}{}", name_of(placed.step.op), placed.path, and_then), [&](Case& edited) {
      erase_step(edited, placed.at);
      mend(edited);
    });
  }

  void offer(std::string change, const std::function<void(Case&)>& edit) {
    Case edited = case_;
    try {
      edit(edited);
      if (edited == case_) return;
      erase_unused(edited);
    } catch (const ValidationError&) {
      return;  // its submissions no longer add up
    }
    std::mt19937_64 random(found_.size());
    std::optional<Case> minimal = minimal_form(std::move(edited), api_, rules_, random);
    if (!minimal || why_untestable(*minimal)) return;
    const Plan plan = lower(*minimal, api_);
    if (combinations_of(plan).empty()) return;
    const Races races = races_of(plan, rules_);
    if (races != Races::none && races > races_of(lower(case_, api_), rules_)) return;
    found_.push_back({std::move(change), std::move(*minimal)});
  }

  const Case& case_;
  const Rulebook& rules_;
  const ApiDescriptor& api_ = descriptor_of(rules_.api);
  std::vector<Smaller> found_;
};

}  // namespace

std::optional<Smaller> without_leading_bytes(const Case& source, std::uint64_t cut) {
  const std::set<std::uint64_t> starts = starts_in_payloads(source);
  if (cut % 4 != 0 || starts.empty() || cut > *starts.rbegin()) return std::nullopt;
  Case edited = source;
  bool loses_a_step = false;
  change_each_step(edited, [&](Step& step) {
    if (!is_on_payload(source, step)) return;
    loses_a_step |= step.offset + step.bytes <= cut;
    const std::uint64_t end = step.offset + step.bytes - cut;
    step.offset = std::max(step.offset, cut) - cut;
    step.bytes = end - step.offset;
  });
  if (loses_a_step) return std::nullopt;
  for (Location& location : edited.memory) location.bytes -= location.is_payload ? cut : 0;
  return Smaller{fmt::format("cut the first {} bytes off the payloads", cut), std::move(edited)};
}

std::vector<Smaller> proved_reductions(const Case& source, const Rulebook& rules) {
  if (lower(source, rules.api).has_threads) return thread_reductions(source);
  std::vector<Smaller> found = Reshaper(source, rules).reshape();
  bool has_thread_constructs = std::ranges::any_of(source.memory, [](const Location& location) {
    return location.is_shared() || location.bytes < 4 || !location.follows.empty();
  });
  for_each_step(source, [&](const Step& step) {
    has_thread_constructs |=
        step.op == Op::branch || step.op == Op::control_barrier || step.address_register != no_index;
  });
  if (has_thread_constructs) std::ranges::move(thread_reductions(source), std::back_inserter(found));
  stable_sort_by(found, [](const Smaller& smaller) { return count_steps(smaller.source); });
  return found;
}

}  // namespace fenceline
