#include "src/io/files/shared_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "src/io/files/pending_file.hpp"

namespace ff::io {
namespace {

[[noreturn]] void refuse_read(const Path& path, const std::string& cause) {
  throw InputError(fmt::format("cannot read {}: {}.", path.string(), cause));
}

/// NFS keeps two nodes' writes to one page apart only under locks. File systems that have none do
/// not need them.
void lock_range(int descriptor, short type, Index offset, Index bytes) {
  struct flock range{};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = offset;
  range.l_len = bytes;
  fcntl(descriptor, F_SETLKW, &range);
}

}  // namespace

std::uint64_t checksum(Index first, const void* data, Index bytes) {
  const auto* const letters = static_cast<const char*>(data);
  auto weight = static_cast<std::uint32_t>(2 * first + 3);
  std::uint64_t sum = 0;
  const auto add = [&](Index at, std::size_t length) {
    std::uint32_t word = 0;
    std::memcpy(&word, letters + at, length);
    sum += std::uint64_t{word} * weight + weight;
    weight += 2;
  };
  for (Index word = 0; word < bytes / 4; ++word) add(4 * word, 4);
  if (bytes % 4 != 0) add(bytes - bytes % 4, bytes % 4);
  return sum;
}

SharedFile::SharedFile(Path path, Mode mode)
    : path_(std::move(path)),
      descriptor_(open(
          path_.c_str(),
          (mode == Mode::read ? O_RDONLY : O_RDWR) | (mode == Mode::create ? O_CREAT | O_TRUNC : 0),
          0666)) {
  if (descriptor_ >= 0) return;
  mode == Mode::read ? refuse_read(path_, std::strerror(errno))
                     : refuse_write(path_, std::strerror(errno));
}

SharedFile::~SharedFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void SharedFile::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) refuse_write(path_, std::strerror(errno));
}

Index SharedFile::size() const {
  return lseek(descriptor_, 0, SEEK_END);
}

void SharedFile::resize(Index bytes) const {
  if (ftruncate(descriptor_, bytes) != 0) refuse_write(path_, std::strerror(errno));
}

void SharedFile::reserve(Index offset, Index bytes) const {
  const int failure = posix_fallocate(descriptor_, offset, bytes);
  if (failure != 0 && failure != EOPNOTSUPP && failure != EINVAL)
    refuse_write(path_, std::strerror(failure));
}

void SharedFile::reserve_at_once(Index offset, Index bytes) const {
  int status = 0;
  do {
    status = fallocate(descriptor_, 0, offset, bytes);
  } while (status != 0 && errno == EINTR);
  if (status != 0 && errno != EOPNOTSUPP && errno != EINVAL && errno != ENOSYS)
    refuse_write(path_, std::strerror(errno));
}

void SharedFile::write(Index offset, const void* data, Index bytes) const {
  if (bytes == 0) return;
  lock_range(descriptor_, F_WRLCK, offset, bytes);
  int failure = 0;
  for (Index done = 0; done < bytes && failure == 0;) {
    const ssize_t more =
        pwrite(descriptor_, static_cast<const char*>(data) + done, bytes - done, offset + done);
    if (more < 0) failure = errno;
    done += more;
  }
  lock_range(descriptor_, F_UNLCK, offset, bytes);
  if (failure != 0) refuse_write(path_, std::strerror(failure));
}

void SharedFile::read(Index offset, void* data, Index bytes) const {
  for (Index done = 0; done < bytes;) {
    const ssize_t more =
        pread(descriptor_, static_cast<char*>(data) + done, bytes - done, offset + done);
    if (more <= 0) refuse_read(path_, more < 0 ? std::strerror(errno) : "it ends too early");
    done += more;
  }
}

std::string SharedFile::read(Index offset, Index bytes) const {
  std::string content(bytes, '\0');
  read(offset, content.data(), bytes);
  return content;
}

std::uint64_t SharedFile::checksum_of(Index offset, Index bytes, Index first) const {
  std::vector<char> buffer(std::min<Index>(bytes, 1 << 20));
  std::uint64_t sum = 0;
  for (const Range block : split_range({0, bytes}, std::ssize(buffer))) {
    read(offset + block.begin, buffer.data(), block.size());
    sum += checksum(first + block.begin / 4, buffer.data(), block.size());
  }
  return sum;
}

void SharedFile::sync() const {
  // EINVAL is from a file system that has no such call.
  if (fsync(descriptor_) != 0 && errno != EINVAL) refuse_write(path_, std::strerror(errno));
}

BlockFetcher::BlockFetcher(Index most_words, Device device) {
  if (device != Device::cpu && most_words > 0)
    buffer_.emplace(std::min(most_words, block_words) * Index{sizeof(float)}, device);
}

const float* BlockFetcher::on_host(const View<const float>& block) const {
  if (block.device() == Device::cpu) return block.data();
  const View<float> staged = buffer_->as<float>({block.size()});
  copy_aside(block, staged);
  return staged.data();
}

}  // namespace ff::io
