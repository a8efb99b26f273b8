#include "tests/conformance/declared_skips.hpp"

namespace fenceline {
namespace {

DeclaredSkips hip_skips() {
  return {
      .never_lowered =
          {
              {"only HSA can ask for the DMA engine", {"ACopyTakesAnyBytesFromAnyOffset"}, {{"transfer", {"dma"}}}},
              {"only CUDA has programmatic dependent launch", {"ADependentLaunchWaitsWhereItIsTold"}},
              {"only Vulkan has a call for this",
               {"AFlushHandsTheHostsWritesToTheDevice", "AnInvalidateFetchesTheDevicesWrites",
                "ThreadsHandOverNonCoherentCells"}},
              {"has no conditional nodes", {"AConditionalNodeRunsJustIfItsConditionIsSet"}},
              {"has no indirect dispatch", {"AnIndirectDispatchLaunchesTheBlocksThatItsCellHolds"}},
              {"has no barrier on a single buffer", {"ABarrierOnOneRangeHandsThatRangeOver"}},
              {"barrier at which a thread only arrives",
               {"AProducerOnlyArrivesAtANamedBarrier", "AKernelsOtherWarpsOnlyArriveBeforeItsFlag"}},
              {"has no clusters",
               {"AClustersBarrierHandsDataBothWays", "BlocksOfAClusterAddToOneCellOfSharedMemory",
                "AProducerOnlyArrivesAtItsClustersBarrier", "AnMbarrierWaitsForEveryArrivalOfItsCluster",
                "AKernelsClustersEachShareTheirOwnMemory"}},
              {"has no asynchronous copies",
               {"AsynchronousCopiesBringEveryWord", "ARingBringsEachLapsTileInItsOwnPhase",
                "AKernelsAsynchronousLoadsBringWhatTheKernelBeforeWrote", "AKernelRefillsItsTileInEachPhase"}},
              {"has no proxies", {"AKernelsBulkStoreReachesTheHostBeforeItsFlag"}},
              {"scalar accesses of 128 bits",
               {"AScalarOf128BitsTakesBothItsCells", "AKernelsScalarOf128BitsTakesBothItsCells"}},
          },
      .on_some_devices =
          {
              {"a deadlock is not risked on hardware", {"AStuckQueueIsReleased"}},
              // Older releases lack calls that many tests use.
              {.reason = "this runtime has no ", .platform = "amd"},
              {.reason = "this runtime does not capture", .params = {{"submit", {"capture"}}}, .platform = "amd"},
              {"this platform has no `host_write_combined` memory",
               {"SyncShowsTheHostEveryWord"},
               {{"kind", {"host_write_combined"}}},
               "amd"},
              {"this platform has no `host_noncoherent` memory",
               {"NonCoherentMemoryStartsWithItsInitialContent", "ANonCoherentCellIsResetBetweenRounds"},
               {},
               "nvidia"},
              {"on NVIDIA's platform an event has no scope",
               {"KernelsCheckWhatEarlierStepsWrote", "AHostSubmitsAfterItWrites"},
               {},
               "nvidia"},
              // An emulator.
              {"its waits within a kernel cannot be relied on",
               {"ThatAwaitAnotherWarpsReleaseFindThePayload", "ATimedRoundLastsThroughBothSidesOfAHandOff",
                "ATimedStepHasAMarginalCostOrAReason", "ATimedWaitThatExpiresGivesNoTimeAndSpoilsNoLaterBatch",
                "ThreadsOfBothAreTimed"}},
              {"its blocks seldom run at the same time", {"StoreBufferingShowsUnlessFenced"}},
          },
  };
}

const bool hip_is_declared = declare_skips(Api::hip, hip_skips);

}  // namespace
}  // namespace fenceline
