# Part of the harness: it builds on the harness's parts, and a case's run ends with its pass.
target_sources(fenceline_harness PRIVATE clock_keeper.cpp timing_plan.cpp gate_watchdog.cpp timed_batches.cpp repetition.cpp timed_session.cpp)
