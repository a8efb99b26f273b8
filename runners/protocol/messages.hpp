// The private protocol between fenceline and a runner: one JSON object a line.
//
// The runner opens with a greeting. After that it speaks only when asked: any number of Interim replies to a run, then
// one reply that ends the request. A reply carries its request's id, so that no count can land on the wrong case.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runners/protocol/service.hpp"

namespace fenceline::protocol {

// Raise it with every change to a message. Only the greeting stays the same from one version to the next.
inline constexpr std::uint64_t version = 7;

// A line that is no message. what() says how.
class Malformed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Greeting {
  std::uint64_t version = protocol::version;
  std::string api;
};

struct ListDevices {};  // answered with an Inventory

struct Open {  // answered with a TargetInfo
  std::size_t device = 0;
};

struct Run {         // answered with Finished
  std::string test;  // from to_test_json()
  Budget budget;
  std::vector<std::string> upcoming;  // tests that later requests will probably bring
};

struct Measure {  // answered with Measured
  std::string test;
  TimingBudget budget;
};

struct Emit {  // answered with Listings, or Refused
  std::string test;
  std::string architecture;
};

struct Stop {};  // ends the run in progress early, and has no answer of its own

struct Interim {
  Observation observation;
};

struct Finished {
  Observation observation;
  std::vector<LibraryHash> new_libraries;  // loaded since the runner last said
  double compile_seconds = 0;              // for which the case waited, on top of its budget
};

struct Measured {
  Repetition repetition;
  std::vector<LibraryHash> new_libraries;
};

struct Listings {
  std::vector<Listing> listings;
};

struct Refused {  // the service threw Unsupported
  std::string reason;
};

struct Failed {  // the service threw anything else; may answer any request
  std::string reason;
};

struct Request {
  std::uint64_t id = 0;
  std::variant<ListDevices, Open, Run, Emit, Stop, Measure> body;
};

struct Reply {
  std::uint64_t id = 0;
  std::variant<Inventory, TargetInfo, Interim, Finished, Listings, Refused, Failed, Measured> body;
};

// Without the newline. Bytes that are not UTF-8 become U+FFFD.
std::string encode(const Greeting& greeting);
std::string encode(const Request& request);
std::string encode(const Reply& reply);

// These throw Malformed.
Greeting decode_greeting(std::string_view line);
Request decode_request(std::string_view line);
Reply decode_reply(std::string_view line);

}  // namespace fenceline::protocol
