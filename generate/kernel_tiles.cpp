#include "generate/kernel_tiles.hpp"

#include <fmt/format.h>

#include <utility>

#include "generate/linker.hpp"
#include "generate/thread_steps.hpp"

namespace fenceline {
namespace {

Step barrier_among(Scope among) {
  return {
      {.op = Op::control_barrier, .value = number_value(0), .order = Order::acq_rel, .scope = among, .among = among}};
}

// A barrier after which the kernel's one thread has all of a payload of this size behind it.
Step draw_partial_barrier(const ApiDescriptor& api, std::uint64_t bytes, Random& random) {
  const bool fits_a_warp = bytes <= std::uint64_t{api.kernels.first_warp_threads} * 4;
  if (fits_a_warp && (!api.kernels.has_named_barriers || random.percent(70))) return barrier_among(Scope::warp);
  Step barrier = barrier_among(Scope::block);
  barrier.waits = !api.kernels.has_named_barriers;
  return barrier;
}

class KernelTileWriter {
 public:
  KernelTileWriter(const ApiDescriptor& api, Random& random)
      : api_(api),
        random_(random),
        bytes_(random.pick({16U, 128U, 272U, 1024U, 4096U})),
        case_(draw_queues_and_a_host(api, random)),
        linker_(case_, api, random) {}

  Case write() && {
    std::size_t queue = 0;
    std::size_t number = 0;  // of the kernel before, as the linker counts
    for (std::size_t left = random_.pick({2U, 2U, 3U}); left-- > 0;) {
      const std::size_t queue_before = std::exchange(queue, random_.below(case_.agents.size() - 1));
      if (number > 0) linker_.order(queue_before, number, queue);
      number = linker_.append(queue, draw_kernel(left == 0));
    }
    linker_.finish();
    return std::move(case_);
  }

 private:
  Step draw_kernel(bool is_last) {
    const bool has_cluster = random_.percent(35);
    block_ = has_cluster ? 0 : every_block;
    fill_a_tile();
    if (has_cluster) hand_over_to_the_next_block();
    if (is_last) {
      add({.op = Op::check, .location = payload_, .bytes = bytes_, .expect = tag_, .order = Order::plain});
    } else if (has_cluster || random_.percent(30)) {
      move_to(add_payload("data", AddressSpace::global), AsyncCopy::none);
    } else {
      store_in_bulk();
    }
    return {{.op = Op::kernel, .cluster_size = has_cluster ? 2U : 1U}, {}, std::exchange(steps_, {})};
  }

  void fill_a_tile() {
    using enum AsyncCopy;
    const AsyncCopy async = payload_ == no_index ? none : random_.pick({none, non_bulk, non_bulk, bulk, bulk, bulk});
    if (async == bulk) add({.op = Op::proxy_fence, .proxy = Proxy::async});
    move_to(add_payload("tile", AddressSpace::shared), async);
    if (async == none) return;
    if (async == non_bulk && random_.percent(60)) return add({.op = Op::wait_group, .async = async});
    const std::size_t full = add_mbarrier();
    add(at_mbarrier(Op::mbarrier_arrive, full, Scope::block));
    steps_.back().async = async;
    add(at_mbarrier(Op::mbarrier_wait, full, Scope::block));
  }

  void hand_over_to_the_next_block() {
    if (random_.percent(60)) {
      steps_.push_back(barrier_among(Scope::cluster));
      ++block_;
      return;
    }
    const std::size_t ready = add_mbarrier();
    add(at_mbarrier(Op::mbarrier_arrive, ready, Scope::cluster));
    ++block_;
    add(at_mbarrier(Op::mbarrier_wait, ready, Scope::cluster));
  }

  void store_in_bulk() {
    add({.op = Op::proxy_fence, .proxy = Proxy::async, .by_every_thread = true});
    if (random_.percent(40)) add(draw_partial_barrier(api_, bytes_, random_));
    move_to(add_payload("data", AddressSpace::global), AsyncCopy::bulk);
    add({.op = Op::wait_group, .async = AsyncCopy::bulk});
  }

  // The first move writes the payload.
  void move_to(std::size_t to, AsyncCopy async) {
    const std::size_t from = std::exchange(payload_, to);
    std::string expect = std::exchange(tag_, fmt::format("w{}", to));
    add({.op = from == no_index ? Op::write : Op::copy,
         .location = to,
         .source = from,
         .bytes = bytes_,
         .tag = tag_,
         .expect = std::move(expect),
         .async = async,
         .order = Order::plain});
  }

  static Operands at_mbarrier(Op op, std::size_t mbarrier, Scope scope) {
    return {.op = op, .location = mbarrier, .bytes = 8, .order = default_order(op), .scope = scope};
  }

  void add(Operands step) {
    step.block = block_;
    steps_.push_back({std::move(step)});
  }

  std::size_t add_payload(const char* name, AddressSpace space) {
    case_.memory.push_back(
        {.name = fmt::format("{}{}", name, case_.memory.size()), .is_payload = true, .bytes = bytes_, .space = space});
    return case_.memory.size() - 1;
  }

  std::size_t add_mbarrier() {
    case_.memory.push_back({.name = fmt::format("mbarrier{}", case_.memory.size()),
                            .bytes = 8,
                            .space = AddressSpace::shared,
                            .is_mbarrier = true});
    return case_.memory.size() - 1;
  }

  const ApiDescriptor& api_;
  Random& random_;
  std::uint64_t bytes_;
  Case case_;
  Linker linker_;

  // Of the kernel that is being written.
  std::vector<Step> steps_;
  std::uint32_t block_ = every_block;

  // Where the payload is after the steps so far.
  std::size_t payload_ = no_index;
  std::string tag_;
};

}  // namespace

Case draft_kernel_tiles(const ApiDescriptor& api, Random& random) { return KernelTileWriter(api, random).write(); }

Case draft_partial_barrier(const ApiDescriptor& api, Random& random) {
  const std::uint64_t words = 1 + random.below(random.percent(70) ? api.kernels.first_warp_threads : 1024);
  Case source;
  source.memory = {{.name = "data", .kind = MemoryKind::host, .is_payload = true, .bytes = words * 4},
                   {.name = "flag", .kind = MemoryKind::host, .bytes = random.pick({4U, 8U})}};
  const auto on_payload = [&](Op op) {
    return Step{{.op = op, .location = 0, .bytes = words * 4, .order = Order::plain}};
  };
  const auto on_flag = [&](Op op, Order order) {
    return Step{{.op = op, .location = 1, .bytes = source.memory[1].bytes, .order = order}};
  };
  const Step kernel{
      {.op = Op::kernel},
      {},
      {on_payload(Op::write), draw_partial_barrier(api, words * 4, random), on_flag(Op::store, Order::release)}};
  source.agents = {
      {{.name = "queue0", .submit = draw_submit(api, random)}, {kernel}},
      {{.name = "cpu", .on = AgentKind::host}, {on_flag(Op::await, Order::acquire), on_payload(Op::check)}}};
  return source;
}

}  // namespace fenceline
