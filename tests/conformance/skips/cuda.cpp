#include "tests/conformance/declared_skips.hpp"

namespace fenceline {
namespace {

DeclaredSkips cuda_skips() {
  return {
      .never_lowered =
          {
              {"only HSA can ask for the DMA engine", {"ACopyTakesAnyBytesFromAnyOffset"}, {{"transfer", {"dma"}}}},
              {"CUDA has no host_noncoherent memory",
               {"AFlushHandsTheHostsWritesToTheDevice", "AnInvalidateFetchesTheDevicesWrites",
                "ThreadsHandOverNonCoherentCells", "NonCoherentMemoryStartsWithItsInitialContent",
                "ANonCoherentCellIsResetBetweenRounds"}},
              {"has no indirect dispatch", {"AnIndirectDispatchLaunchesTheBlocksThatItsCellHolds"}},
              {"has no barrier on a single buffer", {"ABarrierOnOneRangeHandsThatRangeOver"}},
          },
      .never_run =
          {
              {"a deadlock is not risked on hardware", {"AStuckQueueIsReleased"}},
          },
      .on_some_devices =
          {
              {"needs compute capability 9.0", {"ADependentLaunchWaitsWhereItIsTold"}},
              {"a cluster needs compute capability 9.0",
               {"AClustersBarrierHandsDataBothWays", "BlocksOfAClusterAddToOneCellOfSharedMemory",
                "AProducerOnlyArrivesAtItsClustersBarrier", "AnMbarrierWaitsForEveryArrivalOfItsCluster",
                "AKernelsClustersEachShareTheirOwnMemory"}},
              {"needs compute capability 9.0",
               {"AsynchronousCopiesBringEveryWord", "ARingBringsEachLapsTileInItsOwnPhase",
                "AKernelsAsynchronousLoadsBringWhatTheKernelBeforeWrote", "AKernelRefillsItsTileInEachPhase",
                "AKernelsBulkStoreReachesTheHostBeforeItsFlag"}},
              {"needs NVRTC 12.4", {"AScalarOf128BitsTakesBothItsCells", "AKernelsScalarOf128BitsTakesBothItsCells"}},
              {"needs a runner built with CUDA 12.3", {"AConditionalNodeRunsJustIfItsConditionIsSet"}},
              {"needs a runner built with CUDA 12.3", {"ADependentLaunchWaitsWhereItIsTold"}, {{"submit", {"graph"}}}},
          },
  };
}

const bool cuda_is_declared = declare_skips(Api::cuda, cuda_skips);

}  // namespace
}  // namespace fenceline
