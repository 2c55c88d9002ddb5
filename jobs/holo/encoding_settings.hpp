// The options that describe a modulator, and what is written for it.
#pragma once

#include "jobs/job.hpp"
#include "src/holo/encoding.hpp"
#include "src/io/hdf5/result_file.hpp"

namespace ff::jobs {

struct EncodingSettings {
  std::optional<holo::Encoding> encoding;
  std::optional<Index> iterations;
  Shape bits{8};
  Shape phase_signs{1};
  Texts tables;
  std::optional<bool> merge;

  void declare(Options& options);

  /// Settles on phase where a modulator is described or a picture exported with no encoding named.
  void complete(const Console& console, const Texts& exports);

  /// Reads the tables.
  [[nodiscard]] holo::Modulator modulator(const Console& console, const holo::Optics& optics,
                                          bool random_phase) const;

  [[nodiscard]] bool phase_only() const { return encoding && shows_phase_alone(*encoding); }

  /// Writes /encoded, and may change this rank's fields [plane, y, x]. Collective.
  void write(const Context& context, const holo::Optics& optics, const holo::Modulator& modulator,
             const holo::Share& share, const View<Complex>& fields, io::ResultFile& file) const;
};

}  // namespace ff::jobs
