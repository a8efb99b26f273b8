// What the programs that show one fault have in common. A fault shows in hundreds of a hunt's programs, and is worth
// one reduction and one bug report. The pattern only groups them: it is no claim about the cause.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "generate/coverage.hpp"
#include "litmus/observations/observation.hpp"
#include "oracle/judgement.hpp"

namespace fenceline {

class FaultPattern {
 public:
  // Of a case that hit. For queues it is the pairs of dependent operations that could have led to the witnesses, and
  // for threads, and kernels that run side by side, the rules that forbid the outcome.
  FaultPattern(const Plan& plan, const Judgement& judgement, std::span<const Witness> witnesses = {});
  // Of a case whose runner broke down: how it did, without the numbers.
  explicit FaultPattern(const Observation& failure);

  // Whether that case has all that this one has, so that its hit needs no other fault.
  [[nodiscard]] bool explains(const FaultPattern& other) const;

  // If this has one pair, and one of the other's differs from it in only one operation, this comes to stand for any
  // operation there. Returns whether it then explains the other.
  bool generalise_to(const FaultPattern& other);

  // "kernel, then upload, ordered by the null stream"
  [[nodiscard]] std::string title() const;
  // For a folder's name: "kernel-upload-null_stream".
  [[nodiscard]] std::string short_name() const;

 private:
  struct Pair {
    std::string earlier;  // empty: any
    std::string later;
    std::string link;
    bool in_graph = false;
    std::string disabled;  // as Combination has it

    [[nodiscard]] bool covers(const Pair& other) const;
    bool operator==(const Pair&) const = default;
  };

  [[nodiscard]] bool shares_its_constructs(const FaultPattern& other) const;

  std::vector<Pair> pairs_;
  // Those of them that a fault is likeliest in. A check of what an operation left is mostly there only to see it.
  std::vector<Pair> suspects_;
  // Its cells' forms, and what its queues' kernels are written with. A case that lacks one of these is not alike.
  std::set<std::string> constructs_;
  // Without pairs, patterns are alike if these are equal.
  std::string kind_;
  std::string description_;
  std::string failure_;  // that description with its numbers
};

}  // namespace fenceline
