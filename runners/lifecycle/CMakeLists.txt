fenceline_library(subject_host SOURCES subject_host.cpp LINKS fenceline_platform)

fenceline_library(lifecycle
  SOURCES client.cpp cycler.cpp gauges.cpp leak_hunt.cpp meter.cpp narration.cpp ordering.cpp measurement_interval.cpp
          supervisor.cpp variations.cpp
  LINKS fenceline_subject_host fenceline_interop fenceline_harness fenceline_protocol)

add_library(fenceline_subject OBJECT subject.cpp)
target_link_libraries(fenceline_subject PUBLIC fenceline_options)

add_library(fenceline_linking_main OBJECT linking_main.cpp)
target_link_libraries(fenceline_linking_main PUBLIC fenceline_options)

add_executable(loading loading_main.cpp)
target_link_libraries(loading PRIVATE fenceline_subject_host)
fenceline_private_program(loading)
