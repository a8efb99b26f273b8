// How far a run has come, on standard error: a bar on a terminal, and elsewhere a few plain lines.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "reports/model/report.hpp"
#include "support/os/active_clock.hpp"
#include "support/os/terminal.hpp"

namespace fenceline {

class ProgressView {
 public:
  // With --verbose there is no bar, which would draw over what the runners print.
  ProgressView(std::string_view unit, bool verbose)
      : terminal_(verbose ? Terminal{} : terminal_of(Stream::errors)), unit_(unit) {}
  ProgressView(const ProgressView&) = delete;
  ProgressView& operator=(const ProgressView&) = delete;
  ~ProgressView();  // erases the bar

  void begin_target(const Target& target, std::size_t cases);
  void add_case() { ++cases_; }
  void running(std::string_view case_name);
  void finished(const Result& result);
  void finished(Status status);

  // For work that has a time and no number of cases: begin() in place of begin_target(), and then show() as often as
  // you like. `share` runs from 0 to 1.
  void begin(const Target& target, std::string_view work);
  void show(double share, const std::function<std::string()>& state, std::string_view case_name);
  // A line that stays, above the bar. The text must be printable.
  void announce(std::string_view text);

 private:
  Terminal terminal_;
  std::string unit_;  // of what it counts
  std::string target_;
  std::size_t cases_ = 0;
  std::size_t done_ = 0;
  std::size_t with_hits_ = 0;
  std::size_t with_faults_ = 0;  // leaks, hangs and crashes
  std::size_t failed_ = 0;
  Clock::time_point began_;
  Clock::time_point next_update_;
  bool bar_is_shown_ = false;
};

}  // namespace fenceline
