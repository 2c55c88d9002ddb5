// Apart from scanners.cpp, since only this file sees libgsf's headers.
#include "src/core/text.hpp"
#include "tests/support/scanners.hpp"

#if FOURFOLD_WITH_GSF
#include <gsf/gsf.h>
#endif

namespace ff::test {

void write_compound_file([[maybe_unused]] const Path& path,
                         [[maybe_unused]] const std::map<std::string, std::string>& streams) {
#if FOURFOLD_WITH_GSF
  const auto finish = [](void* output) {
    EXPECT_TRUE(gsf_output_close(GSF_OUTPUT(output)));
    g_object_unref(output);
  };
  GsfOutput* const file = gsf_output_stdio_new(path.c_str(), nullptr);
  GsfOutfile* const root = gsf_outfile_msole_new(file);
  std::map<std::string, GsfOutput*> storages;
  for (const auto& [name, bytes] : streams) {
    const Texts parts = split(name, "/");
    GsfOutput*& storage = storages[parts[0]];
    if (storage == nullptr) storage = gsf_outfile_new_child(root, parts[0].c_str(), 1);
    GsfOutput* const stream = gsf_outfile_new_child(GSF_OUTFILE(storage), parts[1].c_str(), 0);
    gsf_output_write(stream, bytes.size(), reinterpret_cast<const guint8*>(bytes.data()));
    finish(stream);
  }
  for (const auto& storage : storages) finish(storage.second);
  finish(root);  // which closes the file too
  g_object_unref(file);
#else
  FAIL() << "this build has no libgsf";
#endif
}

}  // namespace ff::test
