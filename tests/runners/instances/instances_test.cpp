#include <gmock/gmock.h>

#include <set>

#include "apis/cuda/dialect.hpp"
#include "kernels/instance_kernels.hpp"
#include "runners/common/tuner.hpp"
#include "runners/common/tuning_history.hpp"
#include "runners/engines/threads/capacity.hpp"
#include "runners/engines/threads/histogram.hpp"
#include "tests/support/plans.hpp"

namespace fenceline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

// It only says what it is.
class PaperDevice final : public Device {
 public:
  explicit PaperDevice(Traits traits = {}) : traits_(traits) {}

  [[nodiscard]] DeviceInfo info() const override { return {}; }
  [[nodiscard]] Traits traits() const override { return traits_; }
  [[nodiscard]] const Dialect* dialect() const override { return &cuda_dialect(); }
  std::unique_ptr<Buffer> allocate(MemoryKind /*kind*/, std::uint64_t /*bytes*/) override { return nullptr; }
  std::unique_ptr<Module> load(const KernelSource& /*source*/) override { return nullptr; }
  void launch_utility(const Launch& /*launch*/) override {}
  void finish_utilities() override {}
  std::unique_ptr<Queues> open_queues(const Plan& /*plan*/, std::uint32_t /*slots*/, QueueMode /*mode*/) override {
    return nullptr;
  }

 private:
  Traits traits_;
};

