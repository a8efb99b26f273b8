// A kernel's asynchronous copies and mbarriers are steps of each block's one thread. So they are checked as those of
// thread agents, one for each block.
#include <fmt/format.h>

#include <algorithm>

#include "litmus/validate/validate.hpp"

namespace fenceline {
namespace {

class BlocksAsThreads {
 public:
  BlocksAsThreads(const Case& source, const StepSites& sites, std::size_t kernel) {
    threads_.memory = source.memory;
    for (std::uint32_t block = 0; block < std::max(roles_in(sites, kernel), 1U); ++block) {
      Agent& thread = threads_.agents.emplace_back();
      thread.name = fmt::format("block {}", block);
      thread.on = AgentKind::thread;
      thread.place = {.block = block, .cluster = block / sites[kernel]->cluster_size};
      for (std::size_t i = kernel + 1; i < sites.size() && sites[i].parent != nullptr; ++i) {
        const Step& step = *sites[i].step;
        const bool stays_in_its_block = step.is_collective() && !step.is_cluster_barrier();
        if (!step.runs_in_block(block) || stays_in_its_block || is_spread(source.memory, step)) continue;
        thread.steps.push_back({static_cast<const Operands&>(step)});
        originals_.push_back(&step);
      }
    }
  }

  [[nodiscard]] const Case& threads() const { return threads_; }

  // The kernel's step for one of the threads'.
  [[nodiscard]] const Step* original_of(const Step* step) const {
    const Step* original = nullptr;
    std::size_t nth = 0;
    for_each_step(threads_, [&](const Step& each) {
      if (&each == step) original = originals_[nth];
      ++nth;
    });
    return original;
  }

 private:
  Case threads_;
  std::vector<const Step*> originals_;  // thread by thread
};

}  // namespace

void check_copies_of_kernel(const Case& source, const StepSites& sites, std::size_t kernel) {
  const auto is_asynchronous = [](const Step& step) { return step.is_async_copy() || uses_mbarrier(step.op); };
  if (std::ranges::none_of(sites[kernel]->steps, is_asynchronous)) return;
  const BlocksAsThreads blocks(source, sites, kernel);
  try {
    check_async_copies(blocks.threads());
    check_mbarrier_phases(blocks.threads());
    check_arrivals_come_first(blocks.threads());
  } catch (ValidationError& error) {
    error.step = blocks.original_of(error.step);
    throw;
  }
}

}  // namespace fenceline
