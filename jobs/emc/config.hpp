// Dragonfly's config.ini and lists, as options of `emc recon`.
#pragma once

#include "src/core/arrays/array_source.hpp"
#include "src/core/options.hpp"

namespace ff::jobs {

/// Whether the file is a config and not a photon file, which is never text.
bool is_config(const std::string& name);

/// Sets the options that are still unset. A key of [emc] is the option's name with underscores;
/// keys for files also have Dragonfly's in_ and _file. Throws InputError on any other key.
void apply_config(const Path& config, const Options& options);

/// A path per line, relative to the list or else to the config, if there is one.
Texts read_file_list(const Path& list, const Path& config);

}  // namespace ff::jobs
