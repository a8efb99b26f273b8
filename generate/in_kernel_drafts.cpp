#include "generate/in_kernel_drafts.hpp"

#include <array>
#include <utility>

#include "generate/async_copies.hpp"
#include "generate/cell_forms.hpp"
#include "generate/counters.hpp"
#include "generate/kernel_chains.hpp"
#include "generate/kernel_cycles.hpp"
#include "generate/kernel_tiles.hpp"
#include "generate/shared_lines.hpp"
#include "generate/tiles.hpp"
#include "generate/torn_scalars.hpp"

namespace fenceline {
namespace {

Case draft_of_cells(const ApiDescriptor& api, Random& random) {
  // There are far more different cycles than tiles or counters.
  if (random.percent(80)) return draft_kernel_cycle(api, RunBy::threads, random);
  return random.percent(50) ? draft_tile(api, random) : draft_counter(api, RunBy::threads, random);
}

Case draft_of_cells_or_a_copy(const ApiDescriptor& api, Random& random) {
  return api.kernels.has_async_copies && random.percent(12) ? draft_async_copy(random) : draft_of_cells(api, random);
}

template <CellForm Form>
Case draft_with_form(const ApiDescriptor& api, Random& random) {
  for (;;) {
    Case draft = random.percent(12) ? draft_flag_in_a_line(api, random) : draft_of_cells(api, random);
    if (std::optional<Case> changed = with_cell_form(draft, Form, api, random)) return std::move(*changed);
  }
}

// Each thread of a draft becomes the one kernel of a queue, with no link to the others.
Case draft_kernels_side_by_side(const ApiDescriptor& api, Random& random) {
  Case source =
      random.percent(80) ? draft_kernel_cycle(api, RunBy::kernels, random) : draft_counter(api, RunBy::kernels, random);
  if (random.percent(40)) {
    std::vector forms{CellForm::in_one_line};
    if (api.kernels.has_narrow_cells) forms.push_back(CellForm::narrow);
    if (api.kernels.has_vector_accesses) forms.push_back(CellForm::vector);
    if (api.kernels.has_scalar_128) forms.push_back(CellForm::scalar);
    if (std::optional<Case> changed = with_cell_form(source, random.pick(forms), api, random))
      source = std::move(*changed);
  }
  const Submit submit = draw_submit(api, random);
  for (Agent& agent : source.agents) {
    agent.on = AgentKind::queue;
    agent.place = {};
    agent.submit = submit;
    agent.steps = {{{.op = Op::kernel}, {}, std::exchange(agent.steps, {})}};
  }
  return source;
}

struct InKernelShape {
  Drafter drafter;
  unsigned weight;
  bool KernelTraits::* needs = nullptr;
};

constexpr auto in_kernel_shapes = std::to_array<InKernelShape>({
    {draft_of_cells_or_a_copy, 50},
    {draft_with_form<CellForm::scalar>, 8, &KernelTraits::has_scalar_128},
    {draft_torn_scalar, 4, &KernelTraits::has_scalar_128},
    {draft_with_form<CellForm::vector>, 5, &KernelTraits::has_vector_accesses},
    {draft_with_form<CellForm::narrow>, 5, &KernelTraits::has_narrow_cells},
    {draft_with_form<CellForm::in_one_line>, 3},
    {draft_neighbours, 2},
    {draft_flag_in_a_line, 3},
    {draft_kernel_chain, 12},
    {draft_kernels_side_by_side, 12},
    {draft_kernel_tiles, 10, &KernelTraits::has_async_copies},
});

}  // namespace

Drafter draw_in_kernel_drafter(const ApiDescriptor& api, Random& random) {
  std::vector<Drafter> drafters;
  for (const InKernelShape& shape : in_kernel_shapes) {
    if (shape.needs == nullptr || api.kernels.*shape.needs)
      drafters.insert(drafters.end(), shape.weight, shape.drafter);
  }
  if (api.kernels.first_warp_threads != 0) drafters.insert(drafters.end(), 2, draft_partial_barrier);
  return random.pick(drafters);
}

}  // namespace fenceline
