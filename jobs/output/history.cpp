#include "jobs/output/history.hpp"

namespace ff::jobs {

void write_history(io::ResultFile& file, const History& history, const std::string& residual) {
  const Shape shape{std::ssize(history.residuals)};
  file.write_table("/history/" + residual, shape, history.residuals, {{"axes", "iteration"}});
  file.write_table("/history/seconds", shape, history.seconds,
                   {{"axes", "iteration"}, {"units", "s"}});
}

}  // namespace ff::jobs
