#include "generate/torn_scalars.hpp"

#include <algorithm>

#include "generate/cycle.hpp"
#include "generate/thread_steps.hpp"

namespace fenceline {
namespace {

class TornScalarWriter {
 public:
  TornScalarWriter(const ApiDescriptor& api, Random& random) : random_(random) {
    for (const std::size_t threads = random.pick({2U, 2U, 3U}); case_.agents.size() < threads;) {
      const Scope with_last = draw_neighbourhood(api, Scope::device, random);
      if (!case_.agents.empty()) scope_ = std::max(scope_, with_last);
      add_thread(case_, with_last);
    }
    if (random.percent(40)) scope_ = random.pick({Scope::device, Scope::system});
    case_.memory = {{.name = "low", .bytes = 8}, {.name = "high", .bytes = 8, .follows = "low"}};
  }

  Case write() && {
    const bool has_a_flag = random_.percent(35);
    const std::size_t writer = random_.below(case_.agents.size());
    std::size_t writers = 0;
    for (std::size_t thread = 0; thread < case_.agents.size(); ++thread) {
      const bool stores = thread == writer || (!has_a_flag && random_.percent(40));
      writers += stores ? 1 : 0;
      if (stores) add_store(thread);
      if (has_a_flag && !stores) add_spin(thread);
      if (has_a_flag) continue;
      if (stores && random_.percent(40)) add_store(thread);
      if (!stores || random_.percent(30)) append(thread, load_by(thread));
      if (!stores && random_.percent(30)) append(thread, load_by(thread));
    }
    if (writers > 1) {
      halves_.add_cell(case_, 0, 0);
      halves_.add_cell(case_, 1, 0);
    }
    case_.exists = some_halves_differ();
    return std::move(case_);
  }

 private:
  void append(std::size_t thread, const std::vector<Step>& steps) {
    std::ranges::copy(steps, std::back_inserter(case_.agents[thread].steps));
  }

  [[nodiscard]] std::vector<Step> scalar(Op op) const {
    std::vector halves{accessing(op, case_, 0), accessing(op, case_, 1)};
    for (Step& half : halves) {
      half.scope = scope_;
      half.is_scalar = true;
    }
    halves.back().continues_vector = true;
    return halves;
  }

  void add_store(std::size_t thread) {
    std::vector<Step> store = scalar(Op::store);
    store.front().value = store.back().value = number_value(++stores_);
    append(thread, store);
  }

  // Also adds what it reads to the outcome.
  std::vector<Step> load_by(std::size_t thread) {
    std::vector<Step> load = scalar(Op::load);
    for (Step& half : load) {
      half.into = add_register(case_.agents[thread]);
      halves_.add_register(case_, thread, half.into, 0);
    }
    return load;
  }

  void add_spin(std::size_t thread) {
    const std::vector<Step> load = load_by(thread);
    add_loop(case_.agents[thread].steps, load, register_equals(random_.pick(load).into, number_value(1)));
  }

  // Observables are sorted by name, which leaves the two halves of each side by side.
  [[nodiscard]] Condition some_halves_differ() const {
    using Kind = Expression::Kind;
    Condition exists = halves_.condition();
    Expression any{.kind = Kind::disjunction};
    for (std::size_t half = 0; half < exists.observables.size(); half += 2)
      any.operands.push_back({Kind::not_equal, 0, {{Kind::observable, half}, {Kind::observable, half + 1}}});
    exists.expression = any.operands.size() == 1 ? any.operands.front() : any;
    return exists;
  }

  Random& random_;
  Scope scope_ = Scope::block;  // it covers all the threads
  std::uint64_t stores_ = 0;
  WantedValues halves_;  // only their names count
  Case case_;
};

}  // namespace

Case draft_torn_scalar(const ApiDescriptor& api, Random& random) { return TornScalarWriter(api, random).write(); }

}  // namespace fenceline
