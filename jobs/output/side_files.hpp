// The files that are made from a result: its exports and its preview.
#pragma once

#include <list>
#include <map>

#include "src/core/options.hpp"
#include "src/io/files/pending_file.hpp"
#include "src/io/hdf5/result_file.hpp"
#include "src/io/raw/raw_array.hpp"

namespace ff::jobs {

/// Makes one file from an array of the result.
struct FileWriter {
  std::string extension;
  std::function<void(const Source&, const Path&)> write{};
  std::string dataset{};  ///< if not the main array

  // Around the name's stem, where one export makes many files.
  std::string prefix{};
  std::string suffix{};

  /// In place of `write`, for a format whose parts several ranks can write.
  std::function<void(const Source&, const io::RawFile&)> write_part{};
};

/// The array that the exports hold. With three axes or more, it has a preview by default.
struct MainArray {
  std::string dataset;
  Shape shape;
  Index value_bytes = sizeof(float);

  /// The writers for each extension other than .npy. Each function throws InputError if the array
  /// does not suit that format.
  std::map<std::string, std::function<std::vector<FileWriter>()>> formats{};

  /// The least size of an export over that of the array, by extension, where it is not 1.
  std::map<std::string, double> size_ratios{{".png", 0}, {".bmp", 0}};

  /// Writes the preview, on rank 0, in place of one with the array's middle planes.
  std::function<void(const Source&, const Path&)> preview{};

  /// The bytes of the array that the preview shows, if that is one in memory and not the main
  /// array.
  std::optional<Index> preview_bytes{};

  Attributes attributes{};

  /// All ranks write parts of the other datasets. Otherwise rank 0 writes them alone.
  bool described_by_all = false;

  /// The array that the job computes, where that is another, from which it derives this one at the
  /// end.
  std::shared_ptr<const MainArray> source{};

  [[nodiscard]] const MainArray& computed() const { return source ? *source : *this; }
  [[nodiscard]] Index bytes() const { return element_count(shape) * value_bytes; }

  /// With its source.
  [[nodiscard]] Index stored_bytes() const { return bytes() + (source ? source->bytes() : 0); }
};

/// Every rank has one. Apart from `make`, rank 0 alone uses it.
class SideFiles {
 public:
  struct File {
    File(const Path& name, Index tag, FileWriter maker, Index least_bytes)
        : pending(name, tag), writer(std::move(maker)), bytes(least_bytes) {}

    io::PendingFile pending;
    FileWriter writer;
    Index bytes;
    bool begins_export = false;
    bool replaces = false;  ///< whether it may take the place of a file
  };

  /// `tag` comes from io::owned_tag.
  SideFiles(std::optional<MainArray> main, Index tag) : main_(std::move(main)), tag_(tag) {}

  /// Throws InputError where the main array cannot be exported so.
  void add_export(const Path& name);

  /// Does nothing for an array that has none.
  void add_preview(const Path& name);

  [[nodiscard]] std::list<File>& files() { return files_; }
  [[nodiscard]] const std::list<File>& files() const { return files_; }
  [[nodiscard]] std::vector<Path> names() const;

  /// Roughly the host memory that making the files takes, if the array is read in blocks of that
  /// many bytes.
  [[nodiscard]] Index bytes_in_memory(Index block) const;

  /// Writes the preview under its temporary name, so that it can follow the result at once.
  void prepare(const Path& result);

  /// Writes and names them all. The ranks divide a file where its format allows, and else an
  /// export's files. A failure of one spares the rest, and rank 0 throws it at the end. Collective;
  /// `patience` is how many seconds more than usual a rank may wait for others.
  void make(const Path& result, const Communicator& ranks, double patience) const;

  /// For a result that an earlier run made: adds the files that are missing, and returns their
  /// names. Throws InputError where an export is not this result's, and may not be replaced.
  [[nodiscard]] std::vector<Path> restore(const Path& result) const;

 private:
  /// The file must have been created.
  void write_part(const File& file, const Path& result, int part, int parts) const;
  void write(const File& file, const Path& result) const;

  /// Files that are written at the same time.
  [[nodiscard]] std::vector<std::vector<const File*>> batches(int ranks) const;

  std::optional<MainArray> main_;
  Index tag_;
  std::list<File> files_;
  const File* preview_ = nullptr;
  bool prepared_ = false;
};

}  // namespace ff::jobs
