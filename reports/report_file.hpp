// The report on disk: current during the run, and never lost at its end.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>

#include "platform/output_file.hpp"
#include "reports/report.hpp"

namespace fenceline {

class ReportFile {
 public:
  struct Saved {
    std::string where;    // empty: standard output
    std::string problem;  // why it is not where it was asked for
  };

  // "-" is standard output. Throws std::system_error if the path cannot be written.
  explicit ReportFile(const std::filesystem::path& path);

  [[nodiscard]] bool is_standard_output() const { return !file_; }

  // Call it as often as you like. It writes new results at once while that is cheap, and otherwise so seldom that
  // writing takes a twentieth of the run. A write that fails is tried again later.
  void keep_current(const Report& report);

  // Falls back on the temporary folder, then on standard output.
  [[nodiscard]] Saved save(const Report& report) const;

 private:
  using Clock = std::chrono::steady_clock;

  std::string name_;
  std::optional<OutputFile> file_;
  std::optional<std::size_t> results_written_;
  Clock::time_point opened_ = Clock::now();
  Clock::duration spent_writing_{};
};

}  // namespace fenceline
