// The functions that the library exports. No exception leaves them.
#include <fmt/format.h>

#include "api/c/commands/commands.hpp"
#include "api/c/operators/planned.hpp"
#include "kernels/core/device.hpp"

namespace ff::api {
namespace {

constexpr int most_axes = 8;

thread_local std::string last_error;

template <class Work>
int guarded(Work work) noexcept {
  const auto fail = [](int status, const char* text) {
    last_error = text;
    return status;
  };
  try {
    work();
    return FOURFOLD_DONE;
  } catch (const OutOfMemory& error) {
    return fail(FOURFOLD_NO_MEMORY, error.what());
  } catch (const std::bad_alloc&) {
    return fail(FOURFOLD_NO_MEMORY, "out of memory");
  } catch (const InputError& error) {
    return fail(FOURFOLD_BAD_INPUT, error.what());
  } catch (const std::exception& error) {
    return fail(FOURFOLD_FAILED, error.what());
  }
}

template <class... Pointers>
void require_pointers(const char* call, Pointers... pointers) {
  const std::array<const void*, sizeof...(pointers)> all{static_cast<const void*>(pointers)...};
  if (std::ranges::count(all, nullptr) > 0)
    throw InputError(fmt::format("{} was given a null pointer.", call));
}

void give_shape(const Shape& found, int* axes, int64_t* shape) {
  *axes = static_cast<int>(found.size());
  std::ranges::copy(found, shape);
}

}  // namespace
}  // namespace ff::api

using namespace ff;
using namespace ff::api;

const char* fourfold_version() {
  return FOURFOLD_VERSION;
}

const char* fourfold_error() {
  return last_error.c_str();
}

int fourfold_new(fourfold_table** table) {
  return guarded([&] {
    require_pointers("fourfold_new", table);
    *table = std::make_unique<fourfold_table>().release();
  });
}

int fourfold_set_text(fourfold_table* table, const char* name, const char* value) {
  return guarded([&] {
    require_pointers("fourfold_set_text", table, name, value);
    table->arrays.erase(name);
    table->texts[name] = value;
  });
}

int fourfold_set_array(fourfold_table* table, const char* name, const void* data, const char* type,
                       int axes, const int64_t* shape, int device) {
  return guarded([&] {
    require_pointers("fourfold_set_array", table, name, type);
    if (axes < 0 || axes > most_axes || (axes > 0 && shape == nullptr))
      throw InputError(fmt::format("--{} has {} axes, but an array has a shape of at most {}.",
                                   name, axes, most_axes));
    const Borrowed array{data, type_named(type), {shape, shape + axes}, device};
    if (std::ranges::count(array.shape, 0) == 0 || std::ranges::min(array.shape) < 0) {
      check_shape(fmt::format("--{}", name), array.shape);
      require_pointers("fourfold_set_array", data);
    }
    table->texts.erase(name);
    table->arrays[name] = array;
  });
}

int fourfold_get_array(const fourfold_table* table, const char* name, void** data,
                       const char** type, int* axes, int64_t shape[8], int* device) {
  return guarded([&] {
    require_pointers("fourfold_get_array", table, name, data, type, axes, shape, device);
    const auto found = table->arrays.find(name);
    if (found == table->arrays.end())
      throw InputError(fmt::format("the table has no array \"{}\".", name));
    *data = const_cast<void*>(found->second.data);
    *type = found->second.type_name.c_str();
    *device = found->second.gpu;
    give_shape(found->second.shape, axes, shape);
  });
}

int fourfold_set_host(fourfold_table* table, fourfold_listener listen, fourfold_allocator allocate,
                      fourfold_releaser release, const fourfold_operator* previous) {
  return guarded([&] {
    require_pointers("fourfold_set_host", table);
    table->lends = true;
    table->listen = listen;
    table->allocate = allocate;
    table->release = release;
    table->previous = previous;
  });
}

int fourfold_set_follower(fourfold_table* table, fourfold_follower follow, int takes_steps) {
  return guarded([&] {
    require_pointers("fourfold_set_follower", table);
    table->follow = follow;
    table->takes_steps = takes_steps != 0;
  });
}

int fourfold_array_name(const fourfold_table* table, int64_t number, const char** name) {
  return guarded([&] {
    require_pointers("fourfold_array_name", table, name);
    const bool exists = number >= 0 && number < std::ssize(table->arrays);
    *name = exists ? std::next(table->arrays.begin(), number)->first.c_str() : nullptr;
  });
}

int fourfold_describe(const char** text) {
  return guarded([&] {
    require_pointers("fourfold_describe", text);
    thread_local std::string lines;
    lines = fmt::format("fourfold {}\nCUDA: {}\nCPU: {} thread(s)", fourfold_version(),
                        cuda_build(), cpu_threads());
    const GpuCensus gpus = count_gpus();
    for (int gpu = 0; gpu < gpus.count; ++gpu)
      lines += fmt::format("\nGPU {}: {}", gpu, identify_gpu(gpu).name);
    if (gpus.count == 0) lines += "\nno GPU: " + gpus.why_none;
    *text = lines.c_str();
  });
}

int fourfold_plan(const char* kind, const fourfold_table* settings, int device, void* stream,
                  fourfold_operator** planned) {
  return guarded([&] {
    require_pointers("fourfold_plan", kind, settings, planned);
    *planned = nullptr;
    *planned = std::make_unique<fourfold_operator>(kind, *settings, device, stream).release();
  });
}

int fourfold_shape(const fourfold_operator* planned, int of_range, int* axes, int64_t shape[8]) {
  return guarded([&] {
    require_pointers("fourfold_shape", planned, axes, shape);
    give_shape(planned->shape(of_range != 0), axes, shape);
  });
}

int fourfold_apply(fourfold_operator* planned, int what, int64_t batch, const void* in, float scale,
                   const void* add_to, void* out, void* stream) {
  return guarded([&] {
    require_pointers("fourfold_apply", planned);
    planned->apply({what, batch, static_cast<const float*>(in), scale,
                    static_cast<const float*>(add_to), static_cast<float*>(out)},
                   stream);
  });
}

int fourfold_run(const char* command, const fourfold_table* settings, int device, void* stream,
                 fourfold_table** result) {
  return guarded([&] {
    require_pointers("fourfold_run", command, settings, result);
    *result = nullptr;
    auto made = std::make_unique<fourfold_table>();
    run_command(command, *settings, device, stream, *made);
    *result = made.release();
  });
}

// Both kinds begin with their Handle, which is their first base and has their table of functions.
void fourfold_free(void* table_or_operator) {
  delete static_cast<Handle*>(table_or_operator);
}
