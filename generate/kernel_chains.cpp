#include "generate/kernel_chains.hpp"

#include <fmt/format.h>

#include <utility>

#include "generate/cycle.hpp"
#include "generate/linker.hpp"
#include "generate/thread_steps.hpp"

namespace fenceline {
namespace {

class KernelChainWriter {
 public:
  KernelChainWriter(const ApiDescriptor& api, Random& random)
      : random_(random),
        bytes_(random.percent(15) ? 8 : 4),
        payload_bytes_(random.percent(30) ? random.pick({4U, 64U, 260U, 1024U, 4092U}) : 0),
        has_a_value_(payload_bytes_ == 0 || random.percent(35)),
        case_(draw_queues_and_a_host(api, random)),
        linker_(case_, api, random) {}

  Case write() && {
    std::size_t number = 0;  // of the kernel before, as the linker counts
    for (std::size_t left = random_.pick({2U, 2U, 2U, 3U}); left-- > 0;) {
      const std::size_t queue_before = std::exchange(queue_, random_.below(case_.agents.size() - 1));
      if (number > 0) linker_.order(queue_before, number, queue_);
      if (has_a_value_) pass_the_value_on(left == 0);
      if (payload_bytes_ > 0) pass_the_payload_on(left == 0);
      number = linker_.append(queue_, {{.op = Op::kernel}, {}, std::exchange(steps_, {})});
    }
    linker_.finish();
    return std::move(case_);
  }

 private:
  std::size_t add_location(const char* name, std::uint64_t bytes, bool is_shared) {
    case_.memory.push_back({.name = fmt::format("{}{}", name, case_.memory.size()),
                            .bytes = bytes,
                            .space = is_shared ? AddressSpace::shared : AddressSpace::global});
    return case_.memory.size() - 1;
  }

  void pass_the_value_on(bool is_last) {
    register_ = add_register(case_.agents[queue_]);
    if (cell_ == no_index) {
      value_ = 1 + random_.below(9);
      steps_.push_back(computing(register_, number_value(value_), RmwKind::add, number_value(0), bytes_));
    } else {
      load_from(cell_);
      if (random_.percent(25)) load_from(cell_).address_register = register_;
    }
    for (std::size_t left = random_.pick({0U, 1U, 1U, 2U}); left-- > 0;) change_the_value();
    if (is_last) {
      WantedValues right;
      right.add_register(case_, queue_, register_, value_);
      case_.exists = right.any_other();
      return;
    }
    // To use a cell again is to overwrite what an earlier kernel wrote, and this one has read.
    if (cell_ == no_index || random_.percent(60)) cell_ = add_location("cell", bytes_, false);
    store_to(cell_);
    if (random_.percent(15)) steps_.back().address_register = register_;
  }

  Step& add_access(Op op, std::size_t cell) {
    const bool is_plain = op != Op::rmw && random_.percent(65);
    return steps_.emplace_back(is_plain ? accessing_plainly(op, case_, cell) : accessing(op, case_, cell));
  }

  Step& load_from(std::size_t cell) {
    Step& load = add_access(Op::load, cell);
    load.into = register_;
    return load;
  }

  void store_to(std::size_t cell) { add_access(Op::store, cell).value = register_value(register_); }

  // In each way a wrong value mostly stays wrong. The generator drops a draft in which none does.
  void change_the_value() {
    switch (random_.below(5)) {
      case 0:
        value_ = add_computation(1);
        return;
      case 1:
        return add_branch();
      case 2:
        return add_loop_of_computations();
      case 3:
        return add_to_a_total(random_.percent(50), random_.pick({2U, 3U}));
      default:
        return random_.percent(50) ? add_to_a_total(true, 1) : pass_through_shared_memory();
    }
  }

