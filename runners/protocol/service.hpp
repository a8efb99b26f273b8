// What a runner can be asked to do. serve() offers it to the parent process as JSON lines.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "litmus/ir/any_case.hpp"
#include "litmus/observations/observation.hpp"
#include "litmus/observations/target.hpp"
#include "litmus/observations/timing.hpp"

namespace fenceline {

inline constexpr std::uint32_t max_depth = 256;

struct Inventory {
  std::vector<DeviceInfo> devices;
  std::string missing;  // why there are none, and what to install
  // By a device's index: why it cannot be tested, and what to do. It keeps its number.
  std::map<std::size_t, std::string> unfit;
  std::vector<std::string> files;  // the paths of the vendor's libraries and compilers that were chosen
  std::vector<std::string> notes;  // on what was passed over, or may be hidden
};

struct Budget {
  double seconds = 1;                   // for the whole case but its compiling; unused with `rounds`
  std::optional<std::uint64_t> rounds;  // exactly this many
  std::optional<std::uint32_t> depth;   // only this depth, or the nearest that the case allows
  std::uint64_t seed = 0;
  std::vector<Trial> replay;  // if any: run only at these depths and knobs
  bool times_steps = true;    // in a pass after the counted rounds
  bool plants_faults = true;  // after a lifecycle case that found nothing
  bool ends_at_hit = false;   // a case of queues stops at its first hit, which is all that a brief control needs

  // Setting up is a large part of so short a time; see docs/harness.md.
  [[nodiscard]] bool is_brief() const { return !rounds && seconds < 0.03; }
};

// For one repetition of a benchmark.
struct TimingBudget {
  double seconds = 0;                     // set-up included; a few samples of everything are taken however short it is
  std::uint32_t most_rounds = max_depth;  // in a timed batch
  std::uint64_t seed = 0;
  bool times_steps = true;  // if not, it ends once the whole round has had its usual part of the time
};

// One part of what `fenceline emit` prints.
struct Listing {
  std::string title;
  std::string text;
};

// Called between batches, several times a second, with the counts so far. Returning false ends the case early.
using Progress = std::function<bool(const Observation&)>;

// Runs one case.
using PreparedCase = std::function<Observation(const Budget&, const Progress&)>;

// Any method may throw. After a throw from a case or from measure(), or the status `error` or `timeout`, the process is
// not used again.
class Service {
 public:
  virtual ~Service() = default;

  [[nodiscard]] virtual Api api() const = 0;
  virtual Inventory inventory() = 0;
  // Once, before any case. The host, libraries and environment are added by serve().
  virtual DeviceInfo open(std::size_t device) = 0;
  // A hint to compile its kernels now: this case, as JSON, will probably be run soon. The API can express it.
  virtual void foresee(const std::string& /*test*/) {}
  // Does what needs no device, on another thread, while earlier cases run.
  virtual PreparedCase prepare(const AnyCase& source) = 0;
  virtual Repetition measure(const Case& source, const TimingBudget& budget) = 0;
  // Needs no device. An empty architecture is the API's default. Throws Unsupported.
  virtual std::vector<Listing> emit(const Case& source, const std::string& architecture) = 0;
};

// The whole life of a runner; returns its exit status. Call it before any driver is loaded: it first moves the protocol
// away from standard output, where drivers print.
int serve(Service& service);

}  // namespace fenceline
