#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/messages.hpp"
#include "platform/terminal.hpp"
#include "reports/text.hpp"

namespace fenceline::cli {

Exit check(const CheckArguments& arguments) {
  std::vector<Source> sources = load_sources(arguments.paths);
  select_cases(sources, arguments.selection);
  if (sources.empty()) return say_nothing_matched();

  std::string names;
  for (const Source& source : sources) {
    for (const Case& each : source.test.cases) names += printable(each.name) + '\n';
  }
  print(Stream::output, names);
  say_note(
      fmt::format("{} with {}, all valid", counted(sources.size(), "test"), counted(count_cases(sources), "case")));
  return Exit::no_violation;
}

}  // namespace fenceline::cli
