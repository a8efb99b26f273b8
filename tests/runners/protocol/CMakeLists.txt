fenceline_test(protocol PARALLEL SOURCES messages_test.cpp LINKS fenceline_protocol)
