// What the Python package needs beyond fourfold.h. It comes with its own copy of the library, so
// none of this is part of the released interface.
#pragma once

#include "api/c/fourfold.h"

extern "C" {

using fourfold_listener = void (*)(int is_warning, const char* line);
using fourfold_allocator = void* (*)(int64_t bytes, int device, void* stream);
using fourfold_releaser = void (*)(void* data);

/// Also promises that the table's arrays outlive its operators unchanged, so that they need not be
/// copied. Any argument may be null. An operator then shares what it can with `previous`, which is
/// of its kind and device.
int fourfold_set_host(fourfold_table* table, fourfold_listener listen, fourfold_allocator allocate,
                      fourfold_releaser release, const fourfold_operator* previous);

/// Lines on the build and the GPUs, which hold until this thread's next such call.
int fourfold_describe(const char** text);
}
