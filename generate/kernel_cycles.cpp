#include "generate/kernel_cycles.hpp"

#include <algorithm>
#include <tuple>

#include "edits/thread_groups.hpp"
#include "generate/cycle.hpp"

namespace fenceline {
namespace {

// What a register holds if the if around its load is not taken. No cell ever has it.
constexpr std::uint64_t not_loaded = 99;

// How a thread's first access comes to follow the last one of the thread before.
enum class Handover {
  by_chance,  // the outcome says that it did
  guarded,    // the same, and the thread's other steps are in an if on what it read
  spin,       // it reads until it sees that write
  barrier,
};

struct Stage {
  Handover handover = Handover::by_chance;
  Scope with_last = Scope::device;  // what it shares with the thread before
  std::size_t first = 0;            // its accesses in the cycle
  std::size_t count = 0;
};

class KernelCycleWriter {
 public:
  KernelCycleWriter(const ApiDescriptor& api, RunBy run_by, Random& random)
      : api_(api), of_kernels_(run_by == RunBy::kernels), random_(random), bytes_(random.percent(15) ? 8 : 4) {}

  Case write() && {
    while (cycle_.empty() || has_an_idle_cell()) {
      draw_stages();
      writes_ = assign_values(cycle_);
    }
    draw_spins_and_guards();
    for (const Stage& stage : stages_) add_thread(case_, stage.with_last);
    add_cells();
    for (std::size_t thread = 0; thread < stages_.size(); ++thread) {
      if (stages_[thread].handover == Handover::barrier) add_barrier_before(thread);
      add_accesses_of(thread);
    }
    case_.exists = wanted_.condition();
    shuffle_threads();
    return std::move(case_);
  }

 private:
  void draw_stages() {
    cycle_.clear();
    stages_.assign(random_.pick({2U, 2U, 3U, 3U, 4U, 4U}), {});
    for (std::size_t thread = 1; thread < stages_.size() && !of_kernels_; ++thread) {
      const bool meets = random_.percent(40);
      if (meets) stages_[thread].handover = Handover::barrier;
      stages_[thread].with_last = draw_neighbourhood(api_, meets ? Scope::cluster : Scope::device, random_);
    }
    for (std::size_t thread = 0; thread < stages_.size(); ++thread) {
      Stage& stage = stages_[thread];
      const bool follows_a_barrier = stage.handover == Handover::barrier;
      const bool is_at_a_barrier = follows_a_barrier || next_handover(thread) == Handover::barrier;
      stage.first = cycle_.size();
      stage.count = is_at_a_barrier ? random_.pick({1U, 1U, 1U, 2U}) : random_.pick({1U, 2U, 2U, 2U, 2U, 2U, 3U});
      for (std::size_t nth = 0; nth < stage.count; ++nth) {
        cycle_.push_back({.agent = thread,
                          .is_write = random_.percent(50),
                          .starts_a_location = (nth > 0 || follows_a_barrier) && random_.percent(85)});
      }
    }
    for (const Stage& stage : stages_) {
      if (stage.handover == Handover::barrier) continue;
      CycleAccess& earlier = access_before(stage);
      CycleAccess& later = cycle_[stage.first];
      // Most hand-overs of real code are a write that a read sees. No edge between threads joins two reads.
      if (stage.first > 0 && random_.percent(50)) std::tie(earlier.is_write, later.is_write) = std::pair(true, false);
      if (!earlier.is_write && !later.is_write) (random_.percent(50) ? earlier : later).is_write = true;
    }
  }

  // Between two edges that both change the location, an access would only stand in the way.
  [[nodiscard]] bool has_an_idle_cell() const {
    std::vector<bool> is_idle(writes_.size(), true);
    for (const Stage& stage : stages_) {
      if (stage.handover != Handover::barrier) is_idle[cycle_[stage.first].location] = false;
    }
    return std::ranges::count(is_idle, true) > 0;
  }

  void draw_spins_and_guards() {
    for (std::size_t thread = 1; thread < stages_.size(); ++thread) {
      Stage& stage = stages_[thread];
      const CycleAccess& read = cycle_[stage.first];
      if (stage.handover == Handover::barrier || read.is_write) continue;
      // Where the cycle is opened, a read is to find the initial value. A spin for that would be too late for good.
      const bool is_sure_to_come =
          writes_[read.location] == 1 && read.value == 1 && stages_[thread - 1].handover != Handover::guarded;
      if (is_sure_to_come && !of_kernels_ && random_.percent(45)) {
        stage.handover = Handover::spin;
      } else if (stage.count > 1 && random_.percent(55)) {
        stage.handover = Handover::guarded;
      }
    }
  }

