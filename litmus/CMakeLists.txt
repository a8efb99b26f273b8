fenceline_library(litmus SOURCES sha256.cpp LINKS nlohmann_json::nlohmann_json OpenSSL::Crypto)
