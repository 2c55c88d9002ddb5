// What the program prints: notes and answers on stdout, and warnings on stderr.
#pragma once

#include "jobs/cli/transcript.hpp"
#include "src/core/log.hpp"

namespace ff::jobs {

/// The program's Log, which prints only on the rank that `speaks`. Progress shows as a bar on a
/// terminal, and as an occasional line in a log file; work that ends within a second shows none.
Log console(bool speaks, bool quiet,
            const std::shared_ptr<Transcript>& transcript = std::make_shared<Transcript>());

/// The line of progress for work that has taken `elapsed` seconds so far.
std::string progress_line(const std::string& label, double done, double elapsed, bool bar);

}  // namespace ff::jobs
