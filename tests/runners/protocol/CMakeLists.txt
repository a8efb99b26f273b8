fenceline_test(protocol SOURCES messages_test.cpp LINKS fenceline_protocol)
