#include "guest/engine_setup.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "common/sys/file.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/install.hpp"
#include "guest/engine_starter.hpp"
#include "guest/home_files.hpp"

namespace lanekeep::guest {
namespace {

constexpr guard::IdRange kContainerIds{100000, 65536};  // As in image/containers/subordinate-ids.
constexpr const char* kBridgeAddress = "172.17.0.1";    // As in image/containers/daemon.json.
constexpr const char* kImagePackages = "/var/lib/lanekeep/packages";

// "Docker 20.10.24", from the line "docker.io 20.10.24+dfsg1-1 sha256:...".
Result<std::string> engine_name() {
  for (const auto& line : split(TRY(read_file(kImagePackages)), '\n')) {
    const auto words = split(line, ' ');
    if (words.size() > 1 && words[0] == "docker.io")
      return "Docker " + words[1].substr(0, words[1].find_first_of("+-"));
  }
  return fail(kImagePackages, " does not list the container engine; run: lane image build --containers");
}

// Not the proxy for plain HTTP: services call each other that way, by names that no_proxy cannot foresee.
std::string client_settings(const std::string& proxy) {
  return concat(R"({"proxies": {"default": {"httpsProxy": ")", proxy,
                R"(", "noProxy": "localhost,127.0.0.1,::1"}}})", '\n');
}

}  // namespace

Result<UniqueFd> equip_with_engine(const wire::Plan& plan, guard::Request& request) {
  const auto install = TRY(this_install());
  if (!path_exists(install.libexec(kDaemonScript))) {
    return fail("this VM's image has no container engine; run `lane image build --containers`, and make a ",
                "new VM");
  }
  auto lock = TRY(open_file(plan.private_root + "/engine.lock", O_RDWR | O_CREAT));
  if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
    return fail("another command is using this VM's container engine; wait for it, or use another VM");

  request.engine = {.name = TRY(engine_name()),
                    .command = {install.libexec("lane-guest"), "engine"},
                    .data = plan.private_root + "/engine",
                    .ids = kContainerIds};
  TRY(make_folders(request.engine->data));
  request.environment["DOCKER_HOST"] = concat("unix://", guard::kEngineSocket);
  if (plan.broker_ports.empty()) return lock;
  const auto proxy = concat("http://", kBridgeAddress, ':', plan.broker_ports.front());
  request.environment["LANE_CONTAINER_PROXY"] = proxy;
  TRY(write_home_files(request.home, {{".docker/config.json", client_settings(proxy)}}));
  return lock;
}

}  // namespace lanekeep::guest
