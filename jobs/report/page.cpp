#include "jobs/report/page.hpp"

#include <fmt/ranges.h>

#include "jobs/cli/job_file.hpp"
#include "jobs/report/charts.hpp"
#include "jobs/report/findings.hpp"
#include "jobs/report/hologram_view.hpp"
#include "jobs/report/markup.hpp"
#include "jobs/report/pictures.hpp"

namespace ff::jobs {
namespace {

constexpr Index most_page_bytes = 9'500'000;
constexpr std::size_t most_text_bytes = 100'000;

// The policy lets the page fetch nothing, whatever it holds.
constexpr std::string_view page_head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 Helvetica, Arial, sans-serif; color: #222; background: #fff; max-width: 1280px; margin: 0 auto; padding: 8px 20px 40px; }
h1 { font-size: 24px; margin-bottom: 0; overflow-wrap: anywhere; }
h2 { font-size: 18px; border-bottom: 1px solid #ccc; margin-top: 28px; }
figure { display: inline-block; vertical-align: top; margin: 0 12px 18px 0; max-width: min(604px, 100%); }
figcaption { font-size: 13px; color: #555; margin: 0 0 4px 64px; }
figcaption b { font-size: 15px; color: #222; margin-right: 6px; }
svg { display: block; max-width: 100%; height: auto; }
.plane { display: none; image-rendering: pixelated; }
.plane.shown { display: inline; }
label { display: flex; gap: 10px; margin-left: 62px; font-size: 13px; }
input { width: 300px; }
table { border-collapse: collapse; }
th, td { text-align: left; vertical-align: top; padding: 3px 18px 3px 0; border-bottom: 1px solid #eee; }
td { overflow-wrap: break-word; max-width: 640px; }
td:first-child { font-family: monospace; white-space: nowrap; }
pre { background: #f5f5f5; padding: 10px; white-space: pre-wrap; overflow-wrap: anywhere; }
.warning { background: #fff3cd; border-left: 4px solid #d9730d; padding: 6px 10px; white-space: pre-wrap; }
</style>
<script>
addEventListener("input", ({target}) => {
  const figure = target.closest("figure");
  const plane = figure.querySelectorAll(".plane")[target.value];
  figure.querySelector(".shown").classList.remove("shown");
  plane.classList.add("shown");
  figure.querySelector("output").textContent = plane.dataset.place;
});
</script>
)";

constexpr std::string_view not_recorded =
    "<p>Not recorded: the version that made this result did not store that.</p>\n";

std::string section(std::string_view title, std::string_view content) {
  return content.empty() ? "" : fmt::format("<section><h2>{}</h2>\n{}</section>\n", title, content);
}

std::string preformatted(const std::string& text) {
  return fmt::format("<pre>{}</pre>\n", escaped(text, most_text_bytes));
}

/// Empty for the file of one EMC iteration.
std::string job_of(const Path& name) {
  require_file(name);
  if (io::is_hdf5(name)) {
    const io::Hdf5File file(name);
    if (const auto job = file.attribute("/", "job")) return *job;
    if (file.has("/intens") && file.attribute("/intens", "axes")) return "";
  }
  throw InputError(fmt::format(
      "{} is not a result of fourfold: it has no attribute `job`.\nName the file that a command "
      "wrote with -o; `fourfold info` describes other files.",
      name.string()));
}

std::string heading_of(const io::Hdf5File& result, const std::string& job) {
  const auto attribute = [&](const char* name) {
    return result.attribute("/", name).value_or("?");
  };
  return fmt::format(
      "<title>{0}</title>\n<h1>{0}</h1>\n<p>Made by <code>fourfold {1}</code>, version {2}, on {3} "
      "rank(s).</p>\n",
      escaped(result.path().filename().string()),
      escaped(fmt::format("{}", fmt::join(setting_in(job, "command"), " "))),
      escaped(attribute("version")), escaped(attribute("ranks")));
}

std::string draw_warnings(const Texts& warnings) {
  std::string html;
  for (std::size_t i = 0; i < warnings.size() && html.size() < most_text_bytes; ++i)
    html += fmt::format("<p class=\"warning\">{}</p>\n", escaped(warnings[i]));
  return html.empty() ? "<p>The run gave none.</p>\n" : html;
}

std::string draw_run(const io::Hdf5File& result, const TimeSpent& times) {
  return draw_times(times) +
         fmt::format(
             "<p>These are means over the ranks, up to the writing of the result; a resumed job "
             "counts its last run alone. The arrays of one rank took at most {}.</p>\n",
             describe_bytes(times.peak_bytes)) +
         preformatted(result.attribute("/", "devices").value_or(""));
}

std::string draw_all_pictures(const Run& run, const io::Hdf5File& result, Index most_bytes) {
  std::vector<Pictured> arrays = pictured_arrays(result);
  if (!result.has("/field")) return draw_pictures(arrays, most_bytes);
  const HologramView view(run, result.path());
  if (!view.pictured()) {
    return "<p>This hologram is too large to be brought into focus here; <code>fourfold holo "
           "view</code> does that.</p>\n" +
           draw_pictures(arrays, most_bytes);
  }
  arrays.insert(arrays.begin(), *view.pictured());
  return draw_pictures(arrays, most_bytes);
}

}  // namespace

std::string report_page(const Run& run, const Path& name) {
  const std::string job = job_of(name);
  const io::Hdf5File result(name);
  const RunRecord record = RunRecord::read(result);
  if (job.empty()) {
    const std::string title = escaped(name.filename().string());
    return fmt::format(
        "{0}<title>{1}</title>\n<h1>{1}</h1>\n{2}{3}{4}</html>\n", page_head, title,
        section("Pictures", draw_all_pictures(run, result, most_page_bytes - 500'000)),
        section("Curves", draw_charts(result)), section("Datasets", draw_datasets(result)));
  }
  const std::string top = std::string(page_head) + heading_of(result, job) +
                          section("Warnings", record.warnings ? draw_warnings(*record.warnings)
                                                              : std::string(not_recorded));
  const std::string rest =
      section("Curves", draw_charts(result)) +
      section("What was inferred", draw_inferred(result, job, record)) +
      section("What the run printed",
              record.notes ? preformatted(fmt::format("{}", fmt::join(*record.notes, "\n")))
                           : std::string(not_recorded)) +
      section("Where the time went",
              record.times ? draw_run(result, *record.times) : std::string(not_recorded)) +
      section("Datasets", draw_datasets(result)) +
      section("Job file",
              "<p>Saved as job.toml, this repeats the run: <code>fourfold run job.toml -o "
              "again.h5</code></p>\n" +
                  preformatted(job));
  const Index room = most_page_bytes - std::ssize(top) - std::ssize(rest);
  return top + section("Pictures", draw_all_pictures(run, result, room)) + rest + "</html>\n";
}

}  // namespace ff::jobs
