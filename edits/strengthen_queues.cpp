// Barriers, packet headers, other notifications and other kinds of memory.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "edits/strengthen.hpp"
#include "litmus/ir/control_flow.hpp"
#include "litmus/ir/sites.hpp"
#include "support/text.hpp"

namespace fenceline {
namespace {

std::function<void(Case&)> giving_kind(std::size_t location, MemoryKind kind) {
  return [=](Case& source) { source.memory[location].kind = kind; };
}

class QueueStrengthener {
 public:
  explicit QueueStrengthener(Strengthenings& to) : to_(to), case_(to.source), api_(*to.plan.api) {}

  void add_all() {
    for (const Placed& placed : to_.steps) {
      move_notification(placed);
      if (placed.step.queries) {
        to_.add_change(placed, modifying(placed, fmt::format(R"(remove "poll" from {})", placed.path), 0,
                                         [](Step& step) { step.queries = false; }));
      }
      if (!placed.is_queued) continue;
      drop_options(placed);
      raise_header(placed);
      raise_or_add_barrier(placed);
      if ((placed.step.op == Op::barrier || placed.step.op == Op::wait) && api_.queues.has_barrier_masks)
        widen_barrier(placed);
      if (placed.parent == nullptr) change_notification(placed);
    }
    for (std::size_t location = 0; location < case_.memory.size(); ++location) {
      change_kind(location);
      if (to_.model.has(ModelTrait::link_atomics)) avoid_link_atomics(location);
    }
  }

 private:
  void restructure(Edit edit) { to_.list.push_back({std::move(edit), Means::restructure, false}); }

  void drop_options(const Placed& placed) {
    const auto drop = [&](std::string_view key, Means means, std::function<void(Step&)> modify) {
      to_.add_change(placed,
                     modifying(placed, fmt::format(R"(remove "{}" from {})", key, placed.path), 0, std::move(modify)),
                     means);
    };
    if (api_.own_options(placed.step.options).no_memory_barrier)
      drop("no_memory_barrier", Means::ordering, [](Step& step) { step.options.no_memory_barrier = false; });
    if (!placed.step.overlap) return;
    drop("overlap", Means::restructure, [](Step& step) { step.overlap = false; });
    to_.add_step(fmt::format("begin {} with await_previous", placed.path), {placed.at.agent, placed.at.top, 0},
                 {{.op = Op::await_previous}});
  }

  void raise_header(const Placed& placed) {
    const std::optional<PacketHeader> header = header_of(placed, to_.plan);
    if (!header) return;
    for (const bool release : {true, false}) {
      for (const Scope scope : {Scope::device, Scope::system}) {
        if ((release ? header->release : header->acquire) >= scope) continue;
        Edit edit = setting_header(placed, release, scope, 0);
        // The wider of the two stays, in whichever order they are applied.
        edit.changes.front().modify = [=](Step& step) {
          std::optional<Scope>& fence = release ? step.options.packet_release : step.options.packet_acquire;
          fence = std::max(fence.value_or(scope), scope);
        };
        to_.add_change(placed, std::move(edit));
      }
    }
    if (header->barrier) return;
    to_.add_change(placed, modifying(placed, fmt::format(R"(set "hsa": {{"barrier": true}} on {})", placed.path), 0,
                                     [](Step& step) { step.options.packet_barrier = true; }));
  }

  void raise_or_add_barrier(const Placed& placed) {
    const Step& step = placed.step;
    for (const Scope scope : {Scope::none, Scope::device, Scope::system}) {
      if (step.op == Op::barrier && step.scope < scope) {
        to_.add_change(placed, setting(placed, "scope", name_of(scope), 0,
                                       [=](Step& each) { each.scope = std::max(each.scope, scope); }));
      }
      // A stream is in order anyway.
      if (scope == Scope::none && !api_.queues.has_command_buffers && !api_.queues.has_packet_headers) continue;
      if (step.op == Op::barrier || placed.parent != nullptr) continue;
      to_.add_step(fmt::format("after {}, add a barrier of {}", placed.path,
                               scope == Scope::none ? "scope none" : fmt::format("{} scope", name_of(scope))),
                   position_after(placed.at), {{.op = Op::barrier, .scope = scope}});
    }
  }

