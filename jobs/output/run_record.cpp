#include "jobs/output/run_record.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "jobs/program.hpp"

namespace ff::jobs {
namespace {

constexpr const char* peak_key = "peak_memory";

/// A file's name need not be UTF-8.
std::string json_text(const nlohmann::ordered_json& value) {
  return value.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

template <class Convert>
auto read_json(const io::Hdf5File& result, const std::string& attribute, Convert convert)
    -> std::optional<decltype(convert(nlohmann::json()))> {
  try {
    return convert(nlohmann::json::parse(result.attribute("/", attribute).value_or("")));
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

Attributes job_record(const Context& context) {
  Texts devices;
  for (const Placement& rank : context.placements) {
    devices.push_back(fmt::format("{}: {}", rank.host, describe(rank)));
  }
  return {{"format_version", io::format_version},
          {"version", version()},
          {"ranks", Index{context.ranks.size()}},
          {"devices", fmt::format("{}", fmt::join(devices, "\n"))},
          {"job", context.job_text()}};
}

RunRecord RunRecord::of(const Context& context) {
  return {context.inferred_options(), context.transcript->notes.lines(),
          context.transcript->warnings.lines(), time_spent(context)};
}

RunRecord RunRecord::read(const io::Hdf5File& result) {
  const auto texts = [](const nlohmann::json& list) { return list.get<Texts>(); };
  const auto times = [](const nlohmann::json& table) {
    TimeSpent spent{.peak_bytes = table.at(peak_key).get<Index>()};
    for (std::size_t i = 0; i < activity_names.size(); ++i)
      spent.seconds.at(i) = table.at(activity_names.at(i)).get<double>();
    return spent;
  };
  return {read_json(result, "inferred", texts), read_json(result, "notes", texts),
          read_json(result, "warnings", texts), read_json(result, "times", times)};
}

Attributes RunRecord::attributes() const {
  Attributes all;
  if (inferred) all["inferred"] = json_text(*inferred);
  if (notes) all["notes"] = json_text(*notes);
  if (warnings) all["warnings"] = json_text(*warnings);
  if (!times) return all;
  nlohmann::ordered_json table;
  for (std::size_t i = 0; i < activity_names.size(); ++i)
    table[activity_names.at(i)] = times->seconds.at(i);
  table[peak_key] = times->peak_bytes;
  all["times"] = json_text(table);
  return all;
}

}  // namespace ff::jobs
