#include "jobs/program.hpp"

#include <fmt/ranges.h>

#include "comm/mpi/binding.hpp"
#include "comm/mpi/launcher.hpp"
#include "comm/mpi/mpi_transport.hpp"
#include "comm/mpi/watchdog.hpp"
#include "comm/time_account.hpp"
#include "jobs/cli/command_line.hpp"
#include "jobs/cli/console.hpp"
#include "jobs/cli/help.hpp"
#include "jobs/cli/job_file.hpp"
#include "jobs/cli/launch_advice.hpp"
#include "jobs/cli/stop_signals.hpp"
#include "jobs/commands.hpp"
#include "jobs/output/checkpoints.hpp"
#include "src/core/input_log.hpp"
#include "src/core/spelling.hpp"

namespace ff::jobs {
namespace {

/// The commands of the problem that the arguments name, or else all.
std::string overview(const Texts& arguments) {
  std::vector<Command> commands = all_commands();
  const auto others = std::ranges::remove_if(commands, [&](const Command& command) {
    return arguments.empty() || !command.name.starts_with(arguments[0] + " ");
  });
  commands.erase(others.begin(), others.end());
  return list_of_commands(commands.empty() ? all_commands() : commands);
}

std::string advice_on_command(const std::string& typed, const std::string& otherwise) {
  Texts names;
  for (const Command& command : all_commands()) {
    if (command.name.starts_with(typed + " ")) return otherwise;
    names.push_back(command.name);
  }
  return advice_on_spelling(typed, names, otherwise);
}

bool asks_for_help(const Texts& arguments) {
  return !arguments.empty() && arguments.size() <= 2 &&
         (arguments.back() == "--help" || arguments.back() == "-h");
}

/// Takes the command's words off the front of the arguments.
std::optional<Command> take_command(Texts& arguments) {
  for (const Command& command : all_commands()) {
    const auto words = 1 + std::count(command.name.begin(), command.name.end(), ' ');
    if (std::ssize(arguments) < words) continue;
    const auto end = arguments.begin() + words;
    if (fmt::format("{}", fmt::join(arguments.begin(), end, " ")) != command.name) continue;
    arguments.erase(arguments.begin(), end);
    return command;
  }
  return std::nullopt;
}

Command job_command(const JobFile& file, const std::string& name) {
  for (const Command& command : all_commands()) {
    if (command.name == file.command()) return command;
  }
  throw InputError(fmt::format("{}: \"{}\" is not a command.\n{}", name, file.command(),
                               advice_on_command(file.command(), "`fourfold --help` lists them.")));
}

enum class DeviceChoice : std::uint8_t { automatic, cpu, cuda };

/// A command with its settings.
class Invocation {
 public:
  explicit Invocation(Command command) : command_(std::move(command)), job_(command_.make()) {
    job_->declare(options_);
    const Choices<DeviceChoice> devices{{"auto", DeviceChoice::automatic},
                                        {"cpu", DeviceChoice::cpu},
                                        {"cuda", DeviceChoice::cuda}};
    options_.heading("Running");
    options_.add("device", device_, devices, "Where to compute").incidental();
    options_.add("share-gpus", share_gpus_, "Let ranks share a GPU: for trials, not for speed")
        .incidental();
    options_
        .add("independent-tasks", independent_tasks_,
             "Let srun's tasks each run a job of their own, where MPI has not joined them")
        .unrecorded();
    options_
        .add("memory-limit", memory_limit_,
             "The most that a rank's arrays may take, such as 16GB (default: what is free)")
        .shown_as("SIZE")
        .incidental();
    options_
        .add("chunk-memory", chunk_memory_,
             "The most host memory in which a rank keeps unpacked HDF5 chunks (default: half of "
             "what is left)")
        .shown_as("SIZE")
        .incidental();
    checkpoint_.declare(options_);
    options_.add("timeout", timeout_, "End the job when a rank has waited this long for another")
        .shown_as("SECONDS")
        .within(1, 1e9)
        .incidental();
    options_.add("quiet", quiet_, "Print only results, warnings and errors").incidental();
  }
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;
  ~Invocation() = default;

  [[nodiscard]] const Options& options() const { return options_; }

  /// Returns the help where that is asked for.
  std::optional<std::string> parse(const Texts& arguments) {
    if (auto help = parse_arguments(command_, options_, arguments)) return help;
    for (const Option& option : options_.all()) {
      if (!option.is_required || !std::holds_alternative<std::monostate>(option.get())) continue;
      throw InputError(fmt::format("{0} needs {1}: {2}.\nFor example: fourfold {0} {3}",
                                   command_.name, option.label(), option.help, command_.example));
    }
    return std::nullopt;
  }

