// The program's operator new, so that large vectors get huge pages as arrays do. The libraries
// leave that choice to the program that links them.
#include <cstdlib>
#include <new>

#include "kernels/core/memory.hpp"

void* operator new(std::size_t bytes) {
  void* const data = std::malloc(bytes == 0 ? 1 : bytes);
  if (data == nullptr) throw std::bad_alloc();
  ff::prefer_huge_pages(data, static_cast<ff::Index>(bytes));
  return data;
}

void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  return std::malloc(bytes == 0 ? 1 : bytes);
}

void operator delete(void* data) noexcept {
  std::free(data);
}

void operator delete(void* data, std::size_t) noexcept {
  std::free(data);
}
