// Vector accesses, narrow cells and shared lines: what an instruction can take, and who can use them.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "litmus/ir/lines.hpp"
#include "litmus/validate/validate.hpp"
#include "support/text.hpp"

namespace fenceline {
namespace {

using Places = std::vector<std::optional<PlaceInLine>>;

constexpr std::uint64_t most_vector_bytes = 16;

// Without what the elements of a vector differ in.
Operands instruction_of(Operands element) {
  element.location = element.into = no_index;
  element.value = {};
  element.continues_vector = false;
  return element;
}

void check_vector(const Case& source, const Places& places, std::span<const Step> elements) {
  const Step& first = elements.front();
  const auto require = [&](bool holds, const std::string& cause, const char* help) {
    if (!holds) throw ValidationError(&first, first.op == Op::store ? "to" : "at", cause, help);
  };
  const auto is_like_the_first = [&](const Step& each) { return instruction_of(each) == instruction_of(first); };
  require((first.op == Op::load || first.op == Op::store) && !first.continues_vector && elements.size() != 3 &&
              first.alias == no_index && std::ranges::all_of(elements, is_like_the_first),
          "the cells of a vector differ in width, or one is an alias", "name cells of one width");
  require(first.order != Order::seq_cst, "a vector access cannot be seq_cst", "put a seq_cst fence before it");
  const std::uint64_t bytes = first.bytes * elements.size();
  require(bytes <= most_vector_bytes, fmt::format("a vector of {} bits", bytes * 8), "take at most 128");
  const PlaceInLine start = places[first.location].value_or(PlaceInLine{first.location, 0});
  for (std::size_t nth = 1; nth < elements.size(); ++nth) {
    const std::optional<PlaceInLine>& place = places[elements[nth].location];
    require(place && place->first == start.first && place->offset == start.offset + nth * first.bytes,
            fmt::format("{} does not lie just after {}", in_quotes(source.memory[elements[nth].location].name),
                        in_quotes(source.memory[elements[nth - 1].location].name)),
            R"(declare it with "follows")");
    require(first.op == Op::store || std::ranges::count(elements, elements[nth].into, &Step::into) == 1,
            "two cells of the vector are loaded into one register", "give each its own");
  }
  require(start.offset % bytes == 0,
          fmt::format("a vector of {} bytes would start at byte {} of its line", bytes, start.offset),
          "put as much before it as makes that a multiple of its size");
}

void check_list(const Case& source, const Places& places, const std::vector<Step>& steps) {
  for (std::size_t at = 0; at < steps.size(); at += vector_length(steps, at)) {
    const Step& step = steps[at];
    const std::size_t length = vector_length(steps, at);
    if (length > 1 || step.continues_vector) check_vector(source, places, std::span(steps).subspan(at, length));
    const bool is_scalar = step.is_scalar || std::ranges::any_of(step.updated, &Step::is_scalar);
    if (is_scalar && (length != 2 || step.bytes != 8)) {
      throw ValidationError(&step, "scalar", "a scalar access takes a list of two 64-bit cells",
                            "name two such cells; up to 64 bits, one cell is one access already");
    }
  }
}

// An API's own calls take cells of 32 or 64 bits, and a pool or an indirect dispatch takes the bytes beside a location.
void check_step(const Case& source, const Places& places, const StepSite& site) {
  const Step& step = *site.step;
  if (step.location == no_index || !places[step.location]) return;
  const Location& location = source.memory[step.location];
  if (calls_allocator(step.op) || step.is_indirect) {
    throw ValidationError(&step, "at",
                          fmt::format("{} shares its line, so it cannot be {}", in_quotes(location.name),
                                      step.is_indirect ? "a grid's size" : "allocated on its own"),
                          R"(remove "follows")");
  }
  if (location.bytes >= 4) return;
  if (step.op == Op::rmw)
    throw ValidationError(&step, "at", fmt::format("no GPU has an rmw of {} bits", step.bytes * 8), "use 32 or 64");
  const bool is_a_call = EnumSet{Op::write_value, Op::wait_value, Op::fill, Op::copy}.has(step.op) &&
                         (site.parent == nullptr || site.parent->op != Op::kernel);
  if (!is_a_call) return;
  throw ValidationError(&step, polls(step.op) ? "at" : "to",
                        fmt::format("a {} takes a cell of 32 or 64 bits, and {} has {}", name_of(step.op),
                                    in_quotes(location.name), location.bytes * 8),
                        "widen the cell, or let a kernel or a host access it");
}

// The reader refuses this too, but an edit may change a location's kind.
void check_kinds_in_lines(const Case& source, const Places& places) {
  for (std::size_t index = 0; index < places.size(); ++index) {
    const Location& first = source.memory[places[index].value_or(PlaceInLine{index, 0}).first];
    if (first.kind == source.memory[index].kind && first.space == source.memory[index].space) continue;
    throw ValidationError(
        nullptr, "memory",
        fmt::format("{} cannot share a line with {}", in_quotes(source.memory[index].name), in_quotes(first.name)),
        "give both one kind");
  }
}

}  // namespace

void check_access_forms(const Case& source, const std::vector<StepSites>& phases) {
  const Places places = places_in_lines(source.memory);
  check_kinds_in_lines(source, places);
  for_each_list(source, [&](const std::vector<Step>& steps) { check_list(source, places, steps); });
  for (const StepSites& sites : phases) {
    for (const StepSite& site : sites) check_step(source, places, site);
  }
}

}  // namespace fenceline
