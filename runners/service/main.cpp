// A runner: the harness over one driver, offered through the protocol.
#include <memory>
#include <optional>

#include "apis/apis.hpp"
#include "litmus/syntax/test.hpp"
#include "reachability/untestable.hpp"
#include "runners/common/liveness.hpp"
#include "runners/common/precompiler.hpp"
#include "runners/engines/lifecycle/subject.hpp"
#include "runners/engines/lifecycle/supervisor.hpp"
#include "runners/engines/timing/clock_keeper.hpp"
#include "runners/engines/timing/repetition.hpp"
#include "runners/hal/backend.hpp"
#include "runners/protocol/service.hpp"
#include "runners/service/case_run.hpp"
#include "support/os/library.hpp"
#include "support/os/library_search.hpp"
#include "support/os/threads.hpp"

namespace fenceline {
namespace {

class Runner final : public Service {
 public:
  [[nodiscard]] Api api() const override { return backend_->api(); }

  Inventory inventory() override {
    Inventory inventory;
    try {
      inventory.devices = backend_->devices();
    } catch (const Unavailable& absence) {
      inventory.missing = absence.what();
    }
    backend_->diagnose(inventory);
    for (std::string& note : search_notes()) inventory.notes.push_back(std::move(note));
    return inventory;
  }

  DeviceInfo open(std::size_t index) override {
    index_ = index;
    const Device& device = device_context_.emplace(backend_->open(index)).device();
    if (const unsigned threads = Precompiler::spare_threads(); threads > 0) precompiler_.emplace(device, threads);
    DeviceInfo info = device.info();
    is_software_ = info.software;
    return info;
  }

  void foresee(const std::string& test) override {
    if (!precompiler_) return;
    precompiler_->add([test, api = api()] { return lower(parse_test(test, "the request").cases.at(0).litmus(), api); });
  }

  PreparedCase prepare(const AnyCase& source) override {
    return source.visit([&](const auto& each) { return prepare_engine(each); });
  }

  Repetition measure(const Case& source, const TimingBudget& budget) override {
    DeviceContext& device_context = device_context_.value();
    ClockKeeper& clocks = clocks_ ? *clocks_ : clocks_.emplace(keep_clocks(device_context));
    Repetition repetition = measure_case(device_context, lower(source, api()), budget);
    if (repetition.status == Status::ran) repetition.clocks = clocks.after_repetition();
    return repetition;
  }

  std::vector<Listing> emit(const Case& source, const std::string& architecture) override {
    return backend_->emit(lower(source, api()), architecture);
  }

 private:
  PreparedCase prepare_engine(const Case& source) {
    return [this, source, plan = lower(source, api()), untestable = why_untestable(source)](const Budget& budget,
                                                                                            const Progress& progress) {
      DeviceContext& device_context = device_context_.value();
      const std::optional<std::string> cause =
          untestable ? untestable : why_no_overlap(source, is_software_, usable_cpus());
      if (!cause) return run_case(device_context, plan, budget, progress);
      // It runs all the same, since a hit would stand.
      const auto report = [&](const Observation& so_far) { return progress(without_live_rounds(so_far, *cause)); };
      return without_live_rounds(run_case(device_context, plan, budget, report), *cause);
    };
  }

  PreparedCase prepare_engine(const LifecycleCase& source) {
    return [this, source](const Budget& budget, const Progress& progress) {
      return lifecycle::supervise(source, api(), index_, budget, progress);
    };
  }

  std::unique_ptr<Backend> backend_ = make_backend();
  std::size_t index_ = 0;
  bool is_software_ = false;
  std::optional<DeviceContext> device_context_;
  std::optional<ClockKeeper> clocks_;
  std::optional<Precompiler> precompiler_;
};

}  // namespace
}  // namespace fenceline

int main(int count, char** arguments) {
  if (count == 2 && arguments[1] == fenceline::lifecycle::subject_flag) {
    return fenceline::lifecycle::host_subject([] { return fenceline_subject; });
  }
  fenceline::Runner runner;
  return fenceline::serve(runner);
}
