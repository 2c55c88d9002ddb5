#include "src/core/snapshot.hpp"

namespace ff {
namespace {

class SnapshotWriter final : public State {
 public:
  void array(const std::string& name, const View<float>& part, const Space&) override {
    std::vector<float> values = download(part);
    list(name, values);
  }

  void bytes(const std::string&, std::string& content) override {
    const std::size_t size = content.size();
    snapshot.append(reinterpret_cast<const char*>(&size), sizeof size).append(content);
  }

  std::string snapshot;
};

class SnapshotReader final : public State {
 public:
  explicit SnapshotReader(std::string_view snapshot) : rest_(snapshot) {}

  void array(const std::string& name, const View<float>& part, const Space&) override {
    std::vector<float> values;
    list(name, values);
    copy(view_of(values), part);
  }

  void bytes(const std::string&, std::string& content) override {
    std::size_t size = 0;
    rest_.copy(reinterpret_cast<char*>(&size), sizeof size);
    content = rest_.substr(sizeof size, size);
    rest_.remove_prefix(sizeof size + content.size());
  }

 private:
  std::string_view rest_;
};

}  // namespace

std::string take_snapshot(const std::function<void(State&)>& visit) {
  SnapshotWriter writer;
  visit(writer);
  return std::move(writer.snapshot);
}

void restore_snapshot(const std::string& snapshot, const std::function<void(State&)>& visit) {
  SnapshotReader reader(snapshot);
  visit(reader);
}

}  // namespace ff
