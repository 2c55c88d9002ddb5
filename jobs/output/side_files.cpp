#include "jobs/output/side_files.hpp"

#include <fmt/ranges.h>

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
        {extension, [](const Source& array, const Path& path) { io::write_npy(*array, path); }}};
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

}  // namespace

void SideFiles::add_export(const Path& name) {
  if (!main_) throw InputError("this command has no array to --export.");
  const std::string extension = lower_case(name.extension());
  const auto ratio = main_->size_ratios.find(extension);
  auto bytes = static_cast<Index>(static_cast<double>(main_->bytes()) *
                                  (ratio == main_->size_ratios.end() ? 1 : ratio->second));
  for (const FileWriter& writer : writers_for(name, extension, *main_)) {
    const std::string ending =
        writer.extension == extension ? name.extension().string() : writer.extension;
    files_.emplace_back(
        Path(name).replace_filename(
            fmt::format("{}{}{}{}", writer.prefix, name.stem().string(), writer.suffix, ending)),
        tag_, writer, std::exchange(bytes, 0));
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

void SideFiles::write(const File& file, const Path& result) const {
  file.pending.create();
  input_log().aside([&] {
    const std::string& dataset = file.writer.dataset;
    file.writer.write(io::Hdf5File(result).array(dataset.empty() ? main_->dataset : dataset),
                      file.pending.temporary());
  });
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

void SideFiles::make(const Path& result) const {
  std::exception_ptr failure;
  for (const File& file : files_) {
    try {
      if (&file != preview_ || !prepared_) write(file, result);
      file.pending.commit(file.replaces);
    } catch (const InputError&) {
      std::error_code ignored;
      remove(file.pending.temporary(), ignored);  // it may have filled the disk
      if (!failure) failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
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
