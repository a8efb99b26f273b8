#include "tests/conformance/declared_skips.hpp"

namespace fenceline {
namespace {

DeclaredSkips hsa_skips() {
  return {
      .never_lowered =
          {
              {"only CUDA has programmatic dependent launch", {"ADependentLaunchWaitsWhereItIsTold"}},
              {"only Vulkan has a call for this",
               {"AFlushHandsTheHostsWritesToTheDevice", "ThreadsHandOverNonCoherentCells"}},
              {"an HSA agent has no pageable memory", {"AHostSubmitsAfterItWrites"}, {{"kind", {"pageable"}}}},
              {"an HSA agent has no ", {"SyncShowsTheHostEveryWord"}, {{"kind", {"host_write_combined", "managed"}}}},
              {"write_value needs an HSA signal",
               {"AnUpdateTakesEffectInAlternateRounds"},
               {{"step", {"write_value"}}}},
              {"write_value needs an HSA signal",
               {"EveryWayOfSettingAFlagReachesTheHost"},
               {{"notify", {"marker", "top_marker", "update"}}}},
              {"HSA cannot wait for a queue",
               {"SyncShowsTheHostEveryWord", "AnInvalidateFetchesTheDevicesWrites", "ABlockingCopyFetchesDeviceMemory",
                "DepthOneFindsASingleWrongWordAnywhere", "AKernelsCheckFindsOneWrongWord"}},
              {"which \"exists\" cannot read", {"ABatchRunsItsOperationsInOrder"}},
              {"has no stream-ordered allocation", {"ABlockKeepsItsContentUntilItIsFreed"}},
              {"a kernel would carry it out", {"ACopyTakesAnyBytesFromAnyOffset"}, {{"transfer", {"auto"}}}},
              {"a kernel would carry it out",
               {"APitchedCopyTakesItsRows", "AFillRepeatsBytesOrHalfWords", "APitchedFillTakesItsRows"}},
              {"has no graph of nodes",
               {"AChildGraphRunsInItsPlace", "ADisabledNodeRunsOnlyOnceItIsEnabled",
                "AConditionalNodeRunsJustIfItsConditionIsSet"}},
              {"only a stream can be given a priority", {"ATimingEventOrdersStreamsOfDifferentPriority"}},
              {"has no indirect dispatch", {"AnIndirectDispatchLaunchesTheBlocksThatItsCellHolds"}},
              {"has no barrier on a single buffer", {"ABarrierOnOneRangeHandsThatRangeOver"}},
              {"HSA has no query of ", {"AQuerySucceedsOnlyOnceTheWorkIsDone", "AVkEventIsSetOnlyOnceTheWorkIsDone"}},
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
              {"scalar accesses of 128 bits",
               {"AScalarOf128BitsTakesBothItsCells", "AKernelsScalarOf128BitsTakesBothItsCells"}},
          },
      .on_some_devices =
          {
              {"a deadlock is not risked on hardware", {"AStuckQueueIsReleased"}},
              {"this device has no `host_noncoherent` memory",
               {"NonCoherentMemoryStartsWithItsInitialContent", "ANonCoherentCellIsResetBetweenRounds"}},
              // An emulator, or the test double of the runtime.
              {"its waits within a kernel cannot be relied on",
               {"ThatAwaitAnotherWarpsReleaseFindThePayload", "ATimedRoundLastsThroughBothSidesOfAHandOff",
                "ATimedStepHasAMarginalCostOrAReason", "ATimedWaitThatExpiresGivesNoTimeAndSpoilsNoLaterBatch",
                "ThreadsOfBothAreTimed"}},
              {"its blocks seldom run at the same time", {"StoreBufferingShowsUnlessFenced"}},
          },
  };
}

const bool hsa_is_declared = declare_skips(Api::hsa, hsa_skips);

}  // namespace
}  // namespace fenceline
