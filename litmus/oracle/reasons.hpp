// Putting an argument, or the hole in one, into words.
#pragma once

#include <vector>

#include "litmus/oracle/checks.hpp"
#include "litmus/oracle/judgement.hpp"

namespace fenceline::oracle {

class Reasons {
 public:
  explicit Reasons(const Rulebook& rules) : rules_(rules) {}

  // The rules along the best path for each premise: the one with the fewest that are not promised.
  void argue(const Execution& execution, const Argument& argument);
  // A rule is cited once, where it first applies.
  void cite(RuleSet rules, const std::string& steps = {});
  void describe(const Execution& execution, const Flaw& flaw);
  // The flags that were read in this execution but hand nothing over.
  void describe_unpaired(const Execution& execution);
  void add(Reason::Kind kind, std::string text);

  [[nodiscard]] const std::vector<Reason>& list() const { return list_; }

 private:
  void follow(const Execution& execution, const Premise& premise);
  [[nodiscard]] std::size_t cost_of(RuleSet needs) const;

  const Rulebook& rules_;
  std::vector<Reason> list_;
  RuleSet cited_;
  std::size_t edges_followed_ = 0;
};

}  // namespace fenceline::oracle
