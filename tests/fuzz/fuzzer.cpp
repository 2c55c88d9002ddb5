// libFuzzer's entry points. The last argument is the corpus: a folder, which the sound specimens
// join; or a specimen to try.
#include "comm/mpi/session.hpp"
#include "tests/fuzz/parsers.hpp"
#include "tests/support/files.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter)

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  static const ff::Session session;
  const ff::test::Path corpus = (*arguments)[*count - 1];
  if (!is_directory(corpus)) return 0;
  int number = 0;
  for (const std::string& specimen : ff::test::sound_specimens())
    ff::test::write_text(corpus / ("sound_" + std::to_string(number++)), specimen);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  ff::test::parse_specimen({bytes, bytes + count});
  return 0;
}

// NOLINTEND(readability-identifier-naming, readability-non-const-parameter)
