#include "campaign/targets/target_link.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "reports/text/text.hpp"

namespace fenceline {
namespace {

// A device that will not open this often in a row is not tried again.
constexpr int most_failed_starts = 3;

auto stack_of(const TargetInfo& info) {
  const DeviceInfo& device = info.device;
  return std::tie(device.name, device.architecture, device.driver, device.runtime, info.host.kernel, info.host.cpu);
}

}  // namespace

Runner* TargetLink::runner() {
  if (is_open()) return &*runner_;
  if (failed_starts_ >= most_failed_starts) return nullptr;
  const Clock::time_point start = Clock::now();
  try {
    open();
    time_lost_ += runner_->time_queued();
    failed_starts_ = 0;
    return &*runner_;
  } catch (const RunnerLost& lost) {
    runner_.reset();
    ++failed_starts_;
    failure_ = {.status = lost.status, .reason = fmt::format("the device was not opened: {}", lost.what())};
    if (lost.status == Status::timeout || !options_.launcher.empty()) time_lost_ += Clock::now() - start;
    return nullptr;
  }
}

void TargetLink::open() {
  TargetInfo info = runner_.emplace(found_.program, options_).open(found_.device);
  // A scheduler may pick another node each time, and no result may be credited to a stack that did not produce it.
  if (was_opened_ && stack_of(info) != stack_of(target_.info)) {
    throw RunnerLost(Status::error, fmt::format("the new runner is not on the stack of the first, but on {} ({}, {})",
                                                describe_device(info.device), info.host.kernel, info.host.cpu));
  }
  was_opened_ = true;
  for (const auto& [name, value] : found_.program.launch.environment) {
    info.environment.try_emplace(name, runner_->anonymised(value));
  }
  const std::vector<LibraryHash> libraries = std::exchange(info.libraries, std::move(target_.info.libraries));
  target_.info = std::move(info);
  loaded_.clear();
  add_libraries(libraries);
}

void TargetLink::close() {
  finish_requests([] {});
  runner_.reset();
}

Observation TargetLink::run(const AnyCase& source, const Budget& budget, const std::function<void()>& on_progress) {
  finish_requests(on_progress);
  enqueue(source, budget);
  return await_first(on_progress);
}

void TargetLink::enqueue(AnyCase source, Budget budget) {
  unanswered_.push_back({std::move(source), std::move(budget)});
  if (is_open()) send_requests();
}

Observation TargetLink::take_next(const std::function<void()>& on_progress) {
  if (not_taken_.empty()) return await_first(on_progress);
  Observation seen = std::move(not_taken_.front());
  not_taken_.pop_front();
  return seen;
}

void TargetLink::send_requests() {
  for (std::size_t next = runner_->runs_in_flight(); next < unanswered_.size(); ++next)
    runner_->send_run(unanswered_[next].source, unanswered_[next].budget);
}

void TargetLink::finish_requests(const std::function<void()>& on_progress) {
  while (!unanswered_.empty()) not_taken_.push_back(await_first(on_progress));
}

Observation TargetLink::await_first(const std::function<void()>& on_progress) {
  const bool has_runner = runner() != nullptr;
  if (has_runner) send_requests();
  unanswered_.pop_front();
  if (!has_runner) return failure_;
  protocol::Finished finished = runner_->await_run(on_progress);
  add_libraries(finished.new_libraries);
  time_compiling_ += Seconds(std::max(finished.compile_seconds, 0.0));
  const Observation& seen = finished.observation;
  const std::optional<std::string> missing = missing_library();
  if (!missing || (seen.status != Status::ran && seen.counts.rounds == 0)) return std::move(finished.observation);
  return {.status = Status::error, .reason = *missing};
}

Repetition TargetLink::measure(const Case& source, const TimingBudget& budget) {
  if (runner() == nullptr) return {.status = failure_.status, .reason = failure_.reason};
  protocol::Measured measured = runner_->measure(source, budget);
  add_libraries(measured.new_libraries);
  const std::optional<std::string> missing = missing_library();
  if (!missing || measured.repetition.status != Status::ran) return std::move(measured.repetition);
  return {.status = Status::error, .reason = *missing};
}

Seconds TargetLink::take_time_lost() { return std::exchange(time_lost_, Seconds(0)); }

Seconds TargetLink::take_time_compiling() { return std::exchange(time_compiling_, Seconds(0)); }

// A library that was replaced on disk between two processes is listed with both its hashes.
void TargetLink::add_libraries(const std::vector<LibraryHash>& more) {
  if (more.empty()) return;
  loaded_.insert(loaded_.end(), more.begin(), more.end());
  std::vector<LibraryHash>& libraries = target_.info.libraries;
  const auto key = [](const LibraryHash& library) { return std::tie(library.name, library.sha256); };
  libraries.insert(libraries.end(), more.begin(), more.end());
  std::ranges::sort(libraries, {}, key);
  libraries.erase(std::ranges::unique(libraries, {}, key).begin(), libraries.end());
}

// Asked after a case and not before, since a driver loads some libraries only when a case needs them.
std::optional<std::string> TargetLink::missing_library() const {
  for (const LibraryHash& named : found_.named_libraries) {
    if (std::ranges::count(loaded_, named.sha256, &LibraryHash::sha256) > 0) continue;
    return fmt::format(
        "the variant's library {} (SHA-256 {}) was not loaded: its folder must hold it under the name that the runtime "
        "asks for, and --on must name only APIs that use it",
        named.name, named.sha256.substr(0, 12));
  }
  return std::nullopt;
}

}  // namespace fenceline
