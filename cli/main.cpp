// The command line's grammar, and how errors become an exit status.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <sstream>

#include "campaign/selection/shards.hpp"
#include "cli/messages.hpp"
#include "cli/values.hpp"
#include "support/os/active_clock.hpp"
#include "support/os/signals.hpp"
#include "support/os/terminal.hpp"

namespace fenceline::cli {
namespace {

constexpr const char* exit_statuses = R"(Exit status:
  0    no violation
  1    a violation; with --strict, a contract gap too; for compare, a regression
  2    bad usage or input, or output that could not be written
  3    no violation, but a runner failed or timed out, or nothing ran or matched
  130  interrupted)";

// Adds the options of one command, each of which writes into the arguments.
struct Options {
  using Reader = std::function<void(const std::string&)>;

  CLI::App& command;
  Arguments& arguments;

  void flag(const char* name, const char* help, bool& target, bool value = true) {
    command.add_flag_callback(name, [&target, value] { target = value; }, help);
  }

  CLI::Option* value(const char* name, const char* type, const char* help, const Reader& read) {
    return command.add_option_function<std::string>(name, read, help)->type_name(type);
  }

  // `parse` takes the option's name, for its messages, and its text.
  CLI::Option* parsed(const char* name, const char* type, const char* help, auto& target, auto parse) {
    return value(name, type, help, [=, &target](const std::string& text) { target = parse(name, text); });
  }

  void text(const char* name, const char* type, const char* help, auto& target) {
    value(name, type, help, [&target](const std::string& text) { target = text; });
  }

  CLI::Option* duration(const char* name, const char* help, auto& target) {
    return parsed(name, "DURATION", help, target, parse_duration);
  }

  template <typename Number>
  CLI::Option* count(const char* name, const char* help, auto& target, Number least, Number most) {
    return value(name, "N", help, [=, &target](const std::string& text) {
      target = static_cast<Number>(parse_count(name, text, least, most));
    });
  }

  // It may be repeated, but takes one word each time, so that a path can follow it.
  CLI::Option* repeatable(const char* name, const char* type, const char* help, const Reader& read) {
    const auto read_each = [read](const CLI::results_t& words) {
      for (const std::string& word : words) read(word);
      return true;
    };
    return command.add_option(name, read_each, help)->type_name(type)->take_all();
  }

  void operand(const char* name, const char* help) {
    value(name, "", help, [&paths = arguments.paths](const std::string& text) { paths.push_back(text); })->required();
  }

  CLI::Option* paths(const char* name = "PATH",
                     const char* help = "A file, a folder, or a built-in suite, test or case") {
    return command.add_option(name, arguments.paths, help)->type_name("");
  }

  // The rest are the options that several commands share.

  void selection() {
    Selection& selection = arguments.selection;
    repeatable("--set", "AXIS=V,V", "Keep only these values of an axis",
               [&](const std::string& text) { selection.sets.push_back(text); });
    filters();
  }

  void filters() {
    repeatable("--filter", "GLOB", "Keep only the cases or tests whose name matches; * and ? are wild",
               [&filters = arguments.selection.filters](const std::string& text) { filters.push_back(text); });
  }

  void targets(const char* help) {
    const auto add = [&on = arguments.on](const std::string& text) { on.push_back(parse_target_choice(text)); };
    repeatable("--on", "TARGET,...", help, add)->delimiter(',');
  }

  void targets_and_selection(const char* help) {
    targets(help);
    selection();
  }

  void seed(const char* help) { count<std::uint64_t>("--seed", help, arguments.campaign.seed, 0, UINT64_MAX); }

  void contracts() {
    repeatable("--contract", "FILE", "Judge by a proposed contract in place of an API's built-in one",
               [&files = arguments.contracts](const std::string& text) { files.push_back(text); });
  }

  void shard() {
    value("--shard", "I/N", "Run only part I of N, for a job array",
          [&shard = arguments.campaign.shard](const std::string& text) { shard = parse_shard(text); });
  }

