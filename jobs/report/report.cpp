#include "jobs/commands.hpp"
#include "jobs/output/result_lock.hpp"
#include "jobs/report/markup.hpp"
#include "jobs/report/page.hpp"
#include "src/io/files/pending_file.hpp"

namespace ff::jobs {
namespace {

class Report final : public Job {
 public:
  void declare(Options& options) override {
    options.add("result", result_, "A result of any command").positional().required().path();
    options.heading("Output");
    options.add("output", output_, "The page (default: the result's name, with .html)")
        .path()
        .short_name('o');
    options.add("overwrite", overwrite_, "Replace that file if it exists");
  }

  void run(const Context& context) override {
    if (output_.empty()) output_ = Path(result_).replace_extension(".html");
    const std::string extension = lower_case(Path(output_).extension());
    if (extension != ".html" && extension != ".htm") {
      throw InputError(fmt::format(
          "a report is an HTML page, which {} would not suggest.\nName it like report.html.",
          output_));
    }
    const io::PendingFile page(output_, job_tag(context.ranks));
    if (context.ranks.rank() == 0) {
      require_file(result_);
      page.check(overwrite_);
      const std::string html = report_page(context, result_);
      page.write_whole(html, overwrite_);
      context.log.note("wrote {}, {}", output_, describe_bytes(std::ssize(html)));
    }
    context.ranks.barrier();  // a rank that left would remove the temporary file
  }

 private:
  std::string result_;
  std::string output_;
  bool overwrite_ = false;
};

}  // namespace

Command report_command() {
  return {"report", "Write a page with a result's pictures and curves, and what the run found",
          "volume.h5 -o report.html", make_job<Report>};
}

}  // namespace ff::jobs
