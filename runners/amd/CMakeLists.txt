# Needs no SDK to build: its compilers are found at run time.
fenceline_library(amd
  SOURCES clang.cpp compiler.cpp disassembly.cpp hiprtc.cpp installation.cpp
  LINKS fenceline_kernels fenceline_platform)
