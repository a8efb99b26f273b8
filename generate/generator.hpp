// An endless supply of tests that an API barely guarantees: each is forbidden, and none of its synchronising steps can
// be removed or weakened. So a driver that leaves out any one ordering of such a test can be seen to.
#pragma once

#include <optional>
#include <stop_token>

#include "generate/in_kernel_drafts.hpp"
#include "generate/random.hpp"
#include "generate/steering.hpp"
#include "oracle/rules.hpp"

namespace fenceline {

// A test's name is one of these, a hyphen, and the start of a hash of its canonical text.
inline constexpr std::string_view queue_programs_name = "queues";
inline constexpr std::string_view thread_programs_name = "threads";
inline constexpr std::string_view in_kernel_programs_name = "in-kernel";

struct GeneratedTest {
  Case source;
  std::set<Feature> features;
};

struct GeneratorOptions {
  std::uint64_t seed = 0;
  unsigned threads_percent = 20;    // of the tests; the others are programs of queues
  unsigned in_kernel_percent = 50;  // of the tests of threads; the others are straight-line cycles
  AxisValues wanted;                // each test has one of the values of each of these axes
};

// The same seed gives the same tests, unless something else changes the steering.
class Generator {
 public:
  Generator(const Rulebook& rules, GeneratorOptions options, Steering& steering);

  // Of several drafts it takes the one that is worth most. No two tests of one steering are the same up to renaming.
  // Nothing once it is told to stop, or if many drafts in a row were of no use, as under a contract that promises
  // nothing.
  std::optional<GeneratedTest> next(const std::stop_token& stop = {});

 private:
  enum class Kind { queues, threads, in_kernel };

  Kind draw_kind(bool of_threads);
  Drafter draw_drafter(Kind kind);
  std::optional<Case> best_draft(Kind kind);

  const Rulebook& rules_;
  const ApiDescriptor& api_;
  GeneratorOptions options_;
  Steering& steering_;
  Random random_;
};

// As a file, with a step to a line.
std::string generated_test_json(const Case& source, const std::string& about);

}  // namespace fenceline
