#pragma once

#include <set>
#include <string>
#include <vector>

#include "generate/constructs.hpp"
#include "generate/generator.hpp"

namespace fenceline {

inline std::vector<GeneratedTest> generated(Api api, std::size_t count, const GeneratorOptions& options = {.seed = 1}) {
  Steering steering;
  Generator generator(built_in_rulebook(api), options, steering);
  std::vector<GeneratedTest> tests;
  while (tests.size() < count) tests.push_back(generator.next().value());
  return tests;
}

// Each test has one of the constructs, if any are given.
inline GeneratorOptions only_in_kernel(const std::set<std::string>& constructs = {}) {
  GeneratorOptions options{.threads_percent = 100, .in_kernel_percent = 100};
  if (!constructs.empty()) options.wanted[construct_dimension] = constructs;
  return options;
}

}  // namespace fenceline
