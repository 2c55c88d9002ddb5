#pragma once

#include "src/io/open_array.hpp"

namespace ff::jobs {

/// The files that a job reads, none of which it may replace.
class Inputs {
 public:
  io::Source open(const std::string& name) {
    io::Source source = io::open_array(name);
    add_file(io::ArrayName(name).file);
    add(source);
    return source;
  }

  /// Adds the files behind an array, which may be null.
  void add(const io::Source& source) {
    if (source)
      files_.insert(files_.end(), source->info().files.begin(), source->info().files.end());
  }

  void add_file(const io::Path& file) { files_.push_back(file); }
  [[nodiscard]] const std::vector<io::Path>& files() const { return files_; }

 private:
  std::vector<io::Path> files_;
};

}  // namespace ff::jobs
