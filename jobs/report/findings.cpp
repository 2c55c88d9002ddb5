#include "jobs/report/findings.hpp"

#include <fmt/ranges.h>

#include "jobs/cli/job_file.hpp"
#include "jobs/commands.hpp"
#include "jobs/report/markup.hpp"
#include "src/io/tiff/tiff_writer.hpp"

namespace ff::jobs {
namespace {

constexpr Index most_values_shown = 12;

/// Empty for a large array, or one that is not real numbers.
std::string values_text(const io::Hdf5File& result, const std::string& dataset) {
  const Index size = result.size_of(dataset);
  if (size == 0 || size > most_values_shown) return "";
  try {
    const Source array = result.array(dataset);
    const std::string units = result.attribute(dataset, "units").value_or("");
    return fmt::format("{:.6g}{}{}",
                       fmt::join(read_values<double>(*array, whole_box(array->shape())), ", "),
                       units.empty() ? "" : " ", units);
  } catch (const InputError&) {
    return "";
  }
}

/// Without a record, any option that has no fixed default may have been inferred.
bool may_be_inferred(const Option& option, const RunRecord& record) {
  if (option.is_path) return false;
  if (record.inferred) return std::ranges::count(*record.inferred, option.name) > 0;
  return std::holds_alternative<std::monostate>(option.get());
}

/// MRI's slices each have their own, so the job file leaves them to be found again.
std::string weights_text(const io::Hdf5File& result, const std::string& dataset) {
  if (result.size_of(dataset) == 0) return "";
  const auto [least, most] = io::range_of(*result.array(dataset));
  return least == most ? fmt::format("{:.6g}", least)
                       : fmt::format("from {:.4g} to {:.4g}, by series", least, most);
}

std::vector<Texts> inferred_rows(const io::Hdf5File& result, const std::string& job,
                                 const RunRecord& record, const Options& options) {
  std::vector<Texts> rows;
  if (setting_in(job, "command") == Texts{"tomo center"})
    rows.push_back(
        {"--center", values_text(result, "/center"), "The axis's column, for tomo recon"});
  for (const Option& option : options.all()) {
    const Texts setting = setting_in(job, option.name);
    std::string value;
    if (setting.empty() && (option.name == "lambda" || option.name == "ridge")) {
      if (setting_in(job, option.name + "-relative").empty())
        value = weights_text(result, "/" + option.name);
    } else if (may_be_inferred(option, record)) {
      value = fmt::format("{}", fmt::join(setting, ","));
    }
    if (value.empty()) continue;
    const bool is_switch = std::holds_alternative<bool>(option.kind);
    rows.push_back({is_switch ? "--[no-]" + option.name : option.label(),
                    is_switch ? (value == "true" ? "on" : "off") : value,
                    option.help.substr(0, option.help.find(" (default"))});
  }
  return rows;
}

}  // namespace

std::string draw_inferred(const io::Hdf5File& result, const std::string& job,
                          const RunRecord& record) {
  std::vector<Texts> rows;
  for (const Command& command : all_commands()) {
    if (Texts{command.name} != setting_in(job, "command")) continue;
    const std::unique_ptr<Job> fresh = command.make();
    Options options;
    fresh->declare(options);
    rows = inferred_rows(result, job, record, options);
  }
  const std::string words =
      record.inferred
          ? "These settings were not given. The run found them in the data, read them from its "
            "input, or chose them to suit those. Give an option to overrule one."
          : "Which settings were inferred was not recorded. These have no fixed default, so the "
            "run chose any that were not given. Give an option to overrule one.";
  if (rows.empty()) return "<p>Nothing.</p>\n";
  return "<p>" + words + "</p>\n" + table_of({"Option", "Value", "Meaning"}, rows);
}

std::string draw_datasets(const io::Hdf5File& result) {
  constexpr std::size_t most_rows = 60;
  Texts datasets = result.datasets_by_size();
  datasets.resize(std::min(datasets.size(), most_rows));
  std::vector<Texts> rows;
  for (const std::string& dataset : datasets) {
    rows.push_back({dataset, result.describe_dataset(dataset),
                    result.attribute(dataset, "axes").value_or(""), values_text(result, dataset)});
  }
  return table_of({"Dataset", "Shape and type", "Axes", "Values"}, rows);
}

}  // namespace ff::jobs
