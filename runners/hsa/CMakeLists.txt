# Only headers are needed to build: the runtime is loaded at run time.
find_path(FENCELINE_HSA_INCLUDE hsa/hsa_ext_amd.h HINTS $ENV{ROCM_PATH} /opt/rocm PATH_SUFFIXES include)
if(NOT FENCELINE_HSA_INCLUDE)
  fenceline_skip_runner(hsa "the HSA headers were not found; install libhsa-runtime-dev or ROCm, or set ROCM_PATH")
  return()
endif()

fenceline_runner(hsa
  SOURCES dma_queue.cpp gpu.cpp hsa_backend.cpp hsa_context.cpp hsa_queues.cpp hsa_timer.cpp loaded_kernel.cpp memory.cpp
          packet_listing.cpp packets.cpp recording.cpp ring.cpp runtime.cpp signals.cpp
  LINKS fenceline_amd)
target_include_directories(fenceline_hsa SYSTEM PUBLIC "${FENCELINE_HSA_INCLUDE}")
