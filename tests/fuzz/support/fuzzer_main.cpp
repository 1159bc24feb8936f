// Gives libFuzzer the one target that is linked in. `PROGRAM --prepare` writes that target's seeds to
// ./corpus and its dictionary to ./dictionary, and runs nothing.
#include <cstdlib>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz {
namespace {

const Target& linked_target() { return targets().begin()->second; }

void prepare() {
  sure(make_folders("corpus"));
  int number = 0;
  for (const auto& seed : linked_target().seeds()) sure(write_file(concat("corpus/seed-", ++number), seed));
  std::string dictionary;
  for (const auto& word : split(linked_target().dictionary, ' ')) {
    dictionary += '"';
    for (const char& byte : word) dictionary += "\\x" + to_hex({&byte, 1});
    dictionary += "\"\n";
  }
  sure(write_file("dictionary", dictionary));
}

}  // namespace
}  // namespace lanekeep::fuzz

extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  if (*argc != 2 || std::string_view((*argv)[1]) != "--prepare") return 0;
  lanekeep::fuzz::prepare();
  std::exit(0);
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  lanekeep::fuzz::linked_target().check({bytes, size});
  return 0;
}
