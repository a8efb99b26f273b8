fenceline_library(platform SOURCES files.cpp LINKS Threads::Threads ${CMAKE_DL_LIBS})
