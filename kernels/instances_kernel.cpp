// Each thread runs one agent in one instance, or in a resident kernel in one instance after another.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "kernels/access_keeper.hpp"
#include "kernels/collective_writer.hpp"
#include "kernels/instance_kernels.hpp"
#include "kernels/instance_parts.hpp"
#include "kernels/step_writer.hpp"

namespace fenceline {
namespace {

constexpr std::uint32_t line_words = 32;
constexpr std::uint32_t most_pacing_spins = 1U << 16;  // in case the clock stands still
constexpr std::size_t most_prefetches = 4;             // of one agent
constexpr const char* shuffled = "(j * a.shuffle & a.per_set - 1u)";

class InstancesWriter {
 public:
  InstancesWriter(const Plan& plan, const InstanceShape& shape, const Dialect& dialect)
      : plan_(plan),
        shape_(shape),
        dialect_(dialect),
        steps_(plan, dialect, ParameterNames(plan), out_, StepWriter::Of::instance) {}

  std::string write() {
    if (plan_.has_peers) leave_blocks_of_peers(out_, shape_);
    out_.add("const u32 set = block / a.set_blocks, epoch = a.epoch;");
    declare_placement(out_, shape_, shape_.is_collective);
    if (shape_.is_collective) {
      for (std::uint32_t block = 0; block < shape_.layout.positions.size(); ++block) write_block(block);
      write_idle_blocks(out_, plan_, shape_, dialect_);
      write_noise();
      return out_.text();
    }
    out_.add("if (j >= a.per_set) return;");
    for (std::size_t nth = 0; nth < shape_.threads.size(); ++nth) write_agent(nth);
    if (!shape_.is_resident()) write_noise();
    return out_.text();
  }

 private:
  void write_agent(std::size_t nth) {
    const std::size_t agent = shape_.threads[nth];
    const PlannedAgent& planned_agent = plan_.phases.front().agents[agent];
    const ThreadPlacement& placement = planned_agent.placement;
    out_.open(fmt::format("{}if (placement == {}u)", nth == 0 ? "" : "else ", placement_number(shape_, placement)));
    out_.line("// agent {}: block {}, warp {}", agent, placement.block, placement.warp);
    const char* within_set = (placement.block + placement.warp) % 2 == 1 ? shuffled : "j";
    if (shape_.is_resident()) {
      open_iterations(nth == 0);
      out_.line("const u32 i = iteration * a.per_set + {};", within_set);
    } else {
      declare_instance(placement.cluster, within_set);
    }
    declare_places(out_, plan_, shape_, {&planned_agent});
    write_stress(nth);
    steps_.declare_locals(planned_agent.steps, agent);
    for (const PlannedStep& step : planned_agent.steps) steps_.write(step, true);
    store_results(agent, planned_agent);
    steps_.use_other_values(planned_agent.steps);
    if (shape_.is_resident()) out_.close();
    out_.close();
  }

  void write_block(std::uint32_t block) {
    out_.open(
        fmt::format("{}if (block % a.set_blocks == {}u)", block == 0 ? "" : "else ", shape_.layout.positions[block]));
    CollectiveWriter collective(plan_, shape_, dialect_, out_, block);
    const std::vector<const PlannedAgent*> agents = collective.agents();
    declare_instance(agents.front()->placement.cluster,
                     fmt::format("(({}u + warp) % 2u == 1u ? {} : j)", block, shuffled));
    declare_places(out_, plan_, shape_, agents);
    collective.declare_locals();
    collective.load_shared_memory();
    collective.for_each_agent([&](const CollectiveWriter::Member& member) {
      write_stress(static_cast<std::size_t>(std::ranges::find(shape_.threads, member.agent) - shape_.threads.begin()));
    });
    collective.write_steps();
    collective.store_shared_memory();
    collective.for_each_agent([&](CollectiveWriter::Member& member) {
      store_results(member.agent, *member.planned);
      member.writer.use_other_values(member.planned->steps);
    });
    out_.close();
  }

  void declare_instance(std::uint32_t cluster, std::string_view within_set) {
    out_.line("const u32 lead = 1u << (a.leads >> {} & 15u) >> 1;", cluster % Arrangement::tuned_agents * 4);
    out_.line("const u32 i = (set + lead) * a.per_set + {} & a.instances - 1u;", within_set);
  }