  void runners() {
    RunnerOptions& runner = arguments.campaign.runner;
    duration("--hang-limit", "Take a runner that is silent this long to have hung (30s)", runner.hang_limit);
    flag("-v,--verbose", "Show what runners and their drivers print", runner.verbose);
  }

  void launching_and_runners() {
    RunnerOptions& runner = arguments.campaign.runner;
    repeatable("--variant", "NAME:library=PATH,env=K=V", "Run with this build of a library or this setting",
               [&variants = arguments.variants](const std::string& text) { add_variant(variants, text); });
    value("--launcher", "COMMAND", "Start runners through this, as in 'ssh node' or 'srun --gpus=1'",
          [&](const std::string& text) { runner.launcher = parse_launcher(text); });
    duration("--queue-limit", "Wait this long for a launcher to start a runner (24h)", runner.queue_limit);
    runners();
  }
};

void add_devices(Options options) {
  options.flag("--json", "Print JSON", options.arguments.json);
  options.launching_and_runners();
}

void add_check(Options options) {
  options.paths();
  options.selection();
}

void add_run(Options options) {
  CampaignOptions& campaign = options.arguments.campaign;
  options.paths();
  options.targets_and_selection("Run only on these, as in cuda:0,vulkan");
  CLI::Option* time =
      options.duration("--time", "For each target's whole run (50s, and 5s a case at most)", campaign.time);
  options.count<std::uint64_t>("--rounds", "For each case, however long they take", campaign.rounds, 1, INT64_MAX)
      ->excludes(time);
  options.count<std::uint32_t>("--depth", "Keep this many rounds in flight, from 1 to 256 (a mix)", campaign.depth, 1,
                               max_depth);
  options.seed("For the harness's choices (random)");
  options.parsed("--settings", "KNOB=N,...", "Replay a trial's knobs from a report, and tune nothing",
                 campaign.settings, parse_knobs);
  options.contracts();
  options.flag("--no-controls", "Run no weakened controls, and so call no case clean", campaign.controls, false);
  options.flag("--strict", "Let a contract gap count as a violation", options.arguments.strict);
  options.text("-o,--output", "FILE", "The report; - is standard output (fenceline-report.json)",
               options.arguments.output);
  options.flag("--trace", "Attach the runtime's own log of one more round to each result", campaign.trace);
  options.flag("--parallel", "Run an API's GPUs side by side", campaign.parallel);
  options.shard();
  options.launching_and_runners();
}

void add_generate(Options options) {
  options.targets_and_selection("Write tests only for these APIs, as in cuda,vulkan");
  options.count<std::uint64_t>("--count", "How many for each API (100)", options.arguments.count, 1, 1'000'000);
  options.seed("The same seed gives the same tests (random)");
  options.contracts();
  options
      .value("-o,--output", "FOLDER", "Where to write them",
             [&output = options.arguments.output](const std::string& text) { output = text; })
      ->required();
}

void add_hunt(Options options) {
  CampaignOptions& campaign = options.arguments.campaign;
  options.targets_and_selection("Hunt only on these, as in cuda:0,vulkan");
  options.duration("--time", "For each target (60s)", campaign.time);
  options.seed("For the programs and the harness's choices (random)");
  options.contracts();
  options.text("-o,--output", "FILE", "The report; - is standard output (fenceline-hunt.json)",
               options.arguments.output);
  options.text("--findings", "FOLDER", "Where each finding gets a folder (fenceline-findings)",
               options.arguments.hunt.findings);
  options.count<std::size_t>("--max-findings", "End a device's hunt once it has this many (100)",
                             options.arguments.hunt.most_findings, 1, 10'000);
  options.flag("--parallel", "Hunt on an API's GPUs side by side", campaign.parallel);
  options.shard();
  options.launching_and_runners();
}

void add_reduce(Options options) {
  options.paths()->required();
  options.targets_and_selection("The one target to run on, as in cuda:0");
  options.duration("--time", "For each case that is tried (2s)", options.arguments.campaign.time);
  options.seed("For the harness's choices (random)");
  options.contracts();
  options.launching_and_runners();
}

void add_bench(Options options) {
  CampaignOptions& campaign = options.arguments.campaign;
  options.paths();
  options.targets_and_selection("Run only on these, as in cuda:0,vulkan");
  options.duration("--time", "For each target's whole run (50s, and 0.1s a repetition at most)", campaign.time);
  options.count<std::uint32_t>("--repetitions", "Set each case up this often; an interval takes 6 (10 to 100)",
                               campaign.repetitions, 1, 1000);
  options.seed("For the order of the repetitions and of their timed batches (random)");
  options.contracts();
  options.flag("--steps", "Print each step's marginal cost too", options.arguments.steps);
  options.text("-o,--output", "FILE", "The report; - is standard output (fenceline-costs.json)",
               options.arguments.output);
  options.text("--benchmark-out", "FILE", "Also write Google Benchmark's JSON, for its compare.py",
               options.arguments.benchmark_output);
  options.shard();
  options.launching_and_runners();
}

void add_explain(Options options) {
  options.paths("PATH", "A file, a folder, a built-in suite, test or case, or a report")->required();
  options.targets_and_selection("Judge only for these APIs, as in cuda,vulkan");
  options.contracts();
  options
      .parsed("--runtime", "VERSION", "For a proposed rule that depends on the runtime's version (a report's)",
              options.arguments.runtime, parse_runtime_version)
      ->needs("--contract");
  options.flag("--strict", "Fail unless the rules forbid every outcome on every API", options.arguments.strict);
  options.flag("--json", "Print JSON", options.arguments.json);
}

void add_relax(Options options) {
  RelaxLimits& limits = options.arguments.relaxing;
  CampaignOptions& campaign = options.arguments.campaign;
  options.paths()->required();
  options.targets_and_selection("Find forms only for these APIs, as in cuda,hip");
  options.count<std::size_t>("--forms", "At most this many for each API, the weakest first (3)", limits.forms, 1, 1000);
  options.count<std::size_t>("--effort", "Search this many times as long before giving up (1)", limits.effort, 1, 1000);
  options.contracts();
  options.flag("--json", "Print JSON", options.arguments.json);
  options.text("-o,--output", "FOLDER", "Write each form there as a test, and print only its changes",
               options.arguments.output);
  options.flag("--bench", "Time the forms of a test of queues on its API's targets, and name the cheapest",
               options.arguments.times_forms);
  options.command.get_option("--bench")->excludes("--json");
  options.duration("--time", "With --bench: for each case on each target (0.1s a repetition)", campaign.time)
      ->needs("--bench");
  options
      .count<std::uint32_t>("--repetitions", "With --bench: set each form up this often (10 to 100)",
                            campaign.repetitions, 1, 1000)
      ->needs("--bench");
  options.runners();
}

void add_emit(Options options) {
  options.paths("PATH", "A file, a folder, a built-in suite, test or case, or a report")->required();
  options.targets_and_selection("Show only these APIs, as in cuda,vulkan");
  options.text("--arch", "ARCH", "Compile for this, as in sm_90 or gfx1201", options.arguments.architecture);
  options.text("--reproducer", "DIR", "Write each case there as a program that needs nothing of fenceline",
               options.arguments.reproducer);
  CampaignOptions& campaign = options.arguments.campaign;
  options
      .parsed("--settings", "KNOB=N,...", "Give reproducers these knobs (a report's best trial's, if the case hit)",
              campaign.settings, parse_knobs)
      ->needs("--reproducer");
  options
      .count<std::uint32_t>("--depth", "Give reproducers this many rounds in flight, from 1 to 256 (likewise)",
                            campaign.depth, 1, max_depth)
      ->needs("--reproducer");
  options.runners();
}

void add_import(Options options) { options.operand("FILE", "A straight-line test in Dartagnan's dialect"); }

void add_report(Options options) {
  options.paths("REPORT", "What run, hunt, bench or report wrote")->required();
  options.text("--format", report_formats().c_str(), "What to write (by the output's extension, or else terminal)",
               options.arguments.format);
  options.targets("Keep only the results of these, as in cuda:0,vulkan");
  options.filters();
  options.contracts();
  options.flag("--by-rule", "Show the evidence for each rule of each API's contract", options.arguments.by_rule);
  options.flag("--strict", "Let a contract gap count as a violation", options.arguments.strict);
  options.text("-o,--output", "FILE", "Where to write it (standard output)", options.arguments.output);
}

void add_compare(Options options) {
  options.operand("BEFORE", "A report, or REPORT:NAME for one of its variants or targets");
  options.operand("AFTER", "Likewise");
  options.parsed("--rate-margin", "FACTOR", "Rates within this factor are the same (4; 10 on a software target)",
                 options.arguments.margins.rate_margin, parse_margin);
  options.parsed("--cost-margin", "FACTOR", "Costs within this factor are the same (1.1; 10 on a software target)",
                 options.arguments.margins.cost_margin, parse_margin);
  options.flag("--strict", "Fail on a new contract gap too, and on a case that has gone", options.arguments.strict);
}

struct Command {
  const char* name;
  const char* help;
  void (*add_options)(Options);
  std::function<Exit(const Arguments&)> execute;
};

Exit dispatch(int argc, char** argv) {
  const Tool tool = this_tool();
  CLI::App app("Litmus tests of the hand-offs between a GPU and whoever consumes its data.", "fenceline");
  app.set_version_flag("--version", fmt::format("fenceline {} ({})", tool.version, tool.commit), "Print the version");
  app.require_subcommand(0, 1);
  app.footer(exit_statuses);

  const std::vector<Command> commands = {
      {"devices", "List the targets, and say why each missing one is missing", add_devices, devices},
      {"check", "Validate tests and list their cases; by default, every suite's", add_check, check},
      {"run", "Run tests, or a report's again, and write a report; by default, a minute's worth on each target",
       add_run, run},
      {"generate", "Write random tests that an API only just guarantees; needs no device", add_generate, generate},
      {"hunt", "Run generated tests until the time is up, and write a bug report for each fault", add_hunt, hunt},
      {"reduce", "Shrink a case that hits, and print it as a test", add_reduce, reduce},
      {"bench", "Time cases and name the cheapest that is guaranteed; by default, the cost suite", add_bench, bench},
      {"explain", "Say whether each API allows a case's outcome, and why; needs no device", add_explain, explain},
      {"relax", "Find the least synchronisation that keeps a case's outcome forbidden; needs no device", add_relax,
       relax},
      {"emit", "Show the API calls and device code of cases; needs no device", add_emit, emit},
      {"import", "Print a PTX or Vulkan .litmus file as a JSON test", add_import, import_file},
      {"report", "Merge reports into one matrix of cases by target, or judge them by a proposed contract", add_report,
       report},
      {"compare", "Say which hit rates and costs changed between two reports", add_compare, compare},
      {"manual", "Print the man page", nullptr, [&](const Arguments&) { return print_manual(app); }},
      {"completion", "Print completion for bash", nullptr, [&](const Arguments&) { return print_completion(app); }},
  };
  Arguments arguments{.program = argc > 0 ? argv[0] : "fenceline", .campaign = {.tool = tool}};
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.help);
    if (command.add_options != nullptr) command.add_options({subcommand, arguments});
  }

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    print(Stream::output, text.str());
    return Exit::no_violation;
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see --help", error.what()));
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return command.execute(arguments);
  }
  std::cerr << app.help();
  return Exit::bad_input;
}

Exit run_program(int argc, char** argv) {
  try {
    survive_file_size_limit();
    Clock::leave_out_suspensions();
    const Exit exit = dispatch(argc, argv);
    // A reader that closes its pipe, as `head` does, has all that it wants.
    const std::error_code error = output_error();
    if (!error || error == std::errc::broken_pipe) return exit;
    say_error(cannot_print());
    return with_failed_write(exit);
  } catch (const InputError& error) {
    say_error(error.what());
    return Exit::bad_input;
  } catch (const std::exception& error) {
    say_error(error.what());
    return Exit::not_tested;
  }
}

}  // namespace
}  // namespace fenceline::cli

int main(int argc, char** argv) { return static_cast<int>(fenceline::cli::run_program(argc, argv)); }
