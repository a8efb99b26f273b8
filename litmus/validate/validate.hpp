// What makes a case wrong as a whole, though each of its steps reads well.
#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "litmus/ir/case.hpp"
#include "litmus/ir/sites.hpp"

namespace fenceline {

// The parser turns `step` and `key` into a position. With no step, the key is one of the test's own.
class ValidationError : public std::runtime_error {
 public:
  ValidationError(const Step* at_step, std::string_view at_key, const std::string& cause, std::string advice)
      : std::runtime_error(cause), step(at_step), key(at_key), help(std::move(advice)) {}

  const Step* step;
  std::string key;
  std::string help;
};

// The time that `validate` takes beyond reading each step, in the unit of limits::expanded_items.
std::size_t validation_cost(const Case& source);

// All that follows. Throws ValidationError, as they do.
void validate(const Case& source);
// All but its slowest part, the tracing of contents. That is enough before `lower`, which traces them too, and throws
// Unsupported if that fails. Returns the sites of each phase.
std::vector<StepSites> validate_steps(const Case& source);

void check_ranges(const Case& source);
void check_work(const Case& source, const StepSites& sites);
void check_kernels(const Case& source, const StepSites& sites);
void check_graph_nodes(const Case& source, const StepSites& sites);
void check_registers(const Case& source, const std::vector<StepSites>& phases);
void check_threads(const Case& source);
void check_async_copies(const Case& source);
void check_mbarrier_phases(const Case& source);
// That no mbarrier's wait or control barrier of the threads depends on an arrival that comes after it.
void check_arrivals_come_first(const Case& source);
void check_barriers_of_kernel(const StepSites& sites, std::size_t kernel);
void check_copies_of_kernel(const Case& source, const StepSites& sites, std::size_t kernel);
void check_access_forms(const Case& source, const std::vector<StepSites>& phases);
void check_roles(const Case& source, const StepSites& sites, std::size_t kernel);
void check_blocks(const Case& source, const std::vector<StepSites>& phases);
void check_indirect_loads(const Case& source, const std::vector<StepSites>& phases);
void check_waits(const Case& source, const std::vector<StepSites>& phases);

}  // namespace fenceline
