#include "src/io/ole/compound_file.hpp"

#include <fmt/format.h>

#if FOURFOLD_WITH_GSF
#include <gsf/gsf.h>

#include <map>

namespace ff::io {
namespace {

using GsfHandle = std::shared_ptr<GsfInput>;

GsfHandle owned(GsfInput* input) {
  return input == nullptr ? nullptr : GsfHandle(input, g_object_unref);
}

/// libgsf complains of damage through GLib, which would print it. Our own errors say it instead.
void start_gsf_quietly() {
  static std::once_flag once;
  std::call_once(once, [] {
    const auto ignore = [](const gchar*, GLogLevelFlags, const gchar*, gpointer) {};
    for (const char* const domain : {"libgsf", "libgsf:msole", "GLib", "GLib-GObject", ""})
      g_log_set_handler(domain, G_LOG_LEVEL_MASK, ignore, nullptr);
    gsf_init();
  });
}

}  // namespace

/// A file's streams share its position, so all calls hold library_lock.
class CompoundFile::Streams {
 public:
  explicit Streams(const Path& path) : name_(path.string()) {
    start_gsf_quietly();
    const GsfHandle file = owned(gsf_input_stdio_new(path.c_str(), nullptr));
    const GsfHandle root =
        file ? owned(GSF_INPUT(gsf_infile_msole_new(file.get(), nullptr))) : nullptr;
    if (!root) refuse_damaged_bytes(name_, "it is no whole OLE2 compound file");
    file_bytes_ = gsf_input_size(file.get());
    storages_[""] = listed(root);
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Index file_bytes() const { return file_bytes_; }

  /// Null where there is none. `path` is in lower case.
  GsfHandle open(const std::string& path) {
    const std::size_t slash = path.rfind('/');
    const std::string parent = slash == std::string::npos ? "" : path.substr(0, slash);
    if (!storages_.contains(parent)) storages_[parent] = listed(open(parent));
    const Storage& storage = storages_[parent];
    const auto found = storage.children.find(path.substr(slash + 1));
    if (found == storage.children.end()) return nullptr;
    GsfHandle child =
        owned(gsf_infile_child_by_index(GSF_INFILE(storage.handle.get()), found->second));
    if (!child || gsf_input_size(child.get()) > file_bytes_) refuse_unreadable(path);
    return child;
  }

  void read(GsfInput* stream, const std::string& path, Range range, char* to) const {
    if (gsf_input_seek(stream, range.begin, G_SEEK_SET) != 0 ||
        gsf_input_read(stream, range.size(), reinterpret_cast<guint8*>(to)) == nullptr)
      refuse_unreadable(path);
  }

 private:
  struct Storage {
    GsfHandle handle;
    std::map<std::string, int> children;  ///< their indices, by their names in lower case
  };

  static Storage listed(const GsfHandle& handle) {
    Storage storage{handle, {}};
    const int count = handle ? gsf_infile_num_children(GSF_INFILE(handle.get())) : 0;
    for (int child = 0; child < count; ++child) {
      if (const char* const name = gsf_infile_name_by_index(GSF_INFILE(handle.get()), child))
        storage.children.emplace(lower_case(name), child);
    }
    return storage;
  }

  [[noreturn]] void refuse_unreadable(const std::string& path) const {
    refuse_damaged_bytes(name_, fmt::format("its stream {} cannot be read", path));
  }

  std::string name_;
  Index file_bytes_ = 0;
  std::map<std::string, Storage> storages_;
};

namespace {

class JoinedStreams final : public StoredBytes {
 public:
  JoinedStreams(std::string name, std::shared_ptr<CompoundFile::Streams> file, Texts paths,
                Index bytes_each)
      : StoredBytes(std::move(name), std::ssize(paths) * bytes_each),
        file_(std::move(file)),
        paths_(std::move(paths)),
        bytes_each_(bytes_each) {}

  /// Opening a stream follows its whole chain of sectors, so a reader keeps the last one open.
  [[nodiscard]] Reader reader() const override {
    return [this, stream = GsfHandle(), current = Index{-1}](Range range, char* to) mutable {
      const auto lock = library_lock();
      while (!range.empty()) {
        const Index number = range.begin / bytes_each_;
        const Range part{range.begin, std::min(range.end, (number + 1) * bytes_each_)};
        if (number != current) stream = file_->open(lower_case(paths_[number]));
        current = number;
        file_->read(stream.get(), paths_[number], part.shifted(-number * bytes_each_), to);
        to += part.size();
        range.begin = part.end;
      }
    };
  }

 private:
  std::shared_ptr<CompoundFile::Streams> file_;
  Texts paths_;
  Index bytes_each_;
};

}  // namespace

bool reads_compound_files() {
  return true;
}

CompoundFile::CompoundFile(const Path& path) {
  require_file(path);
  streams_ = std::make_shared<Streams>(path);
}

std::optional<Index> CompoundFile::size_of(const std::string& stream) const {
  const auto lock = library_lock();
  const GsfHandle opened = streams_->open(lower_case(stream));
  if (!opened) return std::nullopt;
  return gsf_input_size(opened.get());
}

Bytes CompoundFile::joined(std::string name, Texts streams, Index bytes_each) const {
  ensure(bytes_each > 0, "joined streams must not be empty");
  const auto lock = library_lock();
  for (const std::string& path : streams) {
    const GsfHandle stream = streams_->open(lower_case(path));
    if (!stream) refuse_damaged_bytes(streams_->name(), "it has no stream " + path);
    if (const Index bytes = gsf_input_size(stream.get()); bytes != bytes_each) {
      refuse_damaged_bytes(streams_->name(), fmt::format("its stream {} has {} bytes, not {}", path,
                                                         bytes, bytes_each));
    }
    char last = 0;
    streams_->read(stream.get(), path, {bytes_each - 1, bytes_each}, &last);
  }
  if (std::ssize(streams) > streams_->file_bytes() / bytes_each)
    refuse_damaged_bytes(streams_->name(), "its streams claim more bytes than it has");
  return std::make_shared<JoinedStreams>(std::move(name), streams_, std::move(streams), bytes_each);
}

}  // namespace ff::io

#else

namespace ff::io {

bool reads_compound_files() {
  return false;
}

CompoundFile::CompoundFile(const Path& path) {
  throw InputError(
      fmt::format("reading {} needs libgsf, which this build lacks.\nInstall libgsf-1-dev, or "
                  "conda-forge's libgsf, and build again.",
                  path.string()));
}

// No such file can be opened, so these are never reached.
std::optional<Index> CompoundFile::size_of(const std::string& /*stream*/) const {
  return std::nullopt;
}
Bytes CompoundFile::joined(std::string /*name*/, Texts /*streams*/, Index /*bytes_each*/) const {
  return nullptr;
}

}  // namespace ff::io

#endif
