#include "litmus/lowering/settled.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <span>

#include "litmus/lowering/draft.hpp"
#include "litmus/validate/flow.hpp"

namespace fenceline {
namespace {

// Which steps of one agent certainly see the effects of which. Hand-offs between agents are what is under test, so they
// never count.
class Ordering {
 public:
  Ordering(const Plan& plan, const Phase& phase, const StepSites& sites) : plan_(plan), phase_(phase), sites_(sites) {}

  [[nodiscard]] bool before(std::size_t first, std::size_t second) const {
    const StepSite& a = sites_[first];
    const StepSite& b = sites_[second];
    if (a.agent != b.agent || first >= second || a->is_async_copy() || b->is_async_copy()) return false;
    if (phase_.agents[a.agent].submitters != Submitters::at_most_one && a.top != b.top) return false;
    if (plan_.api->kernels.run_on_host) return true;
    if (!on_queue(a)) {
      // A blocking copy may return before its DMA ends, and does not drain write-combining buffers.
      return a->op != Op::copy && (b->op != Op::copy || !is_in(a, MemoryKind::host_write_combined));
    }
    // An asynchronous copy may read or write pageable memory as it is enqueued.
    if (is_in(a, MemoryKind::pageable) || is_in(b, MemoryKind::pageable)) return false;
    const std::vector<PlannedStep>& steps = phase_.agents[a.agent].steps;
    // The steps of one launch must also follow all those of the launch before.
    if (phase_.agents[a.agent].launches > 1 && std::ranges::any_of(steps, &PlannedStep::overlap)) return false;
    if (a.top < b.top) return plan_.api->keeps_order(std::span(steps).subspan(a.top, b.top - a.top + 1));
    if (a->block != b->block) return false;
    const auto weak_join = [](const StepSite& site) { return site->op == Op::join && site->scope < Scope::device; };
    const PlannedStep& both = steps[a.top];
    return std::none_of(&a, &b, weak_join) && (both.repeat == 1 || plan_.api->keeps_order({&both, 1}));
  }

  // Whether the harness sees what the step wrote, and the step sees what the harness armed.
  [[nodiscard]] bool is_coherent(std::size_t index) const {
    const StepSite& site = sites_[index];
    const PlannedStep& top = phase_.agents[site.agent].steps[site.top];
    if (site->is_async_copy()) return false;
    if (plan_.api->kernels.run_on_host) return true;
    if (!on_queue(site) || top.op == Op::callback) return !is_in(site, MemoryKind::host_noncoherent);
    if (site->source != no_index && may_be_undefined(site->source)) return false;
    if (!plan_.api->queues.has_packet_headers || site->op != Op::copy) return true;
    return top.engine == Engine::dma || top.header.acquire == Scope::system;
  }

  // A host's write to non-coherent memory can cost more than its own words: a flush writes whole atoms back, and an
  // invalidate that comes before the flush leaves its whole range undefined.
  [[nodiscard]] bool may_be_undefined(std::size_t location) const {
    if (!plan_.api->queues.has_cache_control || plan_.memory[location].kind != MemoryKind::host_noncoherent)
      return false;
    return std::ranges::any_of(sites_, [&](const StepSite& site) {
      return !on_queue(site) && writes(site->op) && site->location == location;
    });
  }

 private:
  [[nodiscard]] bool on_queue(const StepSite& site) const { return phase_.agents[site.agent].on == AgentKind::queue; }

  [[nodiscard]] bool is_in(const StepSite& site, MemoryKind kind) const {
    return plan_.memory[site->location].kind == kind ||
           (site->source != no_index && plan_.memory[site->source].kind == kind);
  }

  const Plan& plan_;
  const Phase& phase_;
  const StepSites& sites_;
};

// Works out what one slice of the payloads must hold once the round is over.
class Certainty {
 public:
  Certainty(const Plan& plan, const StepSites& sites, const Ordering& ordering, Flow& flow)
      : plan_(plan), sites_(sites), ordering_(ordering), flow_(flow) {}

  // What the location holds once the first so many of its writers have run; nothing if that is not certain.
  std::optional<Content> after(std::size_t location, std::span<const std::size_t> writers) {
    if (writers.empty()) {
      return plan_.memory[location].fresh ? std::optional(plan_.memory[location].initial) : std::nullopt;
    }
    const std::size_t last = writers.back();
    const auto is_overwritten = [&](std::size_t writer) { return writer == last || ordering_.before(writer, last); };
    if (!std::ranges::all_of(writers, is_overwritten) || !is_certain(last)) return std::nullopt;
    return flow_.left_by(last).content;
  }

 private:
  bool is_certain(std::size_t writer) {
    if (!ordering_.is_coherent(writer)) return false;
    const StepSite& site = sites_[writer];
    if (site->op != Op::copy) return true;
    // In a later launch, the source may hold what a later step of the launch before wrote.
    if (plan_.phases.front().agents[site.agent].launches > 1) return false;
    Flow& read = flow_.source_of(writer);
    const std::vector<std::size_t>& sources = read.writers(site->source);
    const auto later = std::ranges::lower_bound(sources, writer);
    const auto comes_after = [&](std::size_t other) {
      return ordering_.before(writer, other) && (!share_step(site, sites_[other]) || site.parent->repeat == 1);
    };
    const auto comes_before = [&](std::size_t other) { return ordering_.before(other, writer); };
    if (!std::all_of(sources.begin(), later, comes_before) || !std::all_of(later, sources.end(), comes_after))
      return false;
    const std::optional<Content> found =
        Certainty(plan_, sites_, ordering_, read).after(site->source, {sources.begin(), later});
    return found && flow_.as_copied(writer, *found) == flow_.left_by(writer).content;
  }

  const Plan& plan_;
  const StepSites& sites_;
  const Ordering& ordering_;
  Flow& flow_;
};

// Part of a word is left out, as another agent may write the rest of it.
void keep_whole_words(std::vector<Segment>& segments) {
  for (Segment& segment : segments) {
    segment.first = (segment.first + 3) / 4 * 4;
    segment.end = segment.end / 4 * 4;
  }
  std::erase_if(segments, [](const Segment& segment) { return segment.first >= segment.end; });
}

}  // namespace

void settle(Plan& plan, const Case& source, const std::vector<StepSites>& phases) {
  // A block is gone after the round, and one that is misused leaves nothing else certain either.
  if (plan.has_blocks()) return;
  const Origins origins(source);
  const std::vector<ByteRun> slices = slices_of(source, phases);
  for (std::size_t index = 0; index < phases.size(); ++index) {
    const StepSites& sites = phases[index];
    Phase& phase = plan.phases[index];
    const Ordering ordering(plan, phase, sites);
    std::map<std::size_t, std::vector<Segment>> checked;
    for (const StepSite& site : sites) {
      if (site->op != Op::check || ordering.may_be_undefined(site->location)) continue;
      // A kernel's shared memory is gone after it.
      if (site.parent == nullptr || !source.memory[site->location].is_shared()) checked[site->location];
    }
    for (const ByteRun& slice : slices) {
      Flow flow(source, sites, origins, slice);
      Certainty certainty(plan, sites, ordering, flow);
      for (auto& [location, segments] : checked) {
        if (slice.end > source.memory[location].bytes) continue;
        if (const auto content = certainty.after(location, flow.writers(location))) append(segments, slice, *content);
      }
    }
    for (auto& [location, segments] : checked) {
      keep_whole_words(segments);
      if (!segments.empty()) phase.settled.push_back({location, std::move(segments)});
    }
  }
}

}  // namespace fenceline
