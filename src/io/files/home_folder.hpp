// Paths that begin with ~, where no shell has expanded it.
#pragma once

#include <filesystem>
#include <string>

namespace ff::io {

/// With the home folder for a first part that is ~ or ~user. As in a shell, a name that is no
/// user's stays as it is. Throws InputError for ~ where HOME is not set.
std::filesystem::path with_home_folder(const std::string& path);

}  // namespace ff::io