  // Returns the value after it has run so many times.
  std::uint64_t add_computation(std::uint64_t times) {
    using enum RmwKind;
    const RmwKind kind = random_.pick({add, add, sub, mul, mul, bit_xor, bit_xor, bit_or, bit_and, div, min, max});
    const std::uint64_t operand = random_.pick({3U, 5U, 7U, 29U});
    steps_.push_back(computing(register_, register_value(register_), kind, number_value(operand), bytes_));
    std::uint64_t result = value_;
    while (times-- > 0) result = applied(kind, result, operand, bytes_);
    return result;
  }

  void add_branch() {
    using Kind = Expression::Kind;
    Expression condition = register_equals(register_, number_value(value_));
    condition.kind = random_.pick({Kind::equal, Kind::equal, Kind::not_equal, Kind::less, Kind::greater_or_equal});
    const bool is_taken = compares(condition.kind, value_, value_);
    steps_.push_back({{.op = Op::branch, .condition = std::move(condition)}});
    const std::uint64_t if_taken = add_computation(1);
    steps_.push_back({{.op = Op::otherwise}});
    const std::uint64_t if_not = random_.percent(60) ? add_computation(1) : value_;
    steps_.push_back({{.op = Op::end_branch}});
    value_ = is_taken ? if_taken : if_not;
  }

  void add_loop_of_computations() {
    const std::uint64_t times = random_.pick({2U, 3U, 4U});
    value_ = add_computation(times);
    repeat_the_last_step(steps_, add_register(case_.agents[queue_]), times);
  }

  // A total in shared memory also shows whether each launch starts from the first value.
  void add_to_a_total(bool is_shared, std::uint64_t times) {
    const std::size_t total = add_location("total", bytes_, is_shared);
    std::uint64_t result = case_.memory[total].init = random_.below(3);
    add_access(Op::rmw, total).value = register_value(register_);
    if (times > 1) repeat_the_last_step(steps_, add_register(case_.agents[queue_]), times);
    load_from(total);
    while (times-- > 0) result = applied(RmwKind::add, result, value_, bytes_);
    value_ = result;
  }

  void pass_through_shared_memory() {
    const std::size_t slot = add_location("slot", bytes_, true);
    store_to(slot);
    load_from(slot);
  }

  void pass_the_payload_on(bool is_last) {
    // A word stays with one thread, so a tile needs no barrier.
    if (random_.percent(70)) move_the_payload(true);
    if (!is_last) return move_the_payload(false);
    steps_.push_back(
        {{.op = Op::check, .location = payload_, .bytes = payload_bytes_, .expect = tag_, .order = Order::plain}});
  }

  // Into a new location. The first move writes it.
  void move_the_payload(bool to_shared_memory) {
    const std::size_t to = add_location(to_shared_memory ? "tile" : "data", payload_bytes_, to_shared_memory);
    case_.memory[to].is_payload = true;
    const std::size_t from = std::exchange(payload_, to);
    std::string expect = std::exchange(tag_, fmt::format("w{}", to));
    steps_.push_back({{.op = from == no_index ? Op::write : Op::copy,
                       .location = to,
                       .source = from,
                       .bytes = payload_bytes_,
                       .tag = tag_,
                       .expect = std::move(expect),
                       .order = Order::plain}});
  }

  Random& random_;
  std::uint64_t bytes_;          // of every cell that holds the value
  std::uint64_t payload_bytes_;  // 0: there is none
  bool has_a_value_;
  Case case_;
  Linker linker_;

  // Of the kernel that is being written.
  std::size_t queue_ = 0;
  std::vector<Step> steps_;
  std::size_t register_ = 0;  // that holds the value

  // What is being handed on, as it is after the steps so far.
  std::uint64_t value_ = 0;
  std::size_t cell_ = no_index;
  std::size_t payload_ = no_index;
  std::string tag_;
};

}  // namespace

Case draft_kernel_chain(const ApiDescriptor& api, Random& random) { return KernelChainWriter(api, random).write(); }

}  // namespace fenceline
