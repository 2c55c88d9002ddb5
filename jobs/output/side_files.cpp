#include "jobs/output/side_files.hpp"

#include <fmt/ranges.h>
#include <sys/stat.h>

#include "comm/waiting.hpp"
#include "src/io/files/shared_file.hpp"
#include "src/io/hdf5/hdf5_file.hpp"
#include "src/io/image/preview.hpp"
#include "src/io/raw/npy.hpp"

namespace ff::jobs {
namespace {

std::vector<FileWriter> writers_for(const Path& name, const std::string& extension,
                                    const MainArray& main) {
  if (extension == ".npy") {
    return {
        {.extension = extension, .write_part = [](const Source& array, const io::RawFile& file) {
           io::write_npy(*array, file);
         }}};
  }
  if (main.formats.contains(extension)) return main.formats.at(extension)();
  Texts known{".npy"};
  for (const auto& format : main.formats) known.push_back(format.first);
  throw InputError(fmt::format("cannot export {}: its extension names no known format.\nUse {}.",
                               name.string(), fmt::join(known, " or ")));
}

bool have_same_content(const Path& first, const Path& second) {
  const io::SharedFile one(first, io::SharedFile::Mode::read);
  const io::SharedFile other(second, io::SharedFile::Mode::read);
  return one.size() == other.size() &&
         one.checksum_of(0, one.size()) == other.checksum_of(0, one.size());
}

/// Empty unless the work throws InputError.
std::string failure_of(const std::function<void()>& work) {
  try {
    work();
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

std::string identity_of(const Path& file) {
  struct stat facts{};
  return stat(file.c_str(), &facts) == 0 ? fmt::format("{} {}", facts.st_ino, facts.st_size) : "";
}

}  // namespace

void SideFiles::add_export(const Path& name) {
  if (!main_) throw InputError("this command has no array to --export.");
  const std::string extension = lower_case(name.extension());
  const auto ratio = main_->size_ratios.find(extension);
  auto bytes = static_cast<Index>(static_cast<double>(main_->bytes()) *
                                  (ratio == main_->size_ratios.end() ? 1 : ratio->second));
  bool first = true;
  for (const FileWriter& writer : writers_for(name, extension, *main_)) {
    const std::string ending =
        writer.extension == extension ? name.extension().string() : writer.extension;
    files_
        .emplace_back(Path(name).replace_filename(fmt::format(
                          "{}{}{}{}", writer.prefix, name.stem().string(), writer.suffix, ending)),
                      tag_, writer, std::exchange(bytes, 0))
        .begins_export = std::exchange(first, false);
  }
}

void SideFiles::add_preview(const Path& name) {
  if (!main_ || (!main_->preview && main_->shape.size() < 3)) return;
  preview_ = &files_.emplace_front(
      name, tag_, FileWriter{".png", main_->preview ? main_->preview : io::write_preview}, 0);
}

std::vector<Path> SideFiles::names() const {
  std::vector<Path> all;
  for (const File& file : files_) all.push_back(file.pending.destination());
  return all;
}

Index SideFiles::bytes_in_memory(Index block) const {
  if (preview_ == nullptr) return files_.empty() ? 0 : block;
  // A preview holds a plane as it is read, ranked, tiled and shaded.
  constexpr Index copies = 4;
  const Shape& shape = main_->shape;
  const Index plane = shape[shape.size() - 2] * shape.back() * main_->value_bytes;
  return std::max(files_.size() > 1 ? block : 0, copies * main_->preview_bytes.value_or(plane));
}

void SideFiles::write_part(const File& file, const Path& result, int part, int parts) const {
  input_log().aside([&] {
    const FileWriter& writer = file.writer;
    const Source array =
        io::Hdf5File(result).array(writer.dataset.empty() ? main_->dataset : writer.dataset);
    writer.write_part ? writer.write_part(array, {file.pending.temporary(), part, parts})
                      : writer.write(array, file.pending.temporary());
  });
}

void SideFiles::write(const File& file, const Path& result) const {
  file.pending.create();
  write_part(file, result, 0, 1);
}

std::vector<std::vector<const SideFiles::File*>> SideFiles::batches(int ranks) const {
  std::vector<std::vector<const File*>> all;
  for (const File& file : files_) {
    if (all.empty() || file.begins_export || file.writer.write_part ||
        all.back().back()->writer.write_part || std::ssize(all.back()) == ranks)
      all.emplace_back();
    all.back().push_back(&file);
  }
  return all;
}

void SideFiles::prepare(const Path& result) {
  if (preview_ == nullptr) return;
  try {
    write(*preview_, result);
    prepared_ = true;
  } catch (const InputError&) {
    prepared_ = false;  // `make` meets the fault again, once the result is safe
  }
}

void SideFiles::make(const Path& result, const Communicator& ranks, double patience) const {
  const int rank = ranks.rank();
  const auto gather = [&](const std::string& own) {
    const Waiting waiting(patience);
    return ranks.allgather_text(own);
  };
  // On NFS a node may still take the name for the file that the result has replaced.
  const Texts seen = gather(identity_of(result));
  const int writers = std::ranges::count(seen, seen[0]) == ranks.size() ? ranks.size() : 1;
  std::string first_failure;
  for (const std::vector<const File*>& batch : batches(writers)) {
    const bool in_parts = batch[0]->writer.write_part != nullptr;
    const bool is_ready = batch[0] == preview_ && prepared_;
    const std::string not_created = gather(failure_of([&] {
      for (const File* const file : batch) {
        if (rank == 0 && !is_ready) file->pending.create();
      }
    }))[0];
    const Texts failures = gather(!not_created.empty() ? not_created : failure_of([&] {
      if (is_ready || rank >= (in_parts ? writers : std::ssize(batch))) return;
      const File& file = *batch[in_parts ? 0 : rank];
      write_part(file, result, rank, writers);
      if (rank > 0) io::SharedFile(file.pending.temporary(), io::SharedFile::Mode::update).sync();
    }));
    for (std::size_t number = 0; rank == 0 && number < batch.size(); ++number) {
      const File& file = *batch[number];
      std::string failure = in_parts ? std::ranges::max(failures) : failures[number];
      if (failure.empty()) failure = failure_of([&] { file.pending.commit(file.replaces); });
      if (failure.empty()) continue;
      std::error_code ignored;
      remove(file.pending.temporary(), ignored);  // it may have filled the disk
      if (first_failure.empty()) first_failure = failure;
    }
  }
  if (!first_failure.empty()) throw InputError(first_failure);
}

std::vector<Path> SideFiles::restore(const Path& result) const {
  std::vector<Path> made;
  for (const File& file : files_) {
    const io::PendingFile& pending = file.pending;
    const bool is_there = exists(pending.target());
    if (&file == preview_ && (main_->preview_bytes || (is_there && !file.replaces))) continue;
    write(file, result);
    if (is_there && have_same_content(pending.temporary(), pending.target())) {
      remove(pending.temporary());
      continue;
    }
    if (is_there && !file.replaces) io::refuse_existing(pending.destination());
    pending.commit(file.replaces);
    made.push_back(pending.destination());
  }
  return made;
}

}  // namespace ff::jobs
