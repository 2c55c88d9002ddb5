#include "src/io/raw/inflated_bytes.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <deque>
#include <map>

namespace ff::io {
namespace {

/// A place in a stream, with the 40 kB of state that going on from there needs.
struct InflatePlace {
  explicit InflatePlace(bool bare) {
    if (inflateInit2(&stream, bare ? -MAX_WBITS : MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  InflatePlace(const InflatePlace& other) : ended(other.ended) {
    if (inflateCopy(&stream, const_cast<z_stream*>(&other.stream)) != Z_OK) throw std::bad_alloc();
  }
  InflatePlace& operator=(const InflatePlace&) = delete;
  ~InflatePlace() { inflateEnd(&stream); }

  z_stream stream{};
  bool ended = false;
};

/// A stream can be unpacked only forwards, so it is cut into blocks whose starting places are kept.
class InflatedBytes final : public StoredBytes {
 public:
  InflatedBytes(std::string name, Bytes packed, Range range, Index size,
                std::optional<std::uint32_t> crc)
      : StoredBytes(std::move(name), size),
        packed_(std::move(packed)),
        range_(range),
        stated_crc_(crc),
        block_bytes_(std::clamp(ceil_div(size, usual_blocks), shortest_block, longest_block)) {
    starts_.emplace_back(crc.has_value());
  }

  [[nodiscard]] Reader reader() const override {
    return [this](Range range, char* to) {
      while (!range.empty()) {
        const std::string& bytes = block(range.begin / block_bytes_);
        const Index first = range.begin % block_bytes_;
        const Index count = std::min(range.size(), std::ssize(bytes) - first);
        if (count <= 0) refuse_damaged_bytes(name(), "its compressed data end early");
        to = std::copy_n(&bytes[first], count, to);
        range.begin += count;
      }
    };
  }

  void verify() const override {
    if (verified_ || size() == 0) return;
    block((size() - 1) / block_bytes_);
    InflatePlace end(starts_.back());
    const bool whole = static_cast<Index>(end.stream.total_out) == size();
    constexpr Index padding = 8;
    const bool exact = unpack(end, padding).empty();
    // MATLAB leaves some streams unfinished after their last byte, and so with no checksum.
    const bool sound = stated_crc_ ? exact && crc_ == *stated_crc_ : exact || end.ended;
    if (!whole || !sound) refuse_damaged_bytes(name(), "its size or checksum is wrong");
    verified_ = true;
  }

 private:
  static constexpr Index usual_blocks = 512;
  static constexpr Index shortest_block = Index{1} << 20;
  static constexpr Index longest_block = Index{1} << 28;
  /// The first blocks stay, since a job that passes over an array many times would always have
  /// dropped those that it needs next.
  static constexpr Index lasting_bytes = Index{1} << 25;
  /// Of the others: real and imaginary parts are read by turns.
  static constexpr std::size_t passing_blocks = 2;

  /// Goes on by `count` bytes, or to the stream's end.
  std::string unpack(InflatePlace& place, Index count) const {
    std::string bytes(count, '\0');
    std::vector<char> input(std::min<Index>(range_.size(), 1 << 16));
    const Reader read = packed_->reader();
    z_stream& stream = place.stream;
    stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
    stream.avail_out = static_cast<uInt>(count);
    for (int status = Z_OK; status == Z_OK && stream.avail_out > 0;) {
      const Index first = range_.begin + static_cast<Index>(stream.total_in);
      const Range piece{first, std::min(first + std::ssize(input), range_.end)};
      if (!piece.empty()) read(piece, input.data());
      stream.next_in = reinterpret_cast<Bytef*>(input.data());
      stream.avail_in = static_cast<uInt>(piece.size());
      status = inflate(&stream, Z_NO_FLUSH);
      place.ended = status == Z_STREAM_END;
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (status != Z_OK && status != Z_BUF_ERROR && !place.ended)
        refuse_damaged_bytes(name(), stream.msg == nullptr ? zError(status) : stream.msg);
    }
    bytes.resize(count - stream.avail_out);
    return bytes;
  }

  /// Its start must be known.
  void load(Index number) const {
    InflatePlace place(starts_[number]);
    std::string bytes = unpack(place, std::min(block_bytes_, size() - number * block_bytes_));
    if (number + 1 == std::ssize(starts_)) {
      starts_.push_back(place);
      if (stated_crc_)
        crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
    }
    blocks_[number] = std::move(bytes);
    if ((number + 1) * block_bytes_ > lasting_bytes) passing_.push_back(number);
    if (passing_.size() <= passing_blocks) return;
    blocks_.erase(passing_.front());
    passing_.pop_front();
  }

  const std::string& block(Index number) const {
    while (!blocks_.contains(number)) load(std::min(number, std::ssize(starts_) - 1));
    return blocks_.at(number);
  }

  Bytes packed_;
  Range range_;
  std::optional<std::uint32_t> stated_crc_;
  Index block_bytes_;
  mutable std::deque<InflatePlace> starts_;  ///< of each block reached so far, and of the next
  mutable std::map<Index, std::string> blocks_;
  mutable std::deque<Index> passing_;  ///< the oldest first
  mutable uLong crc_ = 0;              ///< of the blocks reached so far
  mutable bool verified_ = false;
};

}  // namespace

Bytes inflated_bytes(std::string name, Bytes packed, Range range, Index size,
                     std::optional<std::uint32_t> crc) {
  constexpr Index best_ratio = 1032;  // two bits for 258 bytes
  if (size < 0 || size / best_ratio > range.size()) {
    refuse_damaged_bytes(name,
                         fmt::format("{} compressed bytes cannot hold {}", range.size(), size));
  }
  return std::make_shared<InflatedBytes>(std::move(name), std::move(packed), range, size, crc);
}

}  // namespace ff::io
