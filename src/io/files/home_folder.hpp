// Paths that begin with ~, where no shell has expanded it.
#pragma once

#include <filesystem>
#include <string>

namespace ff::io {

/// Expands a leading ~ or ~user. As in a shell, an unknown user's name stays as it is. Throws
/// InputError for ~ if HOME is not set.
std::filesystem::path with_home_folder(const std::string& path);

}  // namespace ff::io
