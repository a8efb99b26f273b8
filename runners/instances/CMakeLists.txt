target_sources(fenceline_harness PRIVATE
  capacity.cpp
  device_executor.cpp
  histogram.cpp
  host_player.cpp
  host_tally.cpp
  hosted_executor.cpp
  instance_knobs.cpp
  instance_memory.cpp
  instance_run.cpp)