  void widen_barrier(const Placed& placed) {
    if (placed.step.location != no_index) {
      to_.add_change(placed, modifying(placed, fmt::format(R"(remove "at" and its range from {})", placed.path), 0,
                                       [](Step& step) {
                                         step.location = no_index;
                                         step.offset = step.bytes = 0;
                                       }));
    }
    if (!placed.step.options.masks) return;
    for (const BarrierSideKeys& keys : barrier_sides) {
      const BarrierSide& side = (*placed.step.options.masks).*keys.side;
      for (const AccessingStage& stage : accessing_stages) {
        if (!side.names(stage.stage)) add_flags(placed, keys, stage.stage, std::nullopt);
        if (!side.covers_writes(stage)) add_flags(placed, keys, stage.stage, stage.write);
        // A read in the source mask does nothing.
        if (!side.covers_reads(stage) && keys.side == &BarrierMasks::destination)
          add_flags(placed, keys, stage.stage, stage.read);
      }
      if (std::ranges::none_of(to_.plan.memory, &Storage::is_grid)) continue;
      if (!side.names(indirect_stage.stage)) add_flags(placed, keys, indirect_stage.stage, std::nullopt);
      if (!side.covers_reads(indirect_stage) && keys.side == &BarrierMasks::destination)
        add_flags(placed, keys, indirect_stage.stage, indirect_stage.read);
    }
  }

  // An access comes with its stage, if the side lacks that.
  void add_flags(const Placed& placed, const BarrierSideKeys& keys, PipelineStage stage,
                 std::optional<AccessType> access) {
    std::vector<std::string> additions;
    if (!(placed.step.options.masks.value().*keys.side).names(stage))
      additions.push_back(fmt::format(R"("{}" to "{}")", name_of(stage), keys.stages));
    if (access) additions.push_back(fmt::format(R"("{}" to "{}")", name_of(*access), keys.accesses));
    to_.add_change(placed, modifying(placed, fmt::format("add {} of {}", fmt::join(additions, " and "), placed.path), 0,
                                     [=](Step& step) {
                                       if (!step.options.masks) return;
                                       BarrierSide& side = (*step.options.masks).*keys.side;
                                       if (!side.names(stage)) side.stages.add(stage);
                                       if (access) side.accesses.add(*access);
                                     }));
  }

  // Moves a step to the end of its list. That mends a flag that is set before its data, or a wait for what its own
  // agent writes later.
  void move_notification(const Placed& placed) {
    const auto writes_a = [&](const Step& step, bool payload) {
      const auto does = [&](const Step& each) {
        return writes(each.op) && case_.memory[each.location].is_payload == payload;
      };
      return does(step) || std::ranges::any_of(step.steps, does);
    };
    const std::vector<Step>& list = list_at(case_, placed.at);
    // Out of its if or loop it would be another step.
    if (nesting_of(list)[index_in_list(placed.at)] > 0) return;
    const bool notifies = writes_a(placed.step, false) && !writes_a(placed.step, true);
    const auto belongs_before = [&](const Step& later) {
      if (polls(placed.step.op)) return writes(later.op) && later.location == placed.step.location;
      return notifies && writes_a(later, true);
    };
    if (std::none_of(&placed.step + 1, list.data() + list.size(), belongs_before)) return;
    restructure({fmt::format("move {} to the end of its list", placed.path),
                 rank::moved_step,
                 {{Change::Kind::move_to_end, placed.at}}});
  }

