#include "tests/conformance/declared_skips.hpp"

namespace fenceline {
namespace {

DeclaredSkips vulkan_skips() {
  return {
      .never_lowered =
          {
              {"only HSA can ask for the DMA engine", {"ACopyTakesAnyBytesFromAnyOffset"}, {{"transfer", {"dma"}}}},
              {"only CUDA has programmatic dependent launch", {"ADependentLaunchWaitsWhereItIsTold"}},
              {"Vulkan has no pageable memory", {"AHostSubmitsAfterItWrites"}, {{"kind", {"pageable"}}}},
              {"Vulkan has no ", {"SyncShowsTheHostEveryWord"}, {{"kind", {"registered", "managed"}}}},
              {"Vulkan's memory model has no seq_cst", {"CellsAndRegistersHoldTheirValues"}, {{"order", {"seq_cst"}}}},
              {"Vulkan's memory model has no seq_cst", {"StoreBufferingShowsUnlessFenced"}, {{"fence", {"b"}}}},
              {"Vulkan has no blocking copy", {"ABlockingCopyFetchesDeviceMemory"}},
              {"Vulkan has no host callbacks", {"ACallbackRunsInItsPlace"}},
              {"Vulkan has no batch of memory operations", {"ABatchRunsItsOperationsInOrder"}},
              {"has no stream-ordered allocation", {"ABlockKeepsItsContentUntilItIsFreed"}},
              {"vkCmdFillBuffer sets one run", {"AFillRepeatsBytesOrHalfWords", "APitchedFillTakesItsRows"}},
              {"has no graph of nodes",
               {"AChildGraphRunsInItsPlace", "ADisabledNodeRunsOnlyOnceItIsEnabled",
                "AConditionalNodeRunsJustIfItsConditionIsSet"}},
              {"only a stream can be given a priority", {"ATimingEventOrdersStreamsOfDifferentPriority"}},
              {"Vulkan has no query of a queue", {"AQuerySucceedsOnlyOnceTheWorkIsDone"}, {{"of", {"queue"}}}},
              {"a graph is launched only once in a round", {"EachLaunchOfAGraphFollowsTheOneBefore"}},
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
              {"non-temporal accesses", {"NonTemporalAccessesMoveAPayload"}},
              {"no atomics of under 32 bits",
               {"ANarrowStoreLeavesItsNeighbours", "AHostSharesTheBytesOfAWordWithAThread",
                "AKernelsNarrowStoresLeaveTheirNeighbours"}},
              {"no atomics of under 32 bits", {"AVectorTakesEachOfItsCells"}, {{"width", {"8"}}}},
              {"scalar accesses of 128 bits",
               {"AScalarOf128BitsTakesBothItsCells", "AKernelsScalarOf128BitsTakesBothItsCells"}},
              {"vector accesses", {"AVectorTakesEachOfItsCells"}, {{"width", {"32", "64"}}}},
              {"vector accesses", {"AKernelsVectorTakesEachOfItsCells"}},
              {"which of a kernel's threads share a subgroup", {"AWarpsBarrierLetsAKernelGoOn"}},
          },
      .on_some_devices =
          {
              {"this device has no VK_AMD_buffer_marker",
               {"EveryWayOfSettingAFlagReachesTheHost"},
               {{"notify", {"marker", "top_marker"}}}},
              {"this device has no `host_noncoherent` memory",
               {"AFlushHandsTheHostsWritesToTheDevice", "AnInvalidateFetchesTheDevicesWrites",
                "ThreadsHandOverNonCoherentCells", "NonCoherentMemoryStartsWithItsInitialContent",
                "ANonCoherentCellIsResetBetweenRounds"}},
              {"this device has no `host_write_combined` memory",
               {"SyncShowsTheHostEveryWord"},
               {{"kind", {"host_write_combined"}}}},
              // Every GPU.
              {"a deadlock is not risked on hardware", {"AStuckQueueIsReleased"}},
              {"a shader's release promises the host nothing", {"AHostThatAwaitsAReleaseFindsThePayload"}},
              // Lavapipe, which has one queue and runs on the CPU.
              {"queues than this device's",
               {"AnEventOrdersTwoQueues", "TwoQueuesSignalOneTimelineInTurn", "AGraphBranchesAndJoins",
                "AWaitIsForTheLastRecordBeforeIt", "AQueueThatIsHeldBackIsOvertaken",
                "AQueueThatIsHeldBackIsStillWaitedFor", "ARunThatOnlyAsksForAHitEndsWithTheBatchThatHasOne",
                "ALockBetweenKernelsLosesNoUpdate"}},
              {"a shader's clock stands still here", {"TimestampsEncloseEveryRoundOfABatch"}},
              {"its waits within a kernel cannot be relied on",
               {"ThatAwaitAnotherWarpsReleaseFindThePayload", "ATimedRoundLastsThroughBothSidesOfAHandOff",
                "ATimedStepHasAMarginalCostOrAReason", "ATimedWaitThatExpiresGivesNoTimeAndSpoilsNoLaterBatch"}},
              {"ends a shader's loops", {"ASpinLockLosesNoUpdate"}},
              {"ends a loop that holds a fence",
               {"ABarrierHandsOverAPayloadInSharedMemory", "AKernelStagesAPayloadThroughSharedMemory"}},
              {"its blocks seldom run at the same time", {"StoreBufferingShowsUnlessFenced"}},
          },
  };
}

const bool vulkan_is_declared = declare_skips(Api::vulkan, vulkan_skips);

}  // namespace
}  // namespace fenceline