  // The kernel never waits for a host, so it ends whatever they do.
  void open_iterations(bool sets_pace) {
    out_.add("const u64 began = now();");
    out_.open("for (u32 iteration = 0; iteration * a.per_set < a.instances; ++iteration)");
    out_.line("for (u32 spins = 0; now() - began < u64(iteration) * a.period && spins < {}u; ++spins) {{}}",
              most_pacing_spins);
    if (sets_pace) out_.line("if (j == 0) {}", dialect_.store({.pointer = {"pace"}}, "iteration + 1u"));
  }

  // Scratch memory holds only zeros, but the compiler cannot know that, so each load holds up what follows.
  void write_stress(std::size_t nth) {
    // Each instruction counts in the fastest launches, which have none of this.
    out_.open(shape_.is_resident() ? "" : "if ((a.stress | a.disturbances) != 0)");
    out_.line("u32 pause = a.stress >> {} & 15u;", nth % Arrangement::tuned_agents * 4);
    if (!shape_.is_resident()) write_random_choices(plan_.phases.front().agents[shape_.threads[nth]]);
    out_.open("for (u32 k = pause; k != 0; --k)");
    load_scratch();
    out_.line("if (seen != 0) {}", dialect_.store(scratch("0"), "0u"));
    out_.close();
    if (!shape_.is_resident() && nth < Arrangement::tuned_agents) write_leading_store(nth);
    out_.close();
  }

  // Nothing waits for these stores. They keep a part of the cache busy while the test's own are on their way.
  void write_leading_store(std::size_t nth) {
    out_.open(fmt::format("if ({} == {}u)", disturbance_source(Arrangement::leading_store), nth + 1));
    out_.add("const u32 word = (set * 977u + thread) * 0x9e3779b1u >> 7;");
    const std::string bits = disturbance_source(Arrangement::leading_store_bits);
    out_.add(dialect_.store(scratch(fmt::format("{}u + (word & (1u << {}) - 1u)", scratch_words, bits)), "0u"));
    out_.close();
  }

  // A warp's threads share `random_bits`, which are new in each launch. So one launch tries many timings.
  void write_random_choices(const PlannedAgent& agent) {
    const std::string jitter = disturbance_source(Arrangement::jitter);
    out_.open(fmt::format("if (({} | {}) != 0)", jitter, disturbance_source(Arrangement::prefetch)));
    out_.add("u32 random_bits = (block * 32u + thread / 32u + epoch * 0x632be5abu) * 0x9e3779b1u;");
    out_.add("random_bits = (random_bits ^ random_bits >> 15) * 0x85ebca6bu;");
    out_.line("pause += random_bits >> 26 & {};", jitter);
    write_prefetches(agent);
    out_.close();
  }

  // A stale value can only come from a cache that had the line before the write. Each load is of the gap after the
  // instance's cell, which the knobs then leave, and so is no access to the test's memory.
  void write_prefetches(const PlannedAgent& agent) {
    std::vector<std::size_t> cells;
    for (const std::size_t cell : shape_.cells) {
      if (!plan_.memory[cell].is_shared() && std::ranges::count(agent.steps, cell, &PlannedStep::location) > 0)
        cells.push_back(cell);
    }
    cells.resize(std::min(cells.size(), most_prefetches));
    for (std::size_t nth = 0; nth < cells.size(); ++nth) {
      const Access gap{.pointer = pointer_to(plan_, cells[nth]),
                       .index = fmt::format("at{} + 1u", cells[nth]),
                       .scope = Scope::block};
      out_.open(fmt::format("if ((random_bits >> {} & {}) != 0)", 25 - nth, disturbance_source(Arrangement::prefetch)));
      out_.line("// prefetch\n{} seen;", gap.pointer.wide ? "u64" : "u32");
      out_.add(dialect_.load(gap, "seen"));
      // Never true, but it keeps the load, and waits for it.
      out_.line("if (seen * (a.set_blocks >> 16) != 0) {} = 0u;", dialect_.element({"results"}, "0"));
      out_.close();
    }
  }

  void write_noise() {
    out_.open("else");
    out_.open(fmt::format("for (u32 k = {}; k != 0; --k)", disturbance_source(Arrangement::noise)));
    load_scratch();
    out_.add(dialect_.store(scratch(fmt::format("(thread * {}u + k) % {}u", line_words + 1, scratch_words)), "seen"));
    out_.close();
    // These queue up on the way to a few lines, and so hold back some of the test's accesses and not others.
    out_.open(fmt::format("for (u32 k = {}; k != 0; --k)", disturbance_source(Arrangement::flood)));
    out_.add(dialect_.store(scratch(fmt::format("(set + k & {0}) * {1}u + thread % {1}u",
                                                disturbance_source(Arrangement::flood_mask), line_words)),
                            "0u"));
    out_.close();
    out_.close();
  }

