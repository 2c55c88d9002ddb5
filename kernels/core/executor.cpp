#include "kernels/core/executor.hpp"

#include <array>
#include <map>
#include <mutex>
#include <utility>

#include "kernels/core/device.hpp"

namespace ff {
namespace {

thread_local const Executor* scoped_executor = nullptr;

std::shared_ptr<void> select_gpu(Cpu, int) {
  return nullptr;
}
std::shared_ptr<void> make_stream(Cpu) {
  return nullptr;
}

std::shared_ptr<void> select_if_gpu(int number) {
  return dispatch(number < 0 ? Device::cpu : Device::cuda,
                  [&](auto backend) { return select_gpu(backend, number); });
}

}  // namespace

struct Executor::Owned {
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;

  ~Owned() {  // NOLINT(*-exception-escape): a GPU that was selected once can be again
    const std::shared_ptr<void> selection = select_if_gpu(gpu);
    resources.clear();
    own_stream.reset();
  }

  int gpu = -1;
  void* stream = nullptr;
  std::shared_ptr<const MemoryPool> pool;
  std::shared_ptr<void> own_stream;  ///< unless the stream is the caller's
  std::array<std::shared_ptr<MemoryCount>, 2> memory{std::make_shared<MemoryCount>(),
                                                     std::make_shared<MemoryCount>()};
  std::mutex resources_lock;  ///< threads that read ahead or write behind ask for some too
  std::map<std::type_index, std::shared_ptr<void>> resources;
};

Executor::Executor() : owned_(std::make_shared<Owned>()) {}

Executor::Executor(const Settings& settings) : Executor() {
  if (settings.gpu < 0) return;
  if (const GpuCensus gpus = count_gpus(); settings.gpu >= gpus.count) {
    throw InputError(
        "there is no GPU " + std::to_string(settings.gpu) + ": " +
        (gpus.count == 0 ? gpus.why_none : std::to_string(gpus.count) + " are visible, from 0 on") +
        ".\nChoose another, or the CPU.");
  }
  owned_->gpu = settings.gpu;
  owned_->pool = settings.pool;
  const std::shared_ptr<void> selection = select_if_gpu(settings.gpu);
  if (!settings.stream)
    owned_->own_stream = dispatch(device(), [](auto backend) { return make_stream(backend); });
  owned_->stream = settings.stream.value_or(owned_->own_stream.get());
}

const Executor& Executor::current() {
  if (scoped_executor != nullptr) return *scoped_executor;
  thread_local const Executor own;
  return own;
}

int Executor::gpu() const {
  return owned_->gpu;
}

void* Executor::stream() const {
  return owned_->stream;
}

void Executor::use_stream(void* stream) const {
  owned_->stream = stream;
}

const std::shared_ptr<const MemoryPool>& Executor::pool() const {
  return owned_->pool;
}

const std::shared_ptr<MemoryCount>& Executor::memory(Device device) const {
  return owned_->memory.at(static_cast<std::size_t>(device));
}

void* Executor::find_or_make(std::type_index type, std::shared_ptr<void> (*make)()) const {
  const std::scoped_lock lock(owned_->resources_lock);
  std::shared_ptr<void>& resource = owned_->resources[type];
  if (!resource) resource = make();
  return resource.get();
}

Executor::Scope::Scope(Executor executor)
    : executor_(std::move(executor)),
      outer_(std::exchange(scoped_executor, &executor_)),
      selection_(outer_ != nullptr && outer_->gpu() == executor_.gpu()
                     ? nullptr
                     : select_if_gpu(executor_.gpu())) {}

Executor::Scope::~Scope() {
  scoped_executor = outer_;
}

}  // namespace ff
