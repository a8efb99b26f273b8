// A runner that has no device and does as it is told, good or bad, behind the real serve().
//
// It is started through a link, fenceline-runner-NAME. The file beside that link with the suffix .mode says how it
// starts; to the one with .log it adds a line for each process and for each act. In a case, the name of the first
// agent's first register is the act.
#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <thread>

#include "litmus/ir/plan.hpp"
#include "litmus/ir/sites.hpp"
#include "runners/protocol/messages.hpp"
#include "support/os/descriptor.hpp"
#include "support/os/files.hpp"
#include "support/os/host.hpp"

namespace fenceline {
namespace {

using namespace std::chrono_literals;

[[noreturn]] void hang() {
  while (true) ::pause();
}

Observation seen(std::uint64_t live, std::uint64_t hits) {
  const Counts counts{
      .rounds = 1000, .live = live, .hits = hits, .checked_after_sync = 10, .seconds = 0.5, .bursts = hits};
  Observation observation{.counts = counts, .by_depth = {{4, counts}}, .trials_run = 1};
  observation.outcomes = {{"fresh", counts.rounds - hits}, {"stale", hits}};
  observation.trials.push_back({4, {{"blocks", 2}}, counts});
  observation.latency.push_back({"cpu.steps[0]", "await", std::nullopt, Percentiles{100, 1500, 2500.5}});
  if (hits > 0) {
    observation.witnesses.push_back(
        {.depth = 4, .outcome = "stale", .word = WrongWord{"cpu.steps[1]", "payload", 64, 2, 1, "poison"}});
  }
  return observation;
}

std::uint64_t hits_of_control(const std::string& act, bool is_replay) {
  if (act == "control_is_quiet") return 0;
  if (act == "control_is_rare") return 3;
  if (act == "control_is_lucky") return is_replay ? 0 : 1;
  if (act == "control_has_one_burst") return is_replay ? 0 : 700;
  return 7;
}

// For the acts "control_...". A case with no seq_cst store is a weakened control, and hits in a setting of its own.
Observation with_controls(const std::string& act, const Case& source, const Budget& budget) {
  bool is_control = true;
  for_each_step(source, [&](const Step& step) { is_control = is_control && step.order != Order::seq_cst; });
  const bool is_replay = !budget.replay.empty();
  if (is_control && act == "control_crashes") std::abort();
  if (is_control && act == "control_is_refused") throw Unsupported("not this one");

  std::uint64_t hits = is_replay && act == "control_exposes_the_case" ? 7 : 0;
  if (is_control) hits = hits_of_control(act, is_replay);
  Observation observation = seen(is_replay && !is_control && act == "control_replay_is_late" ? 0 : 900, hits);
  Counts& counts = observation.counts;
  if (act == "control_has_one_burst") counts.bursts = std::min<std::uint64_t>(hits, 1);
  if (act == "control_outruns_the_case" && is_replay && !is_control) counts.rounds = counts.live = 10;
  Trial& trial = observation.trials.front();
  trial.counts = counts;
  if (is_control) trial = {16, {{"blocks", 8}}, trial.counts};
  if (is_replay && act != "control_replay_strays")
    trial = {budget.replay[0].depth, budget.replay[0].knobs, trial.counts};
  observation.by_depth = {{trial.depth, trial.counts}};
  return observation;
}

Observation with_delay_and_bytes(const Case& source) {
  bool delays = false;
  bool checks = false;
  for_each_step(source, [&](const Step& step) {
    delays |= step.op == Op::delay;
    checks |= step.op == Op::check && step.bytes >= 100;
  });
  return seen(900, delays && checks ? 7 : 0);
}

// For the modes "hunted_...", in which the cases are generated. The fault needs a fill of 100 bytes and a wait for an
// event, and the variable SIDE can mend it.
bool has_hunted_fault(const Case& source) {
  bool fills = false;
  bool waits = false;
  for_each_step(source, [&](const Step& step) {
    fills |= step.op == Op::fill && step.bytes >= 100;
    waits |= step.op == Op::wait;
  });
  return fills && waits && environment_variable("SIDE") != "fixed";
}

bool has_fill(const Case& source, const auto& is_wanted) {
  bool has_one = false;
  for_each_step(source, [&](const Step& step) { has_one |= step.op == Op::fill && is_wanted(step); });
  return has_one;
}

bool has_disabled_fill(const Case& source) {
  return has_fill(source, [](const Step& fill) { return !fill.is_enabled; });
}

bool has_fill_of_a_word(const Case& source) {
  return has_fill(source, [](const Step& fill) { return fill.bytes == 4; });
}

// For the calibration. The observer sees a delay of 250 ns, and the mode can spoil that.
Observation with_planted_lateness(const std::string& mode, const Case& source) {
  if (mode == "calibration_crashes") std::abort();
  Step delay{{.ns = 0}};
  for_each_step(source, [&](const Step& step) { delay = step.op == Op::delay ? step : delay; });
  const std::uint64_t step_ns = mode == "coarse_clock" ? 1024 : (mode == "still_clock" ? 1'000'000'000 : 1);
  const std::uint64_t real_ns = (delay.ns + step_ns - 1) / step_ns * step_ns;
  // A writer that is interrupted is seen now and then, however short its delay.
  Observation observation = seen(900, real_ns >= 250 && mode != "blind_observer" ? 700 : 9);
  observation.counts.seconds = static_cast<double>(observation.counts.rounds * real_ns * delay.repeat) * 0.9999e-9;
  return observation;
}

class Double : public Service {
 public:
  explicit Double(const std::string& link) : link_(link), mode_(read_file(link + ".mode").value_or("")) {}

  void start() {
    log(fmt::format("pid {}", ::getpid()));
    if (mode_ == "mute") hang();
    if (mode_ == "other_protocol") say(protocol::encode(protocol::Greeting{protocol::version + 1, "cpu"}) + '\n');
    if (mode_ == "no_library") {
      std::fputs("error while loading shared libraries: libvendor.so.1\n", stderr);
      std::_Exit(127);
    }
  }

  [[nodiscard]] Api api() const override {
    const std::string name = link_.substr(link_.rfind("runner-") + 7);
    return parse_name<Api>(name.substr(0, name.find('-'))).value();
  }

  Inventory inventory() override {
    if (mode_ == "no_device") return {.missing = "no card is plugged in"};
    Inventory inventory{.devices = {device(0)}};
    if (mode_ == "two_devices") inventory.devices.push_back(device(1));
    return inventory;
  }

  DeviceInfo open(std::size_t index) override {
    if (mode_ == "stuck_open") {
      log("open stuck");
      hang();
    }
    if (mode_ == "no_open") throw std::runtime_error("the card is busy");
    if (mode_ == "slow_open") std::this_thread::sleep_for(2500ms);
    if (mode_ == "vendor") {
      for (const char* name : {"libvendor.so", "libhelper.so"}) ::dlopen(name, RTLD_NOW);
    }
    return device(index);
  }

  PreparedCase prepare(const AnyCase& source) override { return std::bind_front(&Double::run, this, source); }

  Observation run(const AnyCase& any, const Budget& budget, const Progress& progress) {
    const Case& source = any.litmus();
    if (source.test == "host-observer") return with_planted_lateness(mode_, source);
    if (mode_ == "needs_delay_and_100_bytes") return with_delay_and_bytes(source);
    if (mode_.starts_with("hunted_")) return hunted(source, budget, progress);
    note_surroundings(budget);
    const std::string act = source.agents.at(0).registers.at(0);
    const bool hits_first = act.starts_with("hit");
    if (hits_first) {
      progress(seen(900, 0));
      progress(seen(900, 7));
    }
    log(fmt::format("act {}", act));
    if (act.starts_with("control_")) return with_controls(act, source, budget);
    const std::string rest = act.starts_with("hit_then_") ? act.substr(9) : act;
    misbehave(rest, progress);

    if (rest == "error") return {.status = Status::error, .reason = "the device was lost"};
    if (rest == "if_faulty") return seen(900, environment_variable("SIDE") == "faulty" ? 7 : 0);
    if (rest == "only_once") return seen(900, std::filesystem::create_directory(link_ + ".once") ? 7 : 0);
    if (rest == "meet") return seen(900, meets_another() ? 7 : 0);
    if (rest == "not_live") return seen(0, 0);
    Observation observation = seen(900, hits_first ? 7 : 0);
    if (rest == "wrong_after_sync") observation.counts.hits_after_sync = 1;
    if (rest == "echo") observation.outcomes = {{"seed", budget.seed}, {"rounds", budget.rounds.value_or(0)}};
    if (rest == "answer_twice") say(protocol::encode(protocol::Reply{2, protocol::Finished{seen(900, 0)}}) + '\n');
    return rest == "answer_twice" ? seen(900, 900) : observation;
  }

  // A case costs its act's number of nanoseconds and 1,000 for each fence of its first agent, give or take a little.
  Repetition measure(const Case& source, const TimingBudget& budget) override {
    const std::string act = source.agents.at(0).registers.at(0);
    log(fmt::format("measure {}", act));
    const bool is_warm_up = budget.seconds == 0;
    if (act.starts_with("later_") && is_warm_up) return {.device_ns = {1}};
    misbehave(act.starts_with("later_") ? act.substr(6) : act, [](const Observation& /*so_far*/) { return true; });
    const auto fences = static_cast<double>(std::ranges::count(source.agents[0].steps, Op::fence, &Step::op));
    const double ns = (act.starts_with("ns") ? std::stod(act.substr(2)) : 1) + 1000 * fences;
    if (mode_ == "slow_in_its_first_process") is_slow_ |= std::filesystem::create_directory(link_ + ".slow");
    if (is_warm_up) log("warm_up " + act);
    if (!budget.times_steps) {
      log("without_steps " + act);
      log(fmt::format("further_in {}", ::getpid()));
    }
    const double sample = is_warm_up ? 1e9 : (is_slow_ ? 2 * ns : ns) + static_cast<double>(budget.seed % 4);
    return {.rounds = 8, .device_ns = {sample}, .enqueue_ns = {2 * sample}, .latency_ns = {3 * sample}};
  }

  std::vector<Listing> emit(const Case& /*source*/, const std::string& architecture) override {
    if (architecture == "bad") throw std::runtime_error("no such architecture");
    return {{"source", fmt::format("code for {}\n", architecture.empty() ? "the default" : architecture)}};
  }

 private:
  Observation hunted(const Case& source, const Budget& budget, const Progress& progress) {
    if (budget.replay.empty()) log("program " + source.name);
    if (mode_ == "hunted_for_a_disabled_fill") return seen(900, has_disabled_fill(source) ? 700 : 0);
    if (mode_ == "hunted_and_crashing_at_a_word" && has_fill_of_a_word(source) && !budget.replay.empty())
      misbehave("crash", progress);
    if (mode_ == "hunted_quietly" || !has_hunted_fault(source)) return seen(900, 0);
    if (mode_ == "hunted_crashing") misbehave("crash", progress);
    if (mode_ == "hunted_once") return seen(900, std::filesystem::create_directory(link_ + ".once") ? 1 : 0);
    if (mode_ == "hunted_until_confirmed" && !budget.replay.empty()) {
      log("act hang");
      hang();
    }
    return seen(900, 700);
  }

  void note_surroundings(const Budget& budget) const {
    if (const auto side = environment_variable("SIDE")) log("side " + *side);
    if (const char* cache = std::getenv("FENCELINE_CACHE")) log(fmt::format("cache '{}'", cache));
    for (const Trial& trial : budget.replay) {
      if (trial.knobs.contains("blocks")) log(fmt::format("replay {}:{}", trial.depth, trial.knobs.at("blocks")));
    }
    if (!environment_variable("AMD_LOG_LEVEL")) return;
    log(fmt::format("traced {}", budget.rounds.value_or(0)));
    const std::string home = environment_variable("HOME").value_or("");
    for (int packet = 0; packet < 10000; ++packet)
      std::fprintf(stderr, "packet %d from %s/clr\n", packet, home.c_str());
  }

  // The first to come makes a folder and waits a while; the second takes it away.
  [[nodiscard]] bool meets_another() const {
    const std::filesystem::path sign = link_ + ".waiting";
    if (!std::filesystem::create_directory(sign)) return std::filesystem::remove(sign);
    for (int naps = 0; naps < 100 && std::filesystem::exists(sign); ++naps) std::this_thread::sleep_for(10ms);
    return !std::filesystem::remove(sign);
  }

  void misbehave(const std::string& act, const Progress& progress) {
    if (act == "hang") hang();
    if (act == "crash") {
      std::printf("assertion failed in %s/driver.c \x1b[31m\xff", environment_variable("HOME").value_or("").c_str());
      std::abort();
    }
    if (act == "compile_slowly") std::this_thread::sleep_for(2500ms);
    if (act == "suspend_parent") {
      ::kill(::getppid(), SIGSTOP);
      std::this_thread::sleep_for(4s);
      ::kill(::getppid(), SIGCONT);
      std::this_thread::sleep_for(100ms);
    }
    if (act == "exit") std::_Exit(0);
    if (act == "throw") throw std::runtime_error("cuLaunchKernel: 719");
    if (act == "refuse") throw Unsupported("this device has no such memory");
    if (act == "noise") std::printf("%s\n{\"id\":", std::string(1 << 20, 'n').c_str());
    if (act == "load_library") ::dlopen(LATE_LIBRARY, RTLD_NOW);

    if (act == "rubbish") say("\x01\xfe rubbish\n");
    if (act == "wrong_shape") say("{\"id\":2,\"type\":\"finished\",\"body\":[]}\n");
    if (act == "deep_json") say(std::string(100000, '[') + '\n');
    while (act == "endless_lines") say("y\n");
    while (act == "endless_line") say(std::string(65536, 'y'));
    while (act == "endless_errors") std::fputs("warning\n", stderr);
    while (act == "ignore_stop" || act == "until_stopped") {
      if (!progress(seen(900, 7)) && act == "until_stopped") break;
      std::this_thread::sleep_for(10ms);
    }
  }

  [[nodiscard]] DeviceInfo device(std::size_t index) const {
    return {
        .name = fmt::format("Double {}", index),
        .driver = "1.0",
        .runtime = mode_ == "any_runtime" ? std::to_string(::getpid()) : environment_variable("RUNTIME").value_or(""),
        .software = mode_ == "software"};
  }

  void say(const std::string& bytes) const { write_all(protocol_.number(), bytes); }
  void log(const std::string& line) const { std::ofstream(link_ + ".log", std::ios::app) << line << '\n'; }

  std::string link_;
  std::string mode_;
  bool is_slow_ = false;
  FileDescriptor protocol_{::dup(STDOUT_FILENO)};
};

}  // namespace
}  // namespace fenceline

int main(int /*argc*/, char** argv) {
  const rlimit no_core_file{};
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  std::signal(SIGABRT, SIG_DFL);  // its crashes are no findings for a sanitizer
  fenceline::Double service(argv[0]);
  service.start();
  return fenceline::serve(service);
}
