fenceline_library(protocol SOURCES messages.cpp provenance.cpp serve.cpp LINKS fenceline_litmus fenceline_platform)
