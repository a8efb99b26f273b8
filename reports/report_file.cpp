#include "reports/report_file.hpp"

#include <fmt/format.h>

#include <system_error>

#include "platform/files.hpp"
#include "platform/terminal.hpp"
#include "reports/report_json.hpp"

namespace fenceline {

ReportFile::ReportFile(const std::filesystem::path& path) : name_(path.string()) {
  // If standard output is a file, following the link would replace that file under the shell.
  if (path != "-" && path != "/dev/stdout") file_.emplace(path);
}

void ReportFile::keep_current(const Report& report) {
  if (!file_ || !file_->is_rewritable() || results_written_ == report.results.size()) return;
  const Clock::time_point start = Clock::now();
  if (spent_writing_ > std::chrono::milliseconds(500) + (start - opened_) / 20) return;
  try {
    file_->write(report_json(report));
    results_written_ = report.results.size();
  } catch (const std::system_error&) {
    results_written_.reset();  // the disk may have room again by the next call; if not, save() says so
  }
  spent_writing_ += Clock::now() - start;
}

ReportFile::Saved ReportFile::save(const Report& report) const {
  const std::string json = report_json(report);
  Saved saved;
  try {
    if (file_) {
      file_->write(json);
      return {.where = name_};
    }
    if (print(Stream::output, json)) return {};
    saved.problem = "cannot write the report to standard output";
  } catch (const std::system_error& error) {
    saved.problem = fmt::format("cannot write the report to {}: {}", name_, error.code().message());
  }

  try {
    const auto refuge = std::filesystem::temp_directory_path() / fmt::format("fenceline-{}.json", report.run_id);
    write_file_atomically(refuge, json);
    saved.where = refuge.string();
  } catch (const std::system_error&) {
    print(Stream::output, json);
  }
  return saved;
}

}  // namespace fenceline
