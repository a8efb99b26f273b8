#include "generate/tiles.hpp"

#include <algorithm>

#include "generate/cycle.hpp"
#include "generate/thread_steps.hpp"

namespace fenceline {
namespace {

// Mostly plain, as a tile's accesses are. Otherwise atomic; a write may then be an rmw that counts the fillings.
Step tile_access(Op op, const Case& source, std::size_t cell, Random& random) {
  if (random.percent(70)) return accessing_plainly(op, source, cell);
  return accessing(op == Op::store && random.percent(40) ? Op::rmw : op, source, cell);
}

}  // namespace

Case draft_tile(const ApiDescriptor& api, Random& random) {
  Case source;
  const Scope among = draw_neighbourhood(api, Scope::cluster, random);
  const std::size_t threads = random.pick({2U, 2U, 3U, 4U});
  const std::uint64_t bytes = random.percent(15) ? 8 : 4;
  add_thread(source, among);
  while (source.agents.size() < threads)
    add_thread(source,
               source.agents.size() == 1 ? among : std::min(among, draw_neighbourhood(api, Scope::cluster, random)));
  while (source.memory.size() < threads) add_cell(source, among, bytes, random);

  const Step barrier{
      {.op = Op::control_barrier, .value = number_value(0), .order = Order::acq_rel, .scope = among, .among = among}};
  WantedValues right;
  const std::uint64_t fillings = random.pick({1U, 1U, 2U});
  for (std::uint64_t filling = 1; filling <= fillings; ++filling) {
    const std::size_t distance = 1 + random.below(threads - 1);
    for (std::size_t own = 0; own < threads; ++own) {
      Agent& thread = source.agents[own];
      Step write = tile_access(Op::store, source, own, random);
      if (write.op == Op::store) write.value.number = filling;
      Step read = tile_access(Op::load, source, (own + distance) % threads, random);
      read.into = add_register(thread);
      right.add_register(source, own, read.into, filling);
      if (filling > 1) thread.steps.push_back(barrier);
      thread.steps.insert(thread.steps.end(), {write, barrier, read});
    }
  }
  source.exists = right.any_other();
  return source;
}

}  // namespace fenceline
