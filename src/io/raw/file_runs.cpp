#include "src/io/raw/file_runs.hpp"

#include "kernels/core/boxes.hpp"
#include "src/core/arrays/threads.hpp"

namespace ff::io {

void read_runs(const StoredBytes::Reader& read, Index start, NumberType type, const Shape& shape,
               const Box& box, Destination to) {
  const CommonLines lines(box, whole_box(shape), box, task_values);
  // A task is a piece of one long line, or else many short ones.
  const Index pieces = ceil_div(lines.length(), task_values);
  const Index together = std::max<Index>(task_values / lines.length(), 1);
  in_parallel(ceil_div(lines.count(), together) * pieces, [&](Index task) {
    thread_local std::vector<char> stored;
    const Index skipped = task % pieces * task_values;
    const Index length = std::min(task_values, lines.length() - skipped);
    const Index end = std::min(lines.count(), (task / pieces + 1) * together);
    for (Index line = task / pieces * together; line < end;) {
      // Lines that lie close together come in one call, with the gaps between them.
      constexpr Index widest_gap = 4096;  // bytes
      const Index first = lines.offsets(line).first;
      Index last = first;
      Index next = line + 1;
      for (; next < end; ++next) {
        const Index offset = lines.offsets(next).first;
        if ((offset - last - length) * type.bytes > widest_gap || offset - first > task_values)
          break;
        last = offset;
      }
      stored.resize((last + length - first) * type.bytes);
      read(Range{0, std::ssize(stored)}.shifted(start + (first + skipped) * type.bytes),
           stored.data());
      for (; line < next; ++line) {
        const auto [in_file, in_box] = lines.offsets(line);
        convert_numbers(type, &stored[(in_file - first) * type.bytes], length, to,
                        in_box + skipped);
      }
    }
  });
}

}  // namespace ff::io
