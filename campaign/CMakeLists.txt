find_package(benchmark 1.6 REQUIRED)

fenceline_library(campaign
  SOURCES
    bench.cpp
    benchmarks.cpp
    campaign.cpp
    control_runs.cpp
    discovery.cpp
    launcher.cpp
    lifecycle_results.cpp
    merging.cpp
    reduction.cpp
    reduction_steps.cpp
    rerun.cpp
    runner.cpp
    second_look.cpp
    selection.cpp
    shards.cpp
    sources.cpp
    target_controls.cpp
    target_link.cpp
    target_run.cpp
    time_budget.cpp
    trace.cpp
    variants.cpp
  LINKS fenceline_litmus fenceline_platform fenceline_protocol fenceline_reports benchmark::benchmark)
