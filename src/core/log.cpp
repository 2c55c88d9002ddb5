#include "src/core/log.hpp"

#include <mutex>
#include <set>

#include "src/core/run.hpp"

namespace ff {

struct Log::Warned {
  std::mutex lock;
  std::set<std::string> texts;
};

Log::Log() : Log(Listener{}) {}

Log::Log(Listener listener) : listener_(std::move(listener)), warned_(std::make_shared<Warned>()) {}

void Log::warn_once(const std::string& text) const {
  if (!listener_.warning) return;
  const std::scoped_lock lock(warned_->lock);
  if (warned_->texts.insert(text).second) listener_.warning(text);
}

void warn_once(const std::string& text) {
  Run::current().log.warn_once(text);
}

}  // namespace ff
