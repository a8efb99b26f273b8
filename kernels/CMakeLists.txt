fenceline_library(kernels
  SOURCES
    access_keeper.cpp
    utility_kernels.cpp
    compile_cache.cpp
    cuda_dialect.cpp
    dialect.cpp
    emitter.cpp
    glsl_dialect.cpp
    hip_dialect.cpp
    instances/arrangement.cpp
    instances/instances_kernel.cpp
    instances/outcome_code.cpp
    instances/shape.cpp
    instances/tally_kernel.cpp
    interface.cpp
    step_writer.cpp
  LINKS fenceline_litmus fenceline_platform)
