fenceline_library(campaign
  SOURCES
    campaign.cpp
    control_runs.cpp
    discovery.cpp
    runner.cpp
    selection.cpp
    sources.cpp
    time_budget.cpp
  LINKS fenceline_litmus fenceline_platform fenceline_protocol fenceline_reports)
