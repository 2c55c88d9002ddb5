#include "src/io/raw/npz.hpp"

#include <fmt/format.h>
#include <zip.h>

#include "src/io/raw/inflated_bytes.hpp"
#include "src/io/raw/npy.hpp"

namespace ff::io {
namespace {

using ZipArchive = std::shared_ptr<zip_t>;

ZipArchive open_zip(const Path& path) {
  int code = 0;
  zip_t* const archive = zip_open(path.c_str(), ZIP_RDONLY, &code);
  if (archive != nullptr) return {archive, zip_discard};
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  refuse_damaged_bytes(path.string(), cause);
}

/// As it lies in the archive: libzip cannot seek in what it unpacks.
class ZipMember final : public StoredBytes {
 public:
  ZipMember(std::string name, ZipArchive archive, const zip_stat_t& facts)
      : StoredBytes(std::move(name), static_cast<Index>(facts.comp_size)),
        archive_(std::move(archive)),
        index_(facts.index),
        flags_(facts.comp_method == ZIP_CM_STORE ? 0 : ZIP_FL_COMPRESSED) {}

  [[nodiscard]] Reader reader() const override {
    return [this, file = open()](Range range, char* to) {
      require(zip_fseek(file.get(), range.begin, SEEK_SET) == 0 &&
                  zip_fread(file.get(), to, range.size()) == range.size(),
              *file);
    };
  }

  /// libzip compares the checksum at the member's end. Of a large one, a rank reads only its share.
  void verify() const override {
    constexpr Index most_verified = Index{1} << 26;
    if (verified_ || size() > most_verified) return;
    const std::shared_ptr<zip_file_t> file = open();
    std::vector<char> buffer(std::size_t{1} << 16);
    for (Index count = 1; count > 0;) {
      count = zip_fread(file.get(), buffer.data(), buffer.size());
      require(count >= 0, *file);
    }
    verified_ = true;
  }

 private:
  [[nodiscard]] std::shared_ptr<zip_file_t> open() const {
    zip_file_t* const file = zip_fopen_index(archive_.get(), index_, flags_);
    if (file == nullptr) refuse_damaged_bytes(name(), zip_strerror(archive_.get()));
    return {file, zip_fclose};
  }

  void require(bool succeeded, zip_file_t& file) const {
    if (succeeded) return;
    const bool explained = zip_error_code_zip(zip_file_get_error(&file)) != ZIP_ER_OK;
    refuse_damaged_bytes(name(), explained ? zip_file_strerror(&file) : "it ends early");
  }

  ZipArchive archive_;
  zip_uint64_t index_;
  zip_flags_t flags_;
  mutable bool verified_ = false;
};

Bytes zip_member_bytes(const std::string& name, const ZipArchive& archive, const zip_stat_t& facts,
                       std::uintmax_t archive_size) {
  const bool stored = facts.comp_method == ZIP_CM_STORE;
  if (facts.encryption_method != ZIP_EM_NONE || (!stored && facts.comp_method != ZIP_CM_DEFLATE)) {
    throw InputError(
        fmt::format("{} is encrypted, or compressed with another method than Deflate.\nSave it "
                    "with numpy.savez or numpy.savez_compressed.",
                    name));
  }
  if (facts.comp_size > archive_size) {
    refuse_damaged_bytes(
        name, fmt::format("it claims {} of the file's {} bytes", facts.comp_size, archive_size));
  }
  Bytes member = std::make_shared<ZipMember>(name, archive, facts);
  if (stored) return member;
  return inflated_bytes(name, member, {0, member->size()}, static_cast<Index>(facts.size),
                        facts.crc);
}

}  // namespace

bool is_zip_signature(std::string_view start) {
  return start.starts_with("PK\3\4") || start.starts_with("PK\5\6");
}

std::vector<NamedArray> npz_arrays(const Path& path) {
  constexpr std::string_view extension = ".npy";
  const ZipArchive archive = open_zip(path);
  std::vector<NamedArray> arrays;
  for (zip_int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    zip_stat_t facts;
    if (zip_stat_index(archive.get(), index, 0, &facts) != 0)
      refuse_damaged_bytes(path.string(), zip_strerror(archive.get()));
    std::string name = fmt::format("/{}", facts.name);
    if (!name.ends_with(extension)) continue;
    name.resize(name.size() - extension.size());
    arrays.push_back({name, [path, name, archive, facts] {
                        return open_npy(zip_member_bytes(path.string() + ":" + name, archive, facts,
                                                         file_size(path)));
                      }});
  }
  if (!arrays.empty()) return arrays;
  throw InputError(fmt::format(
      "{} is a ZIP archive with no .npy file in it.\nUnpack it, or save a spreadsheet as CSV.",
      path.string()));
}

}  // namespace ff::io
