#include "vmctl/qemu/procargs.hpp"

#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using namespace std::string_view_literals;

TEST(Procargs, GivesTheArgumentsWithoutThePathOrTheEnvironment) {
  constexpr auto kBlock = "\3\0\0\0/opt/bin/qemu\0\0\0qemu\0\0-netdev\0HOME=/vm\0"sv;
  EXPECT_THAT(vm::arguments_in_procargs(kBlock), ElementsAre("qemu", "-netdev"));
  for (std::size_t size = 0; size <= kBlock.find("\0qemu"sv); ++size) {
    EXPECT_THAT(vm::arguments_in_procargs(kBlock.substr(0, size)), IsEmpty()) << size;
  }
}

}  // namespace
}  // namespace lanekeep::test
