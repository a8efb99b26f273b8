fenceline_library(kernels
  SOURCES
    chores.cpp
    compile_cache.cpp
    cuda_dialect.cpp
    dialect.cpp
    emitter.cpp
    glsl_dialect.cpp
    hip_dialect.cpp
    interface.cpp
    step_writer.cpp
  LINKS fenceline_litmus fenceline_platform)
