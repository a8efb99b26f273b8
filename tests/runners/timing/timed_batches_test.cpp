// The method, on a device whose clock is a sum of known prices.
#include "runners/engines/timing/timed_batches.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "apis/apis.hpp"
#include "tests/litmus/sketch.hpp"

namespace fenceline {
namespace {

using testing::AllOf;
using testing::DoubleEq;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr double timestamps_ns = 5000;
constexpr double launch_ns = 3000;

double price_of(const Command& command) {
  double ns = command.step->op == Op::barrier ? 200 : 700;
  if (command.step->op == Op::batch) ns = 50;
  for (const Command& member : command.members) ns += price_of(member);
  return ns;
}

struct Machine {
  std::atomic<bool> gate_is_open = true;
  double clock_ns = 0;
  int queued = 0;
  int capacity = 1'000'000;  // behind a closed gate; the next command blocks
  int fails_at = -1;
};

class PricedTimer final : public Timer {
 public:
  explicit PricedTimer(Machine& machine) : machine_(machine) {}

  void close_gate() override { machine_.gate_is_open = false; }
  void open_gate() override { machine_.gate_is_open = true; }
  void start(std::size_t /*queue*/) override { machine_.clock_ns = timestamps_ns; }
  // Without the gate, the host's pace would show.
  void stop(std::size_t /*queue*/) override { machine_.clock_ns *= machine_.gate_is_open ? 3 : 1; }
  double elapsed_ns(std::size_t /*queue*/) override { return machine_.clock_ns; }

 private:
  Machine& machine_;
};

class PricedQueues final : public Queues {
 public:
  explicit PricedQueues(Machine& machine) : machine_(machine) {}

  void issue(const Command& command) override {
    if (!machine_.gate_is_open && machine_.queued == machine_.fails_at) throw std::runtime_error("the device was lost");
    ++machine_.queued;
    while (machine_.queued > machine_.capacity && !machine_.gate_is_open) std::this_thread::yield();
    machine_.clock_ns += price_of(command);
  }

  std::unique_ptr<Graph> record(const CommandList& commands, Submit /*how*/) override {
    struct Priced final : Graph {
      Priced(Machine& on, double price) : machine(on), ns(price) {}
      void launch() override { machine.clock_ns += ns; }
      void update(const CommandList& /*commands*/, UpdateBy /*how*/) override { ADD_FAILURE(); }
      Machine& machine;
      double ns;
    };
    double ns = launch_ns;
    for (const Command* command : commands) ns += price_of(*command);
    return std::make_unique<Priced>(machine_, ns);
  }

  std::unique_ptr<Timer> make_timer() override { return std::make_unique<PricedTimer>(machine_); }
  void sync_queue(std::size_t /*queue*/) override { ADD_FAILURE(); }
  void sync_event(std::size_t /*event*/) override { ADD_FAILURE(); }
  void copy(const Address& /*to*/, const Address& /*from*/, std::uint64_t /*bytes*/) override { ADD_FAILURE(); }
  void drain() override {
    EXPECT_TRUE(machine_.gate_is_open) << "a real queue would never drain";
    machine_.queued = 0;
  }

 private:
  Machine& machine_;
};

class PricedDevice final : public Device {
 public:
  explicit PricedDevice(Machine& machine) : machine_(machine) {}

  [[nodiscard]] DeviceInfo info() const override { return cpu_->info(); }
  [[nodiscard]] Traits traits() const override { return {}; }
  [[nodiscard]] const Dialect* dialect() const override { return nullptr; }
  std::unique_ptr<Buffer> allocate(MemoryKind kind, std::uint64_t bytes) override {
    return cpu_->allocate(kind, bytes);
  }
  std::unique_ptr<Module> load(const KernelSource& source) override { return cpu_->load(source); }
  void launch_utility(const Launch& launch) override { cpu_->launch_utility(launch); }
  void finish_utilities() override { cpu_->finish_utilities(); }
  std::unique_ptr<Queues> open_queues(const Plan& plan, std::uint32_t slots, QueueMode mode) override {
    if (mode == QueueMode::timed) return std::make_unique<PricedQueues>(machine_);
    return cpu_->open_queues(plan, slots, mode);
  }

