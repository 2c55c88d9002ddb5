// What Nikon's, Bruker's and Waygate's scans share: a header of key=value lines, beside a numbered
// TIFF file for each view.
#pragma once

#include "src/io/text/ini_file.hpp"
#include "src/tomo/formats/scan_file.hpp"

namespace ff::tomo {

/// Keys are written as the scanner writes them, and match in any letter case. Calls throw
/// InputError where a value is not of its kind, or one that they must return is absent.
class ScannerHeader {
 public:
  /// A key is taken from the first of `sections` that has it. Other sections reuse some names.
  ScannerHeader(const Path& path, Texts sections);

  [[nodiscard]] const Path& path() const { return file_.path(); }

  /// The same file, with keys from one other section.
  [[nodiscard]] ScannerHeader section(const std::string& name) const;

  [[nodiscard]] std::optional<std::string> text(const std::string& key) const;
  [[nodiscard]] std::string required_text(const std::string& key) const;
  [[nodiscard]] std::optional<double> number(const std::string& key) const;
  [[nodiscard]] double nonzero(const std::string& key) const;
  [[nodiscard]] double positive(const std::string& key) const;
  [[nodiscard]] Index count(const std::string& key, Index most) const;

  /// Nothing where the key is absent or 0, as scanners leave what they have not measured.
  [[nodiscard]] std::optional<double> if_set(const std::string& key) const;

  /// The cone, from the source's distances to the axis and to the detector. Has no pixel yet.
  [[nodiscard]] Stated cone(const std::string& to_axis, const std::string& to_detector) const;

  /// The open beam's counts, if they are set.
  [[nodiscard]] std::optional<double> air_level(const std::string& key) const;

  /// A row of the detector, if it is set. One beyond the detector is left out, with a warning.
  [[nodiscard]] std::optional<double> row(const std::string& key, Index rows) const;

  /// For a scan whose geometry the readers cannot express. `what` follows "which is".
  [[noreturn]] void refuse_unsupported(const std::string& key, const std::string& what) const;

 private:
  [[noreturn]] void refuse_value(const std::string& key, const std::string& wanted) const;

  io::IniFile file_;
  Texts sections_;
};

/// The files of a folder, found whatever their letter case, as on the scanners' computers.
class FolderListing {
 public:
  /// A folder that cannot be read has no files.
  explicit FolderListing(Path folder);

  [[nodiscard]] const Path& folder() const { return folder_; }
  [[nodiscard]] std::optional<Path> find(const std::string& name) const;

 private:
  Path folder_;
  std::multimap<std::string, Path> files_;  ///< by their names in lower case
};

/// Frames named like <prefix>0001.tif.
struct FrameNames {
  std::string prefix;
  Index digits;
  Index first;  ///< the first view's number

  [[nodiscard]] std::string of(Index view) const;
};

/// Completes a scan that has its format, angles and stated geometry, with a frame of the size
/// `detector` for each angle. If one is missing, the InputError says what the header describes.
Scan with_frames(Scan scan, const ScannerHeader& header, const FolderListing& folder,
                 const FrameNames& names, const Shape& detector, const ScanOptions& options);

/// Where a scanner's table has a view's number and its angle.
struct AngleColumns {
  std::size_t first_line;
  std::size_t number = 0;
  std::size_t angle = 1;
};

/// The angles of the views numbered 1 to `views`, from lines whose fields any of `separators` part.
/// Throws InputError, which names `file`, where one is missing.
std::vector<double> numbered_angles(const Path& file, const Texts& lines, AngleColumns columns,
                                    std::string_view separators, Index views);

}  // namespace ff::tomo
