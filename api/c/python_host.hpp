// What the Python package needs beyond fourfold.h. It comes with its own copy of the library, so
// none of this is part of the released interface.
#pragma once

#include <cstdint>

#include "api/c/fourfold.h"

extern "C" {

using fourfold_listener = void (*)(int is_warning, const char* line);
/// Leaves `data` null where it has no room, or fails.
using fourfold_allocator = void (*)(int64_t bytes, int device, void* stream, void** data);
using fourfold_releaser = void (*)(void* data);

/// Also promises that the table's arrays outlive its operators unchanged, so that they need not be
/// copied. Any argument may be null. An operator then shares what it can with `previous`, which is
/// of its kind and device.
int fourfold_set_host(fourfold_table* table, fourfold_listener listen, fourfold_allocator allocate,
                      fourfold_releaser release, const fourfold_operator* previous);

/// What a command tells its host, on the thread that runs it.
struct fourfold_event {
  enum Kind : std::uint8_t {
    note,
    warning,
    lull,   ///< between two units of work
    fetch,  ///< the settings' dataset `text`, which is an empty text so far, must be set now
    room,   ///< the main array, which `text` names, needs memory beside the input
    step,   ///< the main array has the solution after that many steps
  };

  Kind kind;
  const char* text = nullptr;
  int64_t steps = 0;
  const char* type = nullptr;  ///< this and the next two describe the main array
  int axes = 0;
  const int64_t* shape = nullptr;

  // The host's answers.
  void* data = nullptr;
  bool ends_method = false;
  bool goes_on = false;  ///< otherwise the command fails
};

using fourfold_follower = void (*)(fourfold_event* event);

int fourfold_set_follower(fourfold_table* table, fourfold_follower follow, int takes_steps);

/// The name of a table's array of that number, or null after the last.
int fourfold_array_name(const fourfold_table* table, int64_t number, const char** name);

/// Lines on the build and the GPUs, which hold until this thread's next such call.
int fourfold_describe(const char** text);
}
