#include "src/io/files/lock_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace ff::io {

LockFile::LockFile(Path path) : path_(std::move(path)) {
  while ((descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) >= 0) {
    held_ = flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
    held_by_another_ = !held_ && errno == EWOULDBLOCK;
    // Its last holder may have removed the file between those two calls.
    struct stat facts{};
    if (fstat(descriptor_, &facts) != 0 || facts.st_nlink > 0) return;
    close(descriptor_);
  }
}

LockFile::~LockFile() {
  if (descriptor_ < 0) return;
  if (!held_by_another_) unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace ff::io
