// compile_filters FILE: writes this machine's filters as C++ arrays.
#include <array>

#include "common/sys/file.hpp"
#include "guard/seccomp/policy.hpp"

namespace lanekeep::guard {
namespace {

constexpr std::array<std::pair<Filter, std::string_view>, 6> kNames{{
    {Filter::kStandard, "kStandardFilter"},
    {Filter::kCompat, "kCompatFilter"},
    {Filter::kNoInternet, "kNoInternetFilter"},
    {Filter::kTcpOnly, "kTcpOnlyFilter"},
    {Filter::kAskForSockets, "kAskForSocketsFilter"},
    {Filter::kAskBeforeExec, "kAskBeforeExecFilter"},
}};

Result<> write_filters(const std::string& path) {
  std::string text = "// Compiled from guard/seccomp/policy.cpp.\n";
  for (const auto& [filter, name] : kNames) {
    text += concat("constexpr sock_filter ", name, "[] = {\n");
    for (const auto& [code, if_true, if_false, value] : TRY(compile_filter(filter))) {
      text += concat("    {", code, ", ", unsigned{if_true}, ", ", unsigned{if_false}, ", ", value, "U},\n");
    }
    text += "};\n";
  }
  return write_file_atomic(path, text, 0644);
}

}  // namespace
}  // namespace lanekeep::guard

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const auto written = lanekeep::guard::write_filters(argv[1]);
  if (!written) lanekeep::print_error(written.error().message + '\n');
  return written ? 0 : 1;
}
