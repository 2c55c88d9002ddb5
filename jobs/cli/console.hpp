// What the program prints: notes and answers on stdout, and warnings on stderr.
#pragma once

#include "src/core/log.hpp"

namespace ff::jobs {

/// The program's Log, which prints only on the rank that `speaks`. Progress shows as a bar on a
/// terminal, and as an occasional line in a log file; work that ends within a second shows none.
Log console(bool speaks, bool quiet);

/// The line of progress for work that has taken `elapsed` seconds so far.
std::string progress_line(const std::string& label, double done, double elapsed, bool bar);

}  // namespace ff::jobs
