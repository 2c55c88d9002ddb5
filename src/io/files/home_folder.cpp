#include "src/io/files/home_folder.hpp"

#include <fmt/format.h>
#include <pwd.h>

#include <cstdlib>

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

std::filesystem::path with_home_folder(const std::string& path) {
  if (!path.starts_with('~')) return path;
  const std::size_t end = std::min(path.find('/'), path.size());
  if (end > 1) {
    const passwd* const user = getpwnam(path.substr(1, end - 1).c_str());
    return user == nullptr ? path : user->pw_dir + path.substr(end);
  }
  const char* const home = std::getenv("HOME");
  if (home != nullptr && *home != '\0') return home + path.substr(end);
  throw InputError(
      fmt::format("{} begins with ~, but HOME is not set.\nWrite the folder in full.", path));
}

}  // namespace ff::io
