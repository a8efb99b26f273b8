#include "runners/hsa/packet_listing.hpp"

#include <fmt/format.h>

#include "runners/harness/limits.hpp"
#include "runners/hsa/packets.hpp"

namespace fenceline::hsa {
namespace {

// Stands in for the runtime: a handle is a place in a list of names.
class Lister {
 public:
  explicit Lister(const Plan& plan) : plan_(plan) {}

  std::string list(const std::vector<Action>& actions) {
    std::string text;
    for (const Action& action : actions) {
      text += action.path + (action.repeat > 1 ? fmt::format(", {} times\n", action.repeat) : "\n");
      if (action.op == Op::batch) {
        text += list(action.actions);
        continue;
      }
      std::vector<Packet> packets;
      append_step(packets, action, referents(action));
      for (const Packet& packet : packets) {
        text += fmt::format("  {}\n", describe(packet, [&](std::uint64_t handle) { return names_.at(handle - 1); }));
      }
    }
    return text;
  }

 private:
  Referents referents(const Action& action) {
    if (action.kernel != no_index) {
      const Shape shape = launch_shape(plan_, action, {}, {});
      return {.dispatch = {.kernel_object = handle(plan_.kernels[action.kernel].name),
                           .blocks = shape.blocks,
                           .threads = shape.threads}};
    }
    if (is_detour(action)) {
      const std::string_view what = name_of(action.op);
      return {.signal = {handle(fmt::format("{}.start", what))}, .resumed = {handle(fmt::format("{}.end", what))}};
    }
    if (action.event != no_index) return {.signal = {handle(plan_.events[action.event])}};
    if (action.signal_count == 0) return {};
    return {.signal = {handle(fmt::format("{}.write{}", plan_.memory[action.location].name, action.signal_count))}};
  }

  std::uint64_t handle(std::string name) {
    names_.push_back(std::move(name));
    return names_.size();
  }

  const Plan& plan_;
  std::vector<std::string> names_;
};

}  // namespace

std::vector<Listing> list_packets(const Plan& plan) {
  std::vector<Listing> listings;
  for (const Phase& phase : plan.phases) {
    const char* rounds = &phase == &plan.phases.front() ? "an odd" : "an even";
    for (const Actor& actor : phase.actors) {
      if (actor.on != AgentKind::queue || actor.actions.empty()) continue;
      listings.push_back({fmt::format("{}: AQL packets of {} round, at the first launch shape tried", actor.name,
                                      plan.phases.size() > 1 ? rounds : "a"),
                          Lister(plan).list(actor.actions)});
    }
  }
  return listings;
}

}  // namespace fenceline::hsa