  // A warp runs its lanes' branches in the order of the file. If that were always the order of the hand-overs too, a
  // barrier that does nothing would pass.
  void shuffle_threads() {
    for (std::size_t last = case_.agents.size() - 1; last > 0; --last) {
      const std::size_t other = random_.below(last + 1);
      std::swap(case_.agents[last], case_.agents[other]);
      for (Observable& observable : case_.exists.observables) {
        if (observable.kind == Observable::Kind::reg && (observable.agent == last || observable.agent == other))
          observable.agent = last + other - observable.agent;
      }
    }
  }

  CycleAccess& access_before(const Stage& stage) { return cycle_[(stage.first + cycle_.size() - 1) % cycle_.size()]; }

  [[nodiscard]] Handover next_handover(std::size_t thread) const {
    return thread + 1 < stages_.size() ? stages_[thread + 1].handover : Handover::by_chance;
  }

  // A cell may be plain if its users come one after another in every execution.
  void add_cells() {
    for (std::size_t cell = 0; cell < writes_.size(); ++cell) {
      std::vector<std::size_t> users;
      bool is_a_flag = false;
      for (std::size_t at = 0; at < cycle_.size(); ++at) {
        if (cycle_[at].location != cell) continue;
        const Stage& stage = stages_[cycle_[at].agent];
        users.push_back(cycle_[at].agent);
        is_a_flag |= at == stage.first && at > 0 && stage.handover != Handover::barrier;
      }
      Scope of_users = Scope::warp;
      bool is_ordered = !is_a_flag;
      for (std::size_t thread = users.front() + 1; thread <= users.back(); ++thread) {
        of_users = std::max(of_users, stages_[thread].with_last);
        is_ordered &= stages_[thread].handover >= (thread == users.back() ? Handover::guarded : Handover::spin);
      }
      add_cell(case_, of_users, bytes_, random_);
      is_plain_.push_back(is_ordered && random_.percent(70));
      if (writes_[cell] > 1) wanted_.add_cell(case_, cell, writes_[cell]);
    }
  }

  // The threads before this one have all their accesses by now, and the others none.
  void add_barrier_before(std::size_t thread) {
    const Scope shared = stages_[thread].with_last;
    const Scope among = shared == Scope::warp && random_.percent(25) ? Scope::block : shared;
    Step barrier{{.op = Op::control_barrier, .value = number_value(0), .order = Order::acq_rel, .among = among}};
    barrier.scope = random_.percent(60) ? among : Scope::device;
    std::vector<std::size_t> members = group_of(case_, thread, among);
    const bool may_differ = api_.kernels.has_named_barriers && shared == Scope::block;
    const bool is_named = may_differ && random_.percent(50);
    if (is_named) {
      barrier.value.number = thread;
      members = group_of(case_, thread - 1, Scope::warp);
      std::ranges::copy(group_of(case_, thread, Scope::warp), std::back_inserter(members));
    }
    const bool producers_go_on = is_named && random_.percent(60);
    for (const std::size_t member : members) {
      barrier.waits = member >= thread || !producers_go_on;
      case_.agents[member].steps.push_back(barrier);
    }
  }

  void add_accesses_of(std::size_t thread) {
    const Stage& stage = stages_[thread];
    std::vector<Step>& steps = case_.agents[thread].steps;
    const bool uses_fences = random_.percent(45);
    const bool has_seq_cst = api_.kernels.seq_cst != SeqCst::refused;
    const Step fence{{.op = Op::fence, .order = has_seq_cst ? Order::seq_cst : Order::acq_rel, .scope = Scope::device}};
    std::size_t branch = no_index;
    std::size_t last_read = no_index;  // its register
    std::uint64_t last_value = 0;
    for (std::size_t nth = 0; nth < stage.count; ++nth) {
      const CycleAccess& access = cycle_[stage.first + nth];
      const bool is_spin = nth == 0 && stage.handover == Handover::spin;
      const bool is_awaited = nth + 1 == stage.count && next_handover(thread) == Handover::spin;
      Step step = step_for(access, is_spin, uses_fences);
      if (uses_fences && (nth > 0 || stage.handover == Handover::barrier)) steps.push_back(fence);
      if (last_read != no_index && random_.percent(15)) step.address_register = last_read;
      if (last_read != no_index && step.op == Op::store && !is_awaited && random_.percent(35)) {
        const std::size_t result = add_register(case_.agents[thread]);
        steps.push_back(computing(result, register_value(last_read), RmwKind::bit_xor,
                                  number_value(last_value ^ access.value), bytes_));
        step.value = register_value(result);
      }
      if (is_spin) {
        add_loop(steps, {step}, register_equals(step.into, number_value(access.value)));
      } else {
        steps.push_back(step);
      }
      if (step.into != no_index && branch != no_index) {
        steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(branch++),
                     computing(step.into, number_value(not_loaded), RmwKind::add, number_value(0), bytes_));
      }
      if (!access.is_write) std::tie(last_read, last_value) = std::pair(step.into, access.value);
      if (nth == 0 && stage.handover == Handover::guarded) {
        branch = steps.size();
        steps.push_back({{.op = Op::branch, .condition = register_equals(step.into, number_value(access.value))}});
      }
    }
    if (branch != no_index) steps.insert(steps.end(), {{{.op = Op::otherwise}}, {{.op = Op::end_branch}}});
    if (uses_fences && next_handover(thread) == Handover::barrier) steps.push_back(fence);
  }