  [[nodiscard]] Context bind() const {
    if (!job_->keeps_checkpoints()) end_on_term_or_interrupt();
    if (!independent_tasks_) refuse_unjoined_tasks();
    const Communicator world = mpi_world();
    std::optional<Device> request;
    if (device_ != DeviceChoice::automatic) {
      request = device_ == DeviceChoice::cuda ? Device::cuda : Device::cpu;
    }
    // `info` computes nothing, and is how a user looks into a refused binding.
    const bool share = share_gpus_ || command_.name == "info";
    if (world.size() > 1) start_watchdog(timeout_, world.rank());
    const Binding binding = bind_devices(world, request, share);
    const int gpu = binding.ranks.at(world.rank()).gpu;
    Context context(timed(Activity::starting, [&] { return Executor({.gpu = gpu}); }), world);
    context.placements = binding.ranks;
    context.why_no_gpu = binding.why_no_gpu;
    context.log = console(world.rank() == 0, quiet_, context.transcript);
    context.memory_limit = parse_bytes(memory_limit_, "--memory-limit");
    context.inputs = Run::current().inputs;  // a job file is one
    return context;
  }

  void run(Context context) {
    const Run::Scope scope(context);
    context.job_text = [this] { return job_text(command_.name, options_); };
    context.inferred_options = [this, given = values()] { return changed_since(given); };
    context.chunk_memory = parse_bytes(chunk_memory_, "--chunk-memory");
    context.host->begin(context);
    Checkpoints checkpoints(context, checkpoint_, command_.name, options_);
    context.checkpoints = context.checkpoint_file = &checkpoints;
    job_->prepare(context);
    try {
      job_->run(context);
    } catch (const Finished&) {
      return;
    }
    if (context.dry_run) context.host->show(context);
  }

 private:
  [[nodiscard]] std::vector<Value> values() const {
    std::vector<Value> all;
    for (const Option& option : options_.all()) all.push_back(option.get());
    return all;
  }

  [[nodiscard]] Texts changed_since(const std::vector<Value>& given) const {
    Texts names;
    for (std::size_t i = 0; i < given.size(); ++i) {
      const Option& option = options_.all()[i];
      if (option.is_recorded && option.get() != given[i]) names.push_back(option.name);
    }
    return names;
  }

  Command command_;
  std::unique_ptr<Job> job_;
  Options options_;
  DeviceChoice device_ = DeviceChoice::automatic;
  bool share_gpus_ = false;
  bool independent_tasks_ = false;
  std::string memory_limit_;
  std::string chunk_memory_;
  CheckpointSettings checkpoint_;
  double timeout_ = 1800;
  bool quiet_ = false;
};

}  // namespace

std::vector<Command> all_commands() {
  return {tomo_recon_command(),  tomo_project_command(),  tomo_backproject_command(),
          tomo_center_command(), tomo_align_command(),    tomo_simulate_command(),
          mri_recon_command(),   mri_forward_command(),   mri_adjoint_command(),
          mri_maps_command(),    mri_weights_command(),   mri_simulate_command(),
          emc_recon_command(),   emc_phase_command(),     emc_compare_command(),
          emc_convert_command(), emc_simulate_command(),  holo_make_command(),
          holo_view_command(),   holo_simulate_command(), info_command(),
          report_command(),      demo_command(),          bench_command()};
}

void run_program(const Texts& arguments) {
  const Log log = console(mpi_world().rank() == 0, false);
  if (arguments == Texts{"--version"}) return log.answer("fourfold {}", version());
  Texts rest = arguments;
  const bool help_first = !rest.empty() && rest[0] == "help";
  if (help_first) {
    rest.erase(rest.begin());
    rest.emplace_back("--help");
  }
  std::optional<Command> command = take_command(rest);
  if (!command && (help_first || asks_for_help(rest))) {
    return log.answer(
        "fourfold reconstructs images on GPUs or CPUs, alone or under mpirun or srun.\n\n{}",
        overview(rest));
  }

  std::optional<JobFile> file;
  if (!command && rest.size() >= 2 && rest[0] == "run") {
    command = job_command(file.emplace(rest[1]), rest[1]);
    rest.erase(rest.begin(), rest.begin() + 2);
  }
  if (!command) {
    rest.resize(std::min<std::size_t>(rest.size(), 2));
    const std::string typed = fmt::format("{}", fmt::join(rest, " "));
    throw InputError(fmt::format("\"{}\" is not a whole command.\n{}", typed,
                                 advice_on_command(typed, overview(rest))));
  }
  Invocation invocation(*command);
  if (file) file->apply(invocation.options());
  if (const auto help = invocation.parse(rest)) return log.answer("{}", *help);
  const Context context = invocation.bind();
  report_launch(context, command->name != "info");
  invocation.run(context);
}

void run_step(const Context& context, const Texts& arguments) {
  Texts rest = arguments;
  const std::optional<Command> command = take_command(rest);
  if (!command) throw std::logic_error("a step must be a command");
  Invocation invocation(*command);
  invocation.parse(rest);
  input_log().clear();
  invocation.run(context);
}

std::string version() {
  return FOURFOLD_VERSION;
}

std::string describe(const Placement& placement) {
  if (placement.gpu >= 0) return fmt::format("GPU {}, {}", placement.gpu, placement.gpu_name);
  return fmt::format("CPU, {} thread{}", placement.threads, placement.threads == 1 ? "" : "s");
}

}  // namespace ff::jobs