  void load_scratch() {
    out_.add("u32 seen;");
    const std::string line = fmt::format("(block + k) * {}u % {}u", line_words, scratch_words);
    out_.add(dialect_.load(scratch(line), "seen"));
  }

  static Access scratch(std::string index) {
    return {.pointer = {"scratch"}, .index = std::move(index), .scope = Scope::device};
  }

  void store_results(std::size_t agent, const PlannedAgent& planned_agent) {
    if (std::ranges::count(shape_.results, agent, &ResultRow::agent) == 0) return;
    declare_late(out_, "key", fmt::format("epoch * {:#x}u", result_key_step), "a.set_blocks >> 16",
                 dialect_.element({"results"}, "0"));
    for (const ResultRow& result : shape_.results) {
      if (result.agent != agent) continue;
      if (result.reg == no_index) fold_waits(planned_agent);
      store_row(result.row, result.reg == no_index ? "status" : fmt::format("u32(r{})", result.reg));
      if (result.wide) store_row(result.row + 1, fmt::format("u32(r{} >> 32)", result.reg));
    }
  }

  void fold_waits(const PlannedAgent& agent) {
    for (const PlannedStep& step : agent.steps) {
      if (step.op != Op::await) continue;
      out_.line("if (wait{0} != {1}u) status |= wait{0} == {2}u ? {3}u : {4}u;", step.entry, entry::met_at_once,
                entry::expired, status::expired, status::polled);
    }
  }

  void store_row(std::uint32_t row, const std::string& value) {
    out_.line("{} = {} ^ key;", dialect_.element({"results"}, fmt::format("{}u * a.instances + i", row)), value);
  }

  const Plan& plan_;
  const InstanceShape& shape_;
  const Dialect& dialect_;
  SourceWriter out_;
  StepWriter steps_;
};

}  // namespace

KernelSource emit_instances_kernel(const Plan& plan, const InstanceShape& shape, const Dialect& dialect) {
  Signature signature = signature_of_instances(plan, shape, "instances");
  signature.numbers = {"epoch",   "instances", "set_blocks", "per_set",  "warp_bits",
                       "shuffle", "stress",    "spacings",   "scatters", "window"};
  signature.uses_clock = shape.is_resident() || shape.spinning_steps > 0;
  signature.pointers.insert(signature.pointers.end(), {{"results"}, {"scratch"}});
  if (shape.spinning_steps > 0) signature.pointers.push_back({"control"});
  if (shape.is_resident()) {
    signature.pointers.push_back({"pace"});
    signature.numbers.emplace_back("period");
  } else {
    signature.numbers.insert(signature.numbers.end(), {"leads", "disturbances"});
  }
  if (plan.has_peers) signature.numbers.emplace_back("gpu");
  return assemble(dialect, signature, InstancesWriter(plan, shape, dialect).write());
}

LaunchParameters instances_launch(const InstanceShape& shape, const Arrangement& arrangement,
                                  const InstanceAddresses& addresses, std::uint32_t epoch) {
  const std::uint32_t set_blocks = shape.set_blocks(arrangement.has_spare_blocks());
  const auto warp_bits = static_cast<std::uint32_t>(std::countr_zero(arrangement.threads / shape.warps));
  std::vector<std::uint32_t> numbers{epoch,
                                     arrangement.instances,
                                     set_blocks,
                                     arrangement.per_set,
                                     warp_bits,
                                     arrangement.shuffle,
                                     packed(arrangement.stress),
                                     packed(arrangement.spacing_bits),
                                     packed(arrangement.scatter),
                                     arrangement.window - 1};
  std::vector<std::uint64_t> pointers;
  pointers.reserve(shape.touched.size() + 4);
  for (const std::size_t location : shape.touched) pointers.push_back(addresses.locations[location]);
  pointers.insert(pointers.end(), {addresses.results, addresses.scratch});
  if (shape.spinning_steps > 0) pointers.push_back(addresses.control);
  if (shape.is_resident()) {
    pointers.push_back(addresses.pace);
    numbers.push_back(arrangement.period_ticks);
  } else {
    numbers.insert(numbers.end(), {packed(arrangement.lead_bits), packed_disturbances(arrangement)});
  }
  if (addresses.gpu) numbers.push_back(*addresses.gpu);
  const std::uint32_t sets = shape.is_resident() ? 1 : arrangement.instances / arrangement.per_set;
  return {.blocks = sets * set_blocks, .threads = arrangement.threads, .arguments = {pointers, numbers}};
}

}  // namespace fenceline
