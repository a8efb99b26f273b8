#include <fmt/format.h>

#include <map>
#include <optional>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "litmus/plan.hpp"
#include "platform/terminal.hpp"
#include "reports/text.hpp"

namespace fenceline::cli {
namespace {

// One runner for each API that was asked for, or else for each that was built.
std::vector<RunnerKind> choose_runners(const EmitArguments& arguments) {
  std::vector<RunnerKind> chosen;
  for (const RunnerKind& kind : runner_kinds(arguments.on)) {
    const bool is_built = locate(kind).has_value();
    if (chosen.empty() || chosen.back().api != kind.api) {
      if (is_built || !arguments.on.empty()) chosen.push_back(kind);
    } else if (is_built && (!locate(chosen.back()) || arguments.architecture.starts_with("sm_"))) {
      chosen.back() = kind;  // HIP on NVIDIA
    }
  }
  if (!arguments.architecture.empty() && chosen.size() > 1) {
    throw InputError("--arch belongs to one API: say which, as in --on cuda --arch sm_90");
  }
  return chosen;
}

class Emitter {
 public:
  explicit Emitter(const EmitArguments& arguments) : arguments_(arguments) {}

  void emit(const Case& source, const RunnerKind& kind) {
    heading(fmt::format("== {} on {}", source.name, name_of(kind.api)));
    try {
      const std::vector<std::string> lowering = describe_lowering(lower(source, kind.api));
      heading("-- lowering");
      for (const std::string& line : lowering) body(line);
      for (const Listing& listing : runner_for(kind).emit(source, arguments_.architecture)) {
        heading("-- " + listing.title);
        body(listing.text);
      }
      emitted_ = true;
    } catch (const Unsupported& unsupported) {
      body(fmt::format("unsupported: {}", unsupported.what()));
    } catch (const RunnerLost& lost) {
      say_error(fmt::format("{}: {}", kind.name, lost.what()));
      failed_ = true;
    }
  }

  [[nodiscard]] Exit status() const { return emitted_ && !failed_ ? Exit::no_violation : Exit::not_tested; }

 private:
  Runner& runner_for(const RunnerKind& kind) {
    std::optional<Runner>& runner = runners_[kind.name];
    if (runner && runner->is_usable()) return *runner;
    const std::optional<RunnerProgram> program = locate(kind);
    if (!program) throw RunnerLost(Status::error, why_not_built(kind));
    return runner.emplace(*program, arguments_.runner);
  }

  void heading(const std::string& text) {
    print(Stream::output, fmt::format("{}{}\n", after_body_ ? "\n" : "", tinted(printable(text), Tint::bold, colour_)));
    after_body_ = false;
  }

  void body(const std::string& text) {
    print(Stream::output, printable_lines(text) + (text.ends_with('\n') ? "" : "\n"));
    after_body_ = true;
  }

  const EmitArguments& arguments_;
  std::map<std::string_view, std::optional<Runner>> runners_;
  bool colour_ = terminal_of(Stream::output).colour;
  bool after_body_ = false;
  bool emitted_ = false;
  bool failed_ = false;
};

}  // namespace

Exit emit(const EmitArguments& arguments) {
  std::vector<Source> sources = load_sources(arguments.paths);
  select_cases(sources, arguments.selection);
  if (sources.empty()) return say_nothing_matched();
  const std::vector<RunnerKind> kinds = choose_runners(arguments);
  if (kinds.empty()) say_error("no runner was built; name an API with --on to see its lowering");

  Emitter emitter(arguments);
  for (const Source& source : sources) {
    for (const Case& each : source.test.cases) {
      for (const RunnerKind& kind : kinds) emitter.emit(each, kind);
    }
  }
  return emitter.status();
}

}  // namespace fenceline::cli
