// Where work runs: a GPU with a stream, or the CPU. Kernels do not take an executor as an argument.
// They use the one whose Scope is open on the calling thread.
#pragma once

#include <memory>
#include <optional>
#include <typeindex>

#include "kernels/core/memory.hpp"

namespace ff {

/// Owns a GPU's stream, its library handles and scratch buffers, and the count of memory in use.
/// Copies refer to the same executor. One thread at a time may queue kernels on it; threads with
/// an executor each share nothing but the hardware.
class Executor {
 public:
  struct Settings {
    int gpu = -1;  ///< CUDA's number for it, or -1 for the CPU
    /// The caller's cudaStream_t, which must outlive the executor. By default it makes its own.
    std::optional<void*> stream{};
    std::shared_ptr<const MemoryPool> pool{};  ///< for its arrays on the GPU; by default CUDA's own
  };

  class Scope;

  /// For the CPU.
  Executor();

  /// Throws InputError where there is no such GPU.
  explicit Executor(const Settings& settings);

  /// The executor of the innermost Scope. Outside any, each thread has its own, for the CPU.
  static const Executor& current();

  [[nodiscard]] Device device() const { return gpu() < 0 ? Device::cpu : Device::cuda; }
  [[nodiscard]] int gpu() const;

  /// A cudaStream_t.
  [[nodiscard]] void* stream() const;

  /// Later work goes to that stream. The caller orders it after the work so far.
  void use_stream(void* stream) const;

  [[nodiscard]] const std::shared_ptr<const MemoryPool>& pool() const;

  /// The bytes of the arrays that were allocated under its scopes, on the host or on its GPU.
  [[nodiscard]] const std::shared_ptr<MemoryCount>& memory(Device device) const;

  /// This executor's one object of that type, such as a cuBLAS handle. It is made at its first use,
  /// which must be within a Scope, and destroyed with the executor.
  template <class Resource>
  [[nodiscard]] Resource& resource() const {
    return *static_cast<Resource*>(find_or_make(
        typeid(Resource), [] { return std::shared_ptr<void>(std::make_shared<Resource>()); }));
  }

  bool operator==(const Executor&) const = default;

 private:
  struct Owned;

  void* find_or_make(std::type_index type, std::shared_ptr<void> (*make)()) const;

  std::shared_ptr<Owned> owned_;
};

/// Makes an executor this thread's, and selects its GPU. Its end restores both; a thread that had
/// not used any GPU before stays with this one.
class Executor::Scope {
 public:
  explicit Scope(Executor executor);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  Executor executor_;
  const Executor* outer_;
  std::shared_ptr<void> selection_;
};

/// Selects a GPU on this thread for as long as the result lives. A failure shows in later calls.
std::shared_ptr<void> select_gpu(Cuda, int number);

/// Holds a cudaStream_t on the selected GPU.
std::shared_ptr<void> make_stream(Cuda);

}  // namespace ff
