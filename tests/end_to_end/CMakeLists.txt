fenceline_test(end_to_end SOURCES command_line_test.cpp explain_test.cpp real_runners_test.cpp LINKS fenceline_sandbox)
add_dependencies(end_to_end programs)
