#include "src/io/hdf5/hdf5_file.hpp"

namespace ff::io {
namespace {

class FileDatasets final : public DatasetReader {
 public:
  explicit FileDatasets(Path path) : path_(std::move(path)) {}

  [[nodiscard]] std::string name() const override { return path_.string(); }

  [[nodiscard]] std::optional<Shape> shape_of(const std::string& dataset) const override {
    return Hdf5File(path_).shape_of(dataset);
  }

  [[nodiscard]] Source array(const std::string& dataset) const override {
    return Hdf5File(path_).array(dataset);
  }

  [[nodiscard]] std::string text(const std::string& dataset,
                                 const std::string& attribute) const override {
    return Hdf5File(path_).attribute(dataset, attribute).value_or("");
  }

  [[nodiscard]] std::vector<double> numbers(const std::string& dataset,
                                            const std::string& attribute) const override {
    return Hdf5File(path_).numbers(dataset, attribute);
  }

 private:
  Path path_;
};

}  // namespace

std::shared_ptr<const DatasetReader> datasets_of(const Path& path) {
  return std::make_shared<FileDatasets>(path);
}

}  // namespace ff::io
