fenceline_library(tuning SOURCES knob_space.cpp tuning_history.cpp tuner.cpp LINKS fenceline_litmus)