  // Also adds what it must read to the outcome.
  Step step_for(const CycleAccess& access, bool is_spin, bool uses_fences) {
    Step step = accessing(access.is_write ? Op::store : Op::load, case_, access.location);
    if (access.is_write) step.value.number = access.value;
    const bool is_plain = is_plain_[access.location];
    if (!is_plain && random_.percent(is_spin ? 45 : 25)) {
      step.op = Op::rmw;
      access.is_write ? make_updating(step, access.value) : make_reading(step, access.value, is_spin);
    }
    // An update's result depends on what it finds, and so does not by itself tell its place in the coherence order.
    const bool reads = !access.is_write || (step.op == Op::rmw && writes_[access.location] > 1 && random_.percent(70));
    if (reads) step.into = add_register(case_.agents[access.agent]);
    if (reads && !is_spin)
      wanted_.add_register(case_, access.agent, step.into, access.value - (access.is_write ? 1 : 0));
    step.options.is_reduction =
        step.op == Op::rmw && !reads && uses_old_value(step.rmw) && has_reductions(api_) && random_.percent(60);
    if (is_plain) {
      step.order = Order::plain;
      step.scope = step.default_scope();
    } else if (!uses_fences) {
      step.order = strongest_order(step);
    }
    return step;
  }

  [[nodiscard]] Order strongest_order(const Step& step) const {
    if (step.options.is_reduction) return Order::release;
    if (api_.kernels.seq_cst != SeqCst::refused) return Order::seq_cst;
    if (step.op == Op::rmw) return Order::acq_rel;
    return step.op == Op::store ? Order::release : Order::acquire;
  }

  // An rmw that turns value - 1 into `value`.
  void make_updating(Step& step, std::uint64_t value) {
    using enum RmwKind;
    const std::uint64_t old = value - 1;
    std::vector<std::pair<RmwKind, std::uint64_t>> forms{{exchange, value}, {cas, value},           {add, 1},
                                                         {sub, UINT32_MAX}, {bit_xor, old ^ value}, {bit_or, value},
                                                         {max, value}};
    if (api_.kernels.has_wrapping_atomics && bytes_ == 4) forms.insert(forms.end(), {{inc, not_loaded}, {dec, value}});
    std::erase_if(forms, [&](const auto& form) { return applied(form.first, old, form.second, bytes_) != value; });
    std::tie(step.rmw, step.value.number) = random_.pick(forms);
    if (step.rmw == cas) step.expected = number_value(old);
  }

  // An rmw that leaves `value` as it is. A spin's is a cas, which writes nothing while it fails.
  void make_reading(Step& step, std::uint64_t value, bool is_spin) {
    using enum RmwKind;
    step.rmw = is_spin ? cas : random_.pick({cas, add, sub, bit_or, bit_xor, max, bit_and, min});
    step.value.number = step.rmw == bit_and || step.rmw == min ? UINT32_MAX : 0;
    if (step.rmw == cas) step.value = step.expected = number_value(value);
  }

  const ApiDescriptor& api_;
  bool of_kernels_;
  Random& random_;
  std::uint64_t bytes_;  // of every cell
  std::vector<Stage> stages_;
  std::vector<CycleAccess> cycle_;
  std::vector<std::uint64_t> writes_;  // by cell
  std::vector<bool> is_plain_;         // by cell
  Case case_;
  WantedValues wanted_;
};

}  // namespace

Case draft_kernel_cycle(const ApiDescriptor& api, RunBy run_by, Random& random) {
  return KernelCycleWriter(api, run_by, random).write();
}

}  // namespace fenceline
