// Which loops wait for another agent, and which end by themselves.
#pragma once

#include <cstddef>
#include <vector>

#include "litmus/ir/case.hpp"

namespace fenceline {

struct Loop {
  enum class Kind {
    counted,  // nothing that is read decides when it ends
    retry,    // a load, computations and a cas that expects what was loaded: it fails only after another's write
    wait,     // any other
  };

  std::size_t begin = 0;  // the index of its `loop`
  std::size_t until = 0;
  Kind kind = Kind::wait;
};

// Those of one thread or kernel, in the order in which they begin.
std::vector<Loop> loops_of(const std::vector<const Operands*>& steps);

template <typename Steps>
std::vector<Loop> loops_in(const Steps& steps) {
  std::vector<const Operands*> operands;
  operands.reserve(steps.size());
  for (const Operands& step : steps) operands.push_back(&step);
  return loops_of(operands);
}

}  // namespace fenceline
