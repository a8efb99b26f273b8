#include "tests/conformance/declared_skips.hpp"

namespace fenceline {
namespace {

DeclaredSkips cpu_skips() {
  return {
      .never_lowered =
          {
              {"only HSA can ask for the DMA engine", {"ACopyTakesAnyBytesFromAnyOffset"}, {{"transfer", {"dma"}}}},
              {"only CUDA has programmatic dependent launch", {"ADependentLaunchWaitsWhereItIsTold"}},
              {"has no stream-ordered allocation", {"ABlockKeepsItsContentUntilItIsFreed"}},
              {"has no graph of nodes",
               {"AChildGraphRunsInItsPlace", "ADisabledNodeRunsOnlyOnceItIsEnabled",
                "AConditionalNodeRunsJustIfItsConditionIsSet"}},
              {"only a stream can be given a priority", {"ATimingEventOrdersStreamsOfDifferentPriority"}},
              {"has no indirect dispatch", {"AnIndirectDispatchLaunchesTheBlocksThatItsCellHolds"}},
              {"has no barrier on a single buffer", {"ABarrierOnOneRangeHandsThatRangeOver"}},
              {"has no asynchronous copies",
               {"AsynchronousCopiesBringEveryWord", "ARingBringsEachLapsTileInItsOwnPhase",
                "AKernelsAsynchronousLoadsBringWhatTheKernelBeforeWrote", "AKernelRefillsItsTileInEachPhase"}},
              {"has no proxies", {"AKernelsBulkStoreReachesTheHostBeforeItsFlag"}},
              {"has no mbarriers",
               {"AnMbarrierWaitsForEveryArrivalOfItsCluster", "AKernelsClustersEachShareTheirOwnMemory"}},
              {"non-temporal accesses", {"NonTemporalAccessesMoveAPayload"}},
              {"scalar accesses of 128 bits",
               {"AScalarOf128BitsTakesBothItsCells", "AKernelsScalarOf128BitsTakesBothItsCells"}},
              {"vector accesses", {"AVectorTakesEachOfItsCells", "AKernelsVectorTakesEachOfItsCells"}},
              {"its blocks have no roles", {"BlocksWithRolesEachRunTheirOwnSteps"}},
          },
      .never_run =
          {
              {"nothing is launched", {"ALaunchThatDidNotRunIsAnErrorAndNoOutcome"}},
          },
      .on_some_devices =
          {
              {"it takes two CPUs", {"StoreBufferingShowsUnlessFenced"}},
          },
  };
}

const bool cpu_is_declared = declare_skips(Api::cpu, cpu_skips);

}  // namespace
}  // namespace fenceline