Plan pair_of(const std::string& first, const std::string& second, const std::string& exists = "x == 2",
             const std::string& second_is = R"("on": "thread")", Api api = Api::cuda) {
  return plan_of(R"("memory": {"x": {"kind": "host"}, "y": {"kind": "host"}}, "exists": ")" + exists + R"(",
    "agents": {"a": {"on": "thread", "place": {"warp": 0}, "steps": [)" +
                     first + R"(]}, "b": {)" + second_is + R"(, "steps": [)" + second + "]}}",
                 api);
}

const std::string add = R"({"op": "rmw", "at": "x", "into": "r"})";  // NOLINT(bugprone-throwing-static-initialization)

TEST(OutcomeCode, ListsWhatStepsCanLeaveAndWhatExistsNames) {
  const Plan plan =
      pair_of(add, R"({"op": "load", "at": "x", "into": "r"}, {"op": "store", "to": "y", "value": "r"})", "y == 42");
  const OutcomeCode code = OutcomeCode::of(plan, InstanceShape(plan)).value();
  EXPECT_THAT(code.values().at(0), testing::IsSupersetOf({0, 1, 42}));
  EXPECT_TRUE(code.explains(Outcome{1, 0}));
  EXPECT_FALSE(code.explains(Outcome{7, 0}));
  std::set<Outcome> outcomes;
  for (std::uint32_t bin = 0; bin < code.bins(); ++bin) outcomes.insert(code.decode(bin));
  EXPECT_EQ(outcomes.size(), code.values().at(0).size());
}

TEST(OutcomeCode, GivesUpOnALongCount) {
  const Plan plan = pair_of(R"({"op": "rmw", "at": "x", "repeat": 1000})", add);
  EXPECT_FALSE(OutcomeCode::of(plan, InstanceShape(plan)));
}

TEST(Histogram, CountsAnExpiredWaitOnlyAsATimeout) {
  const Plan plan = pair_of(R"({"op": "await", "at": "x"})", R"({"op": "store", "to": "x", "value": 2})");
  const InstanceShape shape(plan);
  const std::optional<OutcomeCode> code = OutcomeCode::of(plan, shape);
  Histogram histogram(plan, shape, code);
  const Counts counts = histogram.add({{{2, 0}, 5}, {{2, status::polled}, 3}, {{2, status::expired}, 100}}, {});
  EXPECT_EQ(std::tuple(counts.rounds, counts.live, counts.hits, counts.timeouts), std::tuple(8U, 3U, 8U, 100U));
  EXPECT_THAT(histogram.corruption(), IsEmpty());
}

TEST(InstanceKnobs, EveryDrawFitsAndGivesEachInstanceCellsOfItsOwn) {
  for (const char* second_is : {R"("on": "thread")", R"("on": "thread", "place": {"warp": 1})", R"("on": "host")"}) {
    const Plan plan = pair_of(add, R"({"op": "load", "at": "y", "into": "r"})", "x == 2", second_is);
    const InstanceShape shape(plan);
    const Capacity capacity(plan, shape, PaperDevice(), 16 * 2048);
    const KnobSpace space = instance_knobs(shape, capacity, true);
    std::mt19937_64 random(1);
    for (int draw = 0; draw < 100; ++draw) {
      const RareOutcome kind = draw % 3 == 1 ? RareOutcome::relayed : RareOutcome::uneven_visibility;
      const Knobs knobs = space.vary(draw % 3 == 0 ? space.draw(random) : space.draw_for(kind, random), random);
      ASSERT_EQ(space.require(knobs), knobs);
      const Arrangement arrangement = instance_tuning(shape, capacity, knobs).arrangement;
      ASSERT_LE(arrangement.per_set * shape.warps * shape.lanes, arrangement.threads);
      ASSERT_EQ(arrangement.threads / shape.warps % capacity.traits.widest_warp, 0U);
      ASSERT_LE(1U << arrangement.disturbances[Arrangement::leading_store_bits], capacity.leading_store_words);
      for (std::size_t which = 0; which < arrangement.disturbances.size(); ++which)
        ASSERT_LT(arrangement.disturbances.at(which), 1U << Arrangement::disturbance_widths.at(which)) << which;
      std::set<std::uint32_t> cells;
      for (std::uint32_t instance = 0; instance < arrangement.instances; ++instance) {
        cells.insert(arrangement.cell_index(1, instance));
      }
      ASSERT_EQ(cells.size(), arrangement.instances);
      const std::uint32_t prefetches = arrangement.disturbances[Arrangement::prefetch];
      ASSERT_LT(*cells.rbegin() + prefetches, capacity.cells);
      const auto is_in_the_gap = [&](std::uint32_t cell) { return cells.contains(cell + 1); };
      ASSERT_TRUE(prefetches == 0 || std::ranges::none_of(cells, is_in_the_gap));
    }
  }
}

TEST(Capacity, RefusesWhatTheDeviceCannotPlaceOrPromise) {
  const auto on = [](const Plan& plan, Traits traits) {
    return [=] { (void)Capacity(plan, InstanceShape(plan), PaperDevice(traits), {}); };
  };
  EXPECT_THAT(on(pair_of(add, add, "x == 2", R"("on": "thread", "place": {"warp": 0})"), {.narrowest_warp = 1}),
              ThrowsMessage<Unsupported>(HasSubstr("share a warp")));
  EXPECT_THAT(on(pair_of(add, R"({"op": "await", "at": "x"})"), {.max_loop_iterations = 30000}),
              ThrowsMessage<Unsupported>(HasSubstr("await")));
  EXPECT_THAT(on(pair_of(add, add, "x == 2", R"("on": "host")"), {}),
              ThrowsMessage<Unsupported>(HasSubstr("between CPU and GPU")));
  EXPECT_NO_THROW(on(pair_of(add, add, "x == 2", R"("on": "host")"), {.shares_atomics = true})());

  const Plan relay =
      pair_of(R"({"op": "fence", "scope": "block"})", R"({"op": "fence"}]}, "c": {"on": "thread", "steps": [)" + add);
  EXPECT_THAT(on(relay, {.chains_availability = false}), ThrowsMessage<Unsupported>(HasSubstr("Chains")));
  EXPECT_NO_THROW(on(relay, {})());
}

TEST(Capacity, ShrinksALaunchOfManyFencesAndGivesAPingPongOneInstanceASet) {
  const Plan fences = pair_of(add, R"({"op": "fence", "repeat": 900000})");
  EXPECT_LT(Capacity(fences, InstanceShape(fences), PaperDevice(), {}).instances, 1000U);

  const Plan plan = pair_of(R"({"op": "await", "at": "x"}, {"op": "store", "to": "y"})",
                            R"({"op": "store", "to": "x"}, {"op": "await", "at": "y"})", "x == 2", R"("on": "host")");
  const InstanceShape shape(plan);
  const Capacity capacity(plan, shape, PaperDevice(), {});
  EXPECT_EQ(instance_knobs(shape, capacity, true).defaults().at("per_set"), 1U);
}

TEST(InstanceShape, ASetHasOneInstanceWhereLocksAreHeldAcrossABarrier) {
  const std::string lock = R"({"op": "loop", "until": "r == 0", "steps": [
    {"op": "rmw", "at": "x", "kind": "exchange", "into": "r"}]})";
  const std::string then_barrier = lock + R"(, {"op": "control_barrier"})";
  EXPECT_GT(InstanceShape(pair_of(lock, lock)).most_per_set, 1U);
  EXPECT_EQ(InstanceShape(pair_of(then_barrier, then_barrier)).most_per_set, 1U);
}

// The blocks 0 and 2 are one cluster, and block 1 is another.
Plan unequal_clusters() {
  return plan_of(R"("memory": {"x": {"kind": "device"}}, "exists": "x == 2", "agents": {
    "a": {"on": "thread", "place": {"cluster": 0}, "steps": [{"op": "store", "to": "x"}]},
    "b": {"on": "thread", "steps": [{"op": "store", "to": "x"}]},
    "c": {"on": "thread", "place": {"cluster": 0}, "steps": [{"op": "store", "to": "x", "value": 2}]}})",
                 Api::cuda);
}

TEST(Clusters, NeedComputeCapability90) {
  const Plan plan = unequal_clusters();
  const auto on = [&](std::uint32_t sm) {
    return [&plan, sm] { (void)Capacity(plan, InstanceShape(plan), PaperDevice({.compute_capability = sm}), {}); };
  };
  EXPECT_THAT(on(89), ThrowsMessage<Unsupported>(HasSubstr("a cluster needs compute capability 9.0")));
  EXPECT_NO_THROW(on(90)());
}

