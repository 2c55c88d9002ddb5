#include "jobs/output/job_identity.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <nlohmann/json.hpp>

#include "jobs/cli/job_file.hpp"
#include "src/io/files/shared_file.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/open_array.hpp"

namespace ff::jobs {
namespace {

/// More would hold up a job that has been told to stop.
constexpr Index most_bytes_read = Index{1} << 28;

/// Files are known by their size and checksum, and so may be renamed or copied. Beyond the bytes
/// that are read, smallest file first, the time of their last change stands in for the checksum.
std::map<Path, std::string> marks_of(const std::set<Path>& inputs) {
  std::map<Path, std::string> marks;
  std::multimap<Index, std::pair<Path, std::time_t>> by_size;
  for (const Path& input : inputs) {
    struct stat facts{};
    if (stat(input.c_str(), &facts) == 0 && marks.emplace(canonical(input), "").second)
      by_size.insert({facts.st_size, {canonical(input), facts.st_mtime}});
  }
  Index total = 0;
  for (auto next = by_size.begin(); next != by_size.end();) {
    const Index size = next->first;
    total += size * static_cast<Index>(by_size.count(size));
    for (const auto end = by_size.upper_bound(size); next != end; ++next) {
      const auto& [path, changed] = next->second;
      marks[path] =
          total > most_bytes_read
              ? fmt::format("{} bytes, changed at {}", size, changed)
              : fmt::format("{} bytes, checksum {:x}", size,
                            io::SharedFile(path, io::SharedFile::Mode::read).checksum_of(0, size));
    }
  }
  return marks;
}

/// What stands for a name that is no input file: for a folder, which inputs it holds under which
/// names; for a pattern, itself.
std::string mark_of_many(const Path& name, const std::map<Path, std::string>& marks) {
  std::string members;
  for (const auto& [input, mark] : marks) {
    std::error_code ignored;
    if (equivalent(absolute(input).parent_path(), name, ignored))
      members += input.filename().string() + mark;
  }
  if (members.empty()) return name.filename();
  return fmt::format("a folder, checksum {:x}",
                     io::checksum(0, members.data(), std::ssize(members)));
}

/// The marks and names of the inputs that no option names. Their names give their order or meaning.
std::set<std::pair<std::string, std::string>> found_files(const nlohmann::json& identity) {
  const std::string named = identity.at("named").dump();
  std::set<std::pair<std::string, std::string>> files = identity.at("files");
  std::erase_if(files, [&](const auto& file) {
    return named.find('"' + file.first) != std::string::npos ||
           named.find(';' + file.first) != std::string::npos;
  });
  return files;
}

std::string advice_on_time(const std::string& mark) {
  return mark.find("changed at") == std::string::npos
             ? ""
             : " (a copy of a large input must keep its time, as with cp -p)";
}

}  // namespace

JobIdentity::JobIdentity(const std::string& command, const Options& options, std::launch when)
    : settings_{{"command", command}},
      inputs_(input_log().files()),
      numbered_(input_log().numbered) {
  std::erase_if(inputs_, [&](const Path& file) {
    return input_log().settings.contains(file) || numbered_.contains(file);
  });
  for (const Option& option : options.all()) {
    if (option.is_incidental || !option.is_recorded) continue;
    const Value value = option.get();
    if (!option.is_path) {
      settings_[option.name] = value_text(option);
      released_values_[option.name] = option.released_value;
    } else if (const auto* const one = std::get_if<std::string>(&value)) {
      paths_[option.name] = {*one};
    } else {
      paths_[option.name] = std::holds_alternative<Texts>(value) ? std::get<Texts>(value) : Texts();
    }
  }
  text_ = std::async(when, &JobIdentity::compose, this);
}

std::string JobIdentity::compose() const {
  const std::map<Path, std::string> marks = marks_of(inputs_);
  nlohmann::json identity{{"settings", settings_},
                          {"named", nlohmann::json::object()},
                          {"files", nlohmann::json::array()}};
  std::map<Path, std::string> as_opened;
  for (const Path& input : inputs_) {
    std::error_code ignored;
    const auto mark = marks.find(canonical(input, ignored));
    if (mark != marks.end()) as_opened[input] = mark->second;
  }
  for (const auto& [option, names] : paths_) {
    std::string named;
    for (const std::string& name : names) {
      const io::ArrayName array(name);
      std::error_code ignored;
      const auto mark = marks.find(canonical(array.file, ignored));
      named += (mark == marks.end() ? mark_of_many(array.file, as_opened) : mark->second) +
               array.dataset + ";";
    }
    identity["named"][option] = named;
  }
  for (const auto& [path, mark] : as_opened)
    identity["files"].push_back({mark, path.filename().string()});
  for (const auto& [path, mark] : marks_of(numbered_))
    identity["numbered"].push_back({mark, path.filename().string()});
  return identity.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::optional<std::string> JobIdentity::difference_from(const std::string& earlier,
                                                        const Texts& ignored) const {
  using Table = std::map<std::string, std::string>;
  const nlohmann::json then = nlohmann::json::parse(earlier);
  const nlohmann::json now = nlohmann::json::parse(text());
  Table settings = now.at("settings");
  const std::string command = then.at("settings").at("command");
  if (command != settings["command"]) return "it is of " + command;
  Table earlier_settings = then.at("settings");
  for (const auto& [name, value] : released_values_)  // for the settings that it lacks
    earlier_settings.try_emplace(name, settings[name] == value ? value : "");
  for (const auto& [name, value] : earlier_settings) {
    if (value == settings[name] || std::ranges::count(ignored, name) > 0) continue;
    const auto shown = [](const std::string& text) { return text.empty() ? "not given" : text; };
    return fmt::format("--{} was {}, and is now {}", name, shown(value), shown(settings[name]));
  }
  auto present = found_files(now);
  for (const auto& file : found_files(then)) {
    if (present.erase(file) == 0)
      return fmt::format("the input {} has changed, or is not read now{}", file.second,
                         advice_on_time(file.first));
  }
  Table named = now.at("named");
  for (const auto& [name, mark] : then.at("named").get<Table>()) {
    if (mark != named[name])
      return fmt::format("the input \"{}\" was another{}", name, advice_on_time(mark));
  }
  if (!present.empty()) return fmt::format("it read {} fewer file(s)", present.size());
  if (then.contains("numbered") && then["numbered"] != now.value("numbered", nlohmann::json()))
    return "the numbered sources of its virtual dataset were others";
  return std::nullopt;
}

std::optional<Signature> Signature::of_result(const Path& path) {
  std::optional<Signature> found;
  try {
    input_log().aside([&] {
      const nlohmann::json record =
          nlohmann::json::parse(io::Hdf5File(path).attribute("/", attribute).value_or(""));
      found = {record.at("job").dump(), record.at("inferred"), record.at("extent")};
    });
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
  return found;
}

std::string Signature::text() const {
  return nlohmann::json{
      {"job", nlohmann::json::parse(identity)}, {"inferred", inferred}, {"extent", extent}}
      .dump();
}

void require_unchanged_inputs(const Communicator& world) {
  std::string changed;
  {
    const auto lock = library_lock();
    changed = input_log().changed().value_or("");
  }
  for (const std::string& name : world.allgather_text(changed)) {
    if (name.empty()) continue;
    throw InputError(
        fmt::format("the input {} has changed since the job opened it, so the result would not be "
                    "that file's.\nRun the job again once nothing writes to it.",
                    name));
  }
}

}  // namespace ff::jobs
