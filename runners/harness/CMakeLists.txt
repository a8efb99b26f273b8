fenceline_library(harness
  SOURCES
    memory_initialiser.cpp
    batch.cpp
    case_run.cpp
    host_thread_pool.cpp
    host_atomics.cpp
    host_steps.cpp
    layout.cpp
    limits.cpp
    liveness.cpp
    observation_accumulator.cpp
    outcome_name.cpp
    payload_words.cpp
    precompiler.cpp
    probe.cpp
    recheck.cpp
    script.cpp
    session.cpp
    stopwatch.cpp
    story.cpp
    submitter.cpp
    tally.cpp
    tuning.cpp
    watchdog.cpp
    device_context.cpp
    waiting.cpp
  LINKS fenceline_kernels fenceline_platform fenceline_tuning)

add_library(fenceline_runner_main OBJECT main.cpp)
target_link_libraries(fenceline_runner_main PUBLIC fenceline_options)
