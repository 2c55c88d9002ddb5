// A table's entries as an operator's or a command's settings.
//
// "maps" is an array. "maps/delays" is a dataset of the mapping "maps", which stands for an HDF5
// file. "maps@pad" and "maps/delays@axes" are their attributes. Where an option may be repeated,
// "lut:0" and "lut:1" are its values.
#pragma once

#include "api/c/table.hpp"
#include "src/core/arrays/dataset_reader.hpp"
#include "src/core/options.hpp"

namespace ff::api {

/// Reads a table's entries, and refuses those that nobody asks for. Ask for all arrays before
/// `apply`. Each is null where it is not given.
class Keywords {
 public:
  /// `owner` is what they are for, such as "mri.Nufft". The entries must outlive this, and this
  /// any questions to its sources about their attributes.
  Keywords(std::string owner, const Entries& entries, bool lent);

  const Borrowed* array(const std::string& name);

  /// Of real numbers. Of a mapping, it is the first of the `usual` datasets that is there.
  Source source(const std::string& name, const Texts& usual = {});
  Source complex_source(const std::string& name, const Texts& usual = {});

  /// As `source`, but null where the keyword is one of those words, which are its option's.
  Source source_unless(const std::string& name, const Texts& words, const Texts& usual = {});

  /// Null unless the keyword is a mapping.
  std::shared_ptr<const DatasetReader> mapping(const std::string& name);

  /// The names of a repeated option's values.
  [[nodiscard]] Texts repeats(const std::string& name) const;

  /// Whether that array is given and has no values, as where a rank has no views.
  bool is_empty(const std::string& name);

  /// Sets the options from the texts. Throws InputError for any other entry, and for a required
  /// option that is missing.
  void apply(const Options& options) const;

  /// On this thread's device, for as long as the result lives. It is the caller's own array if that
  /// is lent, there and of that type. T is float, double or Complex.
  template <class T>
  std::shared_ptr<const View<T>> kept(const std::string& name);

  /// Is called for a dataset that the entries have as a text, and makes it an array there.
  std::function<void(const std::string&)> fetch = [](const std::string&) {};

  [[nodiscard]] const Entries& entries() const { return entries_; }

 private:
  [[nodiscard]] bool is_mapping(const std::string& name) const;

  std::string owner_;
  const Entries& entries_;
  bool lent_;
  Texts array_names_;
};

}  // namespace ff::api
