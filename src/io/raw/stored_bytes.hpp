// The bytes of a file, or of a member of one, read at any offset.
#pragma once

#include <functional>

#include "src/core/arrays/array_source.hpp"

namespace ff::io {

class StoredBytes {
 public:
  /// Copies a range that lies inside the bytes. Throws InputError where it cannot be read.
  using Reader = std::function<void(Range, char*)>;

  virtual ~StoredBytes() = default;

  /// As messages call it.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Index size() const { return size_; }

  /// May keep a file open while it lives, and must not outlive this.
  [[nodiscard]] virtual Reader reader() const = 0;

  /// Whether several threads may use one reader at once, and in any order at no cost.
  [[nodiscard]] virtual bool serves_threads() const { return false; }

  /// Throws InputError where the bytes have a checksum, and do not match it. Only the first call
  /// takes time.
  virtual void verify() const {}

  /// For headers: the part of the range that lies inside.
  [[nodiscard]] std::string part(Range range) const;

 protected:
  StoredBytes(std::string name, Index size) : name_(std::move(name)), size_(size) {}

 private:
  std::string name_;
  Index size_;
};

using Bytes = std::shared_ptr<const StoredBytes>;

Bytes file_bytes(const Path& path);

/// A reader for an open file. It serves any number of threads.
StoredBytes::Reader descriptor_reader(int descriptor, std::string name);

[[noreturn]] void refuse_damaged_bytes(const std::string& name, const std::string& cause);

}  // namespace ff::io