  void change_notification(const Placed& placed) {
    const Step& step = placed.step;
    const bool on_cell = step.location != no_index && !case_.memory[step.location].is_payload;
    if (on_cell && (step.op == Op::write_value || step.op == Op::fill)) {
      restructure(storing_by_kernel(placed, Order::relaxed, rank::other_notification - 1));
      restructure(storing_by_kernel(placed, Order::release, rank::other_notification));
    }
    if (step.op == Op::wait_value) {
      Step kernel{{.op = Op::kernel}};
      kernel.steps.push_back({{.op = Op::await,
                               .location = step.location,
                               .bytes = step.bytes,
                               .value = step.value,
                               .order = Order::acquire,
                               .compare = step.compare}});
      restructure({fmt::format("after {}, add a kernel that awaits the same value with acquire", placed.path),
                   rank::other_notification,
                   {inserting(position_after(placed.at), kernel)}});
    }

    const Step& flag = step.op == Op::kernel && step.steps.size() == 1 ? step.steps[0] : step;
    const bool is_write =
        flag.op == Op::store || flag.op == Op::fill || flag.options.via.value_or(Via::timeline) != Via::timeline;
    if (!is_write || case_.memory[flag.location].is_payload || !step.updated.empty() || !flag.updated.empty()) return;
    const Step write{{.op = Op::write_value, .location = flag.location, .bytes = flag.bytes, .value = flag.value}};
    Edit edit = modifying(placed, fmt::format("replace {} with the API's own write_value", placed.path),
                          rank::other_notification, [=](Step& each) { each = write; });
    if (api_.queues.has_signal_objects && case_.memory[flag.location].kind != MemoryKind::signal) {
      edit.text += fmt::format(R"(, and give {} the kind "signal")", in_quotes(case_.memory[flag.location].name));
      edit.prepare = giving_kind(flag.location, MemoryKind::signal);
    }
    edit.replaces_step = true;
    restructure(std::move(edit));
  }

  void offer_kind(std::size_t location, MemoryKind kind) {
    restructure({fmt::format(R"(give {} the kind "{}")", in_quotes(case_.memory[location].name), name_of(kind)),
                 rank::other_memory,
                 {},
                 giving_kind(location, kind)});
  }

  void change_kind(std::size_t location) {
    const MemoryKind kind = case_.memory[location].kind;
    if (kind == MemoryKind::signal) return;
    if (kind != MemoryKind::device && kind != MemoryKind::host) offer_kind(location, MemoryKind::host);
    const auto waits_for_it = [&](const Placed& each) {
      return each.step.op == Op::wait_value && each.step.location == location;
    };
    if (to_.model.has(ModelTrait::signal_memory_waits) && std::ranges::any_of(to_.steps, waits_for_it))
      offer_kind(location, MemoryKind::signal);
  }

  // A GPU's rmw of system scope on mapped memory is atomic only on some platforms. It needs less scope, or other
  // memory.
  void avoid_link_atomics(std::size_t location) {
    const MemoryKind kind = case_.memory[location].kind;
    if (kind == MemoryKind::device) return;
    Edit narrowing{.rank = 1};
    std::vector<std::string_view> paths;
    bool is_modified = false;
    for (const Placed& placed : to_.steps) {
      const bool on_host = case_.agents[placed.at.agent].on == AgentKind::host ||
                           (placed.parent != nullptr && placed.parent->op == Op::callback);
      if (placed.step.op != Op::rmw || placed.step.location != location || on_host) continue;
      is_modified = true;
      if (placed.step.scope != Scope::system) continue;
      paths.emplace_back(placed.path);
      narrowing.changes.push_back({Change::Kind::modify, placed.at, [](Step& step) { step.scope = Scope::device; }});
    }
    if (!is_modified) return;
    narrowing.text = fmt::format(R"(set "scope": "device" on {})", fmt::join(paths, ", "));
    if (!paths.empty()) to_.list.push_back({std::move(narrowing), Means::ordering, false});
    offer_kind(location, MemoryKind::device);
    if (kind != MemoryKind::managed) offer_kind(location, MemoryKind::managed);
  }

  Strengthenings& to_;
  const Case& case_;
  const ApiDescriptor& api_;
};

}  // namespace

void strengthen_queues(Strengthenings& to) { QueueStrengthener(to).add_all(); }

}  // namespace fenceline
