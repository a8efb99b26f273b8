// A whole run: every case on every target, by default one device at a time so that they do not disturb each other.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "campaign/selection/rerun.hpp"
#include "campaign/selection/sources.hpp"
#include "campaign/targets/discovery.hpp"
#include "reports/io/report_file.hpp"

namespace fenceline {

struct CampaignOptions {
  std::optional<Seconds> time;          // for each target
  std::optional<std::uint64_t> rounds;  // for each case, in place of a time
  std::optional<std::uint32_t> depth;
  std::optional<Knobs> settings;             // in place of the tuner's
  std::optional<std::uint64_t> seed;         // random unless given
  std::optional<std::uint32_t> repetitions;  // of each case, for `bench`
  bool controls = true;
  bool trace = false;
  bool parallel = false;
  std::optional<Shard> shard;                 // which the sources are already cut to
  std::shared_ptr<const EarlierRun> earlier;  // supplies, case by case, the settings that are left open here
  std::vector<Rulebook> proposals;            // each in place of its API's built-in contract
  RunnerOptions runner;
  Tool tool;
};

// With no results yet.
Report begin_report(const std::vector<Source>& sources, const Discovery& discovery, const CampaignOptions& options);

// Shows its progress, and keeps the file current. Returns early, with an incomplete report, once interrupted().
Report run_campaign(const std::vector<Source>& sources, const Discovery& discovery, const CampaignOptions& options,
                    ReportFile& file);

// The same whatever else is in the run, so that a case can be rerun alone.
std::uint64_t case_seed(std::uint64_t run_seed, std::string_view case_sha256);

}  // namespace fenceline
