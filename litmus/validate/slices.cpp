#include "litmus/validate/slices.hpp"

#include <fmt/format.h>

#include <set>

#include "litmus/ir/limits.hpp"
#include "litmus/validate/validate.hpp"

namespace fenceline {
namespace {

std::optional<std::uint32_t> find_row(const Step& step, const ByteRun& extent, std::uint64_t pitch,
                                      std::uint32_t byte) {
  if (!extent.contains(byte)) return std::nullopt;
  if (step.rows == 1) return 0;
  if ((byte - extent.first) % pitch >= step.bytes) return std::nullopt;
  return static_cast<std::uint32_t>((byte - extent.first) / pitch);
}

// Finds the offsets at which a payload's content may change: where a row begins or ends, and wherever a copy takes such
// a place.
class Cutter {
 public:
  explicit Cutter(const Case& source) : copies_from_(source.memory.size()) {}

  void add(const Step& step) {
    if (step.source != no_index) copies_from_[step.source].push_back(&step);
    for (std::uint32_t nth = 0; nth < step.rows; ++nth) {
      cut(step, step.row(nth).first);
      cut(step, step.row(nth).end);
    }
  }

  std::set<std::uint32_t> offsets() && {
    while (!pending_.empty()) {
      const auto [payload, byte] = pending_.back();
      pending_.pop_back();
      for (const Step* copy : copies_from_[payload]) {
        if (const auto nth = find_row(*copy, copy->source_extent(), copy->source_pitch, byte))
          cut(*copy, copy->row(*nth).first + (byte - copy->source_row(*nth).first));
      }
    }
    return std::move(offsets_);
  }

 private:
  using Place = std::pair<std::size_t, std::uint32_t>;  // a payload, and an offset

  void cut(const Step& step, std::uint32_t byte) {
    if (places_.emplace(step.location, byte).second) pending_.emplace_back(step.location, byte);
    offsets_.insert(byte);
    // The limit on steps is enough for those of one row that leave each byte in its place.
    may_be_too_many_ |= step.rows > 1 || step.shift != 0;
    if (!may_be_too_many_ || offsets_.size() <= limits::slices) return;
    throw ValidationError(&step, "bytes", fmt::format("the steps cut the payloads into over {} pieces", limits::slices),
                          "use fewer rows, and copy nothing back to another offset of the payload that it came from");
  }

  std::vector<std::vector<const Step*>> copies_from_;
  std::set<Place> places_;
  std::vector<Place> pending_;
  std::set<std::uint32_t> offsets_{0};
  bool may_be_too_many_ = false;
};

}  // namespace

bool moves_content(const Case& source, const Step& step) {
  return step.location != no_index && source.memory[step.location].is_payload && row_of(step.op).effect != Effect::none;
}

std::optional<std::uint32_t> row_at(const Step& step, std::uint32_t byte) {
  return find_row(step, step.extent(), step.pitch, byte);
}

std::vector<ByteRun> slices_of(const Case& source, const std::vector<StepSites>& phases) {
  Cutter cutter(source);
  for (const StepSites& sites : phases) {
    for (const StepSite& site : sites) {
      if (moves_content(source, *site.step)) cutter.add(*site.step);
    }
  }
  std::vector<ByteRun> slices;
  std::uint32_t first = 0;
  for (const std::uint32_t cut : std::move(cutter).offsets()) {
    if (cut > first) slices.push_back({first, cut});
    first = cut;
  }
  return slices;
}

void append(std::vector<Segment>& segments, const ByteRun& slice, const Content& content) {
  if (!segments.empty() && segments.back().content == content && segments.back().end == slice.first) {
    segments.back().end = slice.end;
  } else {
    segments.push_back({slice, content});
  }
}

}  // namespace fenceline
