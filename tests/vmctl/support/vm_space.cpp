#include "tests/vmctl/support/vm_space.hpp"

#include <sys/stat.h>
#include <sys/utsname.h>

#include <thread>

#include "common/sys/path.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::test {
namespace {

using namespace std::chrono_literals;

constexpr auto kPatience = 600s;

const Install& built() {
  static const Install install = Workspace().install();
  return install;
}

std::string missing_program() {
  utsname system{};
  ::uname(&system);
  if (real_limactl().empty()) return "limactl";
  for (const auto& name :
       Strings{concat("qemu-system-", system.machine), "qemu-img", "ssh", "mmdebstrap", "jq"}) {
    if (!find_program(name, variable("PATH"))) return name;
  }
  return {};
}

// The folder of the image called "test", which is built first if need be.
const std::string& shared_image() {
  static const auto built_image =
      output_of({.argv = {built().bin("lane"), "image", "build", "--name", "test", "--json"}});
  static const auto folder = must(parse_json(must(built_image))).at("folder").get<std::string>();
  return folder;
}

}  // namespace

void NeedsVm::SetUp() {
  const auto missing = missing_program();
  if (missing.empty()) return;
  if (in_ci()) FAIL() << "CI must run the VM tests, and " << missing << " is missing";
  GTEST_SKIP() << "skipped: no VM can run without " << missing;
}

const std::string& shared_cache() {
  static const auto cache = parent_of(parent_of(shared_image()));
  return cache;
}

std::string real_limactl() {
  const auto found = find_program("limactl", concat(variable("PATH"), ':', built().libexec("")));
  return found ? must(real_path(*found)) : "";
}

VmSpace::VmSpace(User user) : Workspace(user) {
  timeout = kPatience;
  init_repo();
  ok(concat("mkdir -m 755 ../vms ../path; ln -s '", real_limactl(), "' ../path/limactl"));
  environment["PATH"] = concat(root(), "/path:", environment["PATH"]);
  environment.insert({{"LANEKEEP_HOME", state()},
                      {"LANEKEEP_CACHE", shared_cache()},
                      {"LANEKEEP_IMAGE", "test"},
                      {"LANEKEEP_VM_FOLDER", vm_folders()},
                      {"LANEKEEP_VM_CPUS", "1"},
                      {"LANEKEEP_VM_MEMORY", "512MiB"},
                      {"LANEKEEP_VM_DISK", "2GiB"}});
  for (const auto* name : {"http_proxy", "https_proxy", "no_proxy", "LANEKEEP_DEBIAN_MIRROR"}) {
    if (!variable(name).empty()) environment[name] = variable(name);
  }
}

VmSpace::~VmSpace() {
  (void)capture(shell("lane vm warm 0; for vm in $(ls ../vms); do lane vm close $vm; done"),
                {.timeout = kPatience});
}

void VmSpace::use_own_cache() {
  const auto key =
      must(parse_json(must(read_file(shared_image() + "/image.json")))).at("base").get<std::string>();
  const auto cache = environment["LANEKEEP_CACHE"] = home() + "/cache";
  const auto* script = R"(mkdir -p "$1/bases"; cp -r "$2" "$1/bases"; chown -R --reference="$1/.." "$1")";
  must(output_of({.argv = {"sh", "-ec", script, "sh", cache, concat(shared_cache(), "/bases/", key)}}));
}

void VmSpace::fake(const std::string& name, const std::string& script) {
  const auto path = concat(root(), "/path/", name);
  must(remove_tree(path));
  must(write_file_atomic(path, "#!/bin/sh\n" + script + '\n', 0755));
}

Child VmSpace::start(const std::string& name, const std::string& command) const {
  must(remove_tree(concat(home(), '/', name, ".log")));
  return must(spawn(shell(concat("exec ", command, " </dev/null >~/", name, ".log 2>&1"))));
}

std::string VmSpace::log(const std::string& name) const {
  return read_file(concat(home(), '/', name, ".log")).value_or("");
}

void VmSpace::await_log(const std::string& name, const std::string& text) const {
  try {
    await(text, [&] { return contains(log(name), text); });
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(concat(error.what(), " in:\n", log(name)));
  }
}

std::string VmSpace::listed(const std::string& filter) const {
  return std::string(trim(ok("lane vm list --json | jq -r '" + filter + "'")));
}

std::string VmSpace::vm_of(const std::string& lane) const {
  return listed(".[] | select(.lane == \"" + lane + "\") | .name");
}

Strings VmSpace::processes(const std::string& name) const {
  Strings found;
  for (const auto& pid : must(list_folder("/proc"))) {
    if (!parse_number(pid)) continue;
    const auto line = join(split(read_file("/proc/" + pid + "/cmdline").value_or(""), '\0'), " ");
    if (contains(line, concat(vm_folders(), '/', name))) found.push_back(line);
  }
  return found;
}

Strings VmSpace::remains() const {
  auto found = processes();
  for (const auto& folder : {vm_folders(), state() + "/vms"}) {
    for (const auto& name : list_folder(folder).value_or(Strings{})) found.push_back(path_join(folder, name));
  }
  return found;
}

void await(const std::string& what, const std::function<bool()>& condition) {
  const auto start = std::chrono::steady_clock::now();
  while (!condition()) {
    if (std::chrono::steady_clock::now() - start > kPatience / 2)
      throw std::runtime_error("never saw " + what);
    std::this_thread::sleep_for(20ms);
  }
}

::testing::Matcher<Captured> IsRefusedWith(const std::string& text) {
  using ::testing::AllOf;
  return AllOf(Exits(125),
               ::testing::Field("stderr", &Captured::err,
                                AllOf(HasSubstr(text), ::testing::MatchesRegex("lane: [^\n]*\n"))));
}

}  // namespace lanekeep::test