 private:
  Machine& machine_;
  std::unique_ptr<Device> cpu_ = make_backend()->open(0);
};

class TimedBatches : public testing::Test {
 protected:
  Repetition time(const Sketch& sketch, double limit_seconds = 1e6) {
    return time_batches(device_context, lower(sketch.parsed(), Api::cpu),
                        {.limit_seconds = limit_seconds, .least_pairs = 8, .most_rounds = 64, .batch_us = 1e6});
  }

  static auto all_are(double ns) { return AllOf(Not(IsEmpty()), Each(DoubleEq(ns))); }

  Machine machine;
  DeviceContext device_context{std::make_unique<PricedDevice>(machine)};
};

TEST_F(TimedBatches, TimeTheRoundAloneIfAsked) {
  const Sketch sketch{.q = steps(barrier, signal_flag), .cpu = await_flag};
  const Repetition found =
      time_batches(device_context, lower(sketch.parsed(), Api::cpu),
                   {.limit_seconds = 1e6, .most_rounds = 64, .batch_us = 1e6, .times_steps = false});
  EXPECT_THAT(found.device_ns, all_are(900));
  EXPECT_THAT(found.steps, AllOf(testing::SizeIs(2), Each(testing::Field(&StepSamples::device_ns, IsEmpty()))));
}

TEST_F(TimedBatches, ChargeARoundNeitherForTimestampsNorForItsGraphsLaunch) {
  for (const char* submit : {"", as_graph}) {
    const Repetition found = time({.q = steps(barrier, signal_flag), .cpu = await_flag, .q_keys = submit});
    EXPECT_EQ(found.rounds, 64);
    EXPECT_THAT(found.device_ns, all_are(900));
    EXPECT_THAT(found.steps.at(0).device_ns, all_are(200));
    EXPECT_THAT(found.steps.at(1).device_ns, all_are(700));
    EXPECT_THAT(time({.q = signal_flag, .q_keys = submit}).steps.at(0).device_ns, all_are(700));
  }
}

TEST_F(TimedBatches, PriceABatchAndEachOfItsMembers) {
  const Repetition found = time({.q = steps("{'op': 'batch', 'steps': [{'op': 'barrier', 'repeat': 8},"
                                            " {'op': 'write_value', 'to': 'flag'}]}",
                                            "{'op': 'batch', 'steps': [{'op': 'barrier'}]}")});
  EXPECT_EQ(found.steps.at(0).operations, 9);
  EXPECT_THAT(found.steps.at(0).device_ns, all_are(50 + 8 * 200 + 700));
  EXPECT_EQ(found.steps.at(1).operations, 8);
  EXPECT_THAT(found.steps.at(1).device_ns, all_are(8 * 200));
  EXPECT_THAT(found.steps.at(4).device_ns, all_are(50 + 200)) << "a batch goes with its last member";
}

TEST_F(TimedBatches, IncludeWhatAHostWouldHaveSubmitted) {
  const Repetition found =
      time({.q = steps(barrier, signal_flag), .cpu = "{'op': 'submit', 'queue': 'q', 'count': 1}"});
  EXPECT_EQ(found.rounds, 1);
  EXPECT_THAT(found.device_ns, all_are(900));
}

TEST_F(TimedBatches, GetShorterWhenTheQueueFillsUpBehindTheGate) {
  machine.capacity = 20;
  const Repetition found = time({.q = signal_flag});
  EXPECT_EQ(found.rounds, 16);
  EXPECT_THAT(found.device_ns, all_are(700));

  machine.capacity = 0;
  const Repetition none = time({.q = signal_flag, .cpu = "{'op': 'sync', 'queue': 'q'}"});
  EXPECT_THAT(none.device_ns, IsEmpty());
  EXPECT_THAT(none.no_device, HasSubstr("behind a gate"));
}

TEST_F(TimedBatches, OpenTheGateWhenTheApiFails) {
  machine.fails_at = 3;
  EXPECT_THROW(time({.q = signal_flag}), std::runtime_error);
  EXPECT_TRUE(machine.gate_is_open);
}

TEST_F(TimedBatches, SayWhichStepsTheTimeDidNotReach) {
  const Repetition found = time({.q = steps(barrier, signal_flag)}, 0);
  EXPECT_EQ(found.device_ns.size(), 1);
  EXPECT_THAT(found.steps, Each(testing::Field(&StepSamples::no_samples, HasSubstr("in time"))));
}

}  // namespace
}  // namespace fenceline