TEST(Clusters, StayWholeAndApartWhateverTheKnobs) {
  const Plan plan = unequal_clusters();
  const InstanceShape shape(plan);
  EXPECT_EQ(shape.layout.size, 2U);
  EXPECT_THAT(shape.layout.positions, ElementsAre(0, 2, 1));
  // A lead of its own would put `c` into another set than `a`.
  const std::string source = emit_instances_kernel(plan, shape, cuda_dialect()).text;
  EXPECT_THAT(source.substr(source.find("// agent 2")), HasSubstr("a.leads >> 0 "));

  const Capacity capacity(plan, shape, PaperDevice({.compute_capability = 90}), {});
  const KnobSpace space = instance_knobs(shape, capacity, true);
  EXPECT_FALSE(space.defaults().contains("lead_2"));
  for (const std::uint32_t noise : {0U, 2U}) {
    const Arrangement arrangement = instance_tuning(shape, capacity, space.require({{"noise", noise}})).arrangement;
    const std::uint32_t blocks = instances_launch(shape, arrangement, {.locations = {0}}, 1).blocks;
    EXPECT_EQ(blocks, arrangement.instances / arrangement.per_set * (noise == 0 ? 4 : 6));
    EXPECT_LE(blocks, capacity.traits.max_blocks);
  }
}

TEST(Placements, AnAwaitBesideAnotherLaneNeedsCuda) {
  const auto on = [](Api api) {
    return pair_of(add, R"({"op": "await", "at": "x"})", "x == 2", R"("on": "thread", "place": {"warp": 0})", api);
  };
  EXPECT_EQ(on(Api::cuda).phases[0].agents[1].placement.lane, 1U);
  EXPECT_THAT([&] { on(Api::hip); }, ThrowsMessage<Unsupported>(HasSubstr("shares this warp")));
}

TEST(Tuner, FollowsPromiseToKnobsThatDrawsWouldNotFind) {
  KnobSpace space;
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) space.add({name, {0, 1, 2, 3, 4, 5}});
  Tuner tuner(space, {.seed = 1});
  std::uint64_t hits = 0;
  for (int slice = 0; slice < 1000; ++slice) {
    Tuner::Candidate& candidate = tuner.choose(slice / 1000.0);
    const auto right = std::ranges::count_if(candidate.knobs, [](const auto& knob) { return knob.second == 3; });
    hits += right == 6 ? 1 : 0;
    tuner.record(candidate, {.rounds = 1, .hits = right == 6 ? 1U : 0U, .seconds = 1}, static_cast<double>(right));
  }
  EXPECT_GT(hits, 100U);
}

TEST(Tuner, TriesTheValuesForRareOutcomesOnlyUntilSomethingHits) {
  KnobSpace space;
  space.add({"usual", {0, 1, 2, 3}});
  space.add({.name = "slow", .values = {0}, .for_rare_outcomes = {.relayed = {1}, .uneven_visibility = {1}}});
  const auto slow_slices = [&](std::uint32_t least_that_hits) {
    Tuner tuner(space, {.seed = 1});
    std::uint32_t slices = 0;
    for (int slice = 0; slice < 100; ++slice) {
      Tuner::Candidate& candidate = tuner.choose(slice / 100.0);
      const std::uint32_t slow = candidate.knobs.at("slow");
      slices += slow;
      tuner.record(candidate, {.rounds = 1, .hits = slow >= least_that_hits ? 1U : 0U, .seconds = 1});
    }
    return slices;
  };
  EXPECT_EQ(slow_slices(0), 0U);
  EXPECT_GT(slow_slices(1), 90U);
  EXPECT_EQ(slow_slices(2), 66U);
}

TEST(InstanceKnobs, SettingsThatDoNotNameADisturbanceHaveNone) {
  const Plan plan = pair_of(add, add);
  const InstanceShape shape(plan);
  const Capacity capacity(plan, shape, PaperDevice(), {});
  const Knobs stored = instance_knobs(shape, capacity, true).require({{"noise", 16}, {"spacing_0", 1}});
  EXPECT_EQ(stored.at("spacing_0"), 1U);
  EXPECT_THAT(instance_tuning(shape, capacity, stored).arrangement.disturbances, ElementsAre(16, 0, 0, 0, 0, 0, 0));
}

TEST(TuningHistory, OffersARelativesKnobsFirstAndForgetsWhatNeverHit) {
  const Plan plain = pair_of(add, add);
  const Plan other = pair_of(add, R"({"op": "store", "to": "y"})");
  TuningHistory tuning_history;
  tuning_history.learn(plain, {{.knobs = {{"k", 1}}, .counts = {.hits = 1}}});
  tuning_history.learn(other, {{.knobs = {{"k", 2}}, .counts = {.hits = 1}}});
  tuning_history.learn(plain, {{.knobs = {{"k", 3}}}});
  EXPECT_THAT(tuning_history.hints(pair_of(R"({"op": "fence"}, )" + add, add), {{"k", 0}}, 9),
              ElementsAre(Knobs{{"k", 1}}, Knobs{{"k", 2}}));
}

}  // namespace
}  // namespace fenceline
