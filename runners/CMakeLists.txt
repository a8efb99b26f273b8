add_subdirectory(protocol)
