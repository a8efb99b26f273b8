fenceline_library(platform
  SOURCES
    active_clock.cpp
    child_process.cpp
    clocks.cpp
    descriptor.cpp
    file_lock.cpp
    files.cpp
    host.cpp
    identity.cpp
    library.cpp
    output_file.cpp
    parent_link.cpp
    signals.cpp
    terminal.cpp
    threads.cpp
    tool.cpp
  LINKS Threads::Threads ${CMAKE_DL_LIBS})
