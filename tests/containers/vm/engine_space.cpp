#include "tests/containers/vm/engine_space.hpp"

#include "common/sys/quote.hpp"

namespace lanekeep::test {

EngineSpace::EngineSpace() {
  timeout = std::chrono::minutes(30);
  environment["LANEKEEP_IMAGE"] = "test-containers";
  environment["LANEKEEP_VM_MEMORY"] = "1536MiB";
  environment["LANEKEEP_VM_DISK"] = "4GiB";
  // With no package of its own, it shares its Debian base with the image that runs builds.
  ok("lane image build --containers --add /bin/busybox:/usr/bin/busybox");
}

void Containers::SetUp() {
  NeedsVm::SetUp();
  if (IsSkipped() || HasFailure() || space) return;
  space.emplace();
  space->environment["VM"] = trim(space->ok("lane vm create --containers --timeout 90m"));
  space->ok("lane vm copy-in $VM . repo; lane vm copy-out $VM /usr/bin/busybox ~/");
  space->write("../registry.py", must(read_file(source_path("tests/containers/vm/registry.py"))));
  registry_process = space->start("registry", "python3 -I ../registry.py ~");
  space->await_log("registry", "ready");
  registry = "host.lane.internal:" + space->read(space->home() + "/port");
  space->ok(exec("--containers", kImportBase));
}

void Containers::TearDownTestSuite() {
  registry_process.reset();
  space.reset();
}

std::string Containers::exec(const std::string& flags, const std::string& script) {
  return concat("lane vm exec $VM --workdir repo ", flags, " -- sh -ec ", shell_quote(script));
}

Captured Containers::in_lane(const std::string& script, const std::string& flags) {
  return space->sh(exec("--containers " + flags, script));
}

Captured Containers::unguarded(const std::string& script, const std::string& flags) {
  return space->sh(exec(flags, script));
}

std::string Containers::with_policy(const std::string& text) {
  // A file of its own, since one that has become wider needs another kind of approval.
  const auto path = concat("../policy-", std::hash<std::string>{}(text), ".json");
  space->write(path, text);
  space->ok("lane approve plan " + path);
  return "--policy " + path;
}

::testing::Matcher<Captured> Prints(const std::string& text) {
  return ::testing::AllOf(Exits(0), ::testing::Field("stdout", &Captured::out, text));
}

}  // namespace lanekeep::test
