#include "lane/machine/container/docker.hpp"

#include "common/wire/json.hpp"
#include "lane/machine/container/furnishing.hpp"

namespace lanekeep::machine {
namespace {

constexpr std::uint64_t kCpuPeriod = 100'000;

// Both engines pass these on by themselves, from the operator's settings, passwords included.
constexpr std::array kProxyVariables{"http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy"};

std::string text_in(const Json& object, const char* key) {
  return object.contains(key) && object[key].is_string() ? object[key].get<std::string>() : "";
}

class DockerOrPodman final : public Engine {
 public:
  DockerOrPodman(Kind kind, Client client, std::string name)
      : is_podman_(kind == Kind::kPodman), client_(std::move(client)), name_(std::move(name)) {}

  Result<> create(const Order& order, const Notify& notify) override {
    image_ = order.choice.image;
    return pull_and_create(order, notify).map_error(step("make a container of " + image_));
  }

  Result<> start(const Order& order, const Notify& /*notify*/) override {
    inspected_ = TRY(inspect().map_error(step("inspect the container")));
    TRY(check_created(inspected_));
    // Podman would otherwise give every file to the container's user, who could then replace our tools.
    const auto copy =
        is_podman_ ? Strings{"cp", "--archive=false", "-", name_ + ":/"} : Strings{"cp", "-", name_ + ":/"};
    // Podman 4.3 saves the archive in a temporary file, and never removes that.
    TRY(client_.with_scratch(order.scratch)
            .talk(copy, [&](int fd) { return write_furniture(order.worktree, image::kHostArchitecture, fd); })
            .map_error(step("copy lanekeep's tools into the container")));
    TRY(client_.ask({"start", name_}).map_error(step("start the container")));
    return {};
  }

  [[nodiscard]] Strings inside(const Strings& command) const override {
    Strings words{"exec", "--interactive", name_};
    // Even without a terminal, Podman takes two bytes of the stream for the keys that detach.
    if (is_podman_) words.insert(words.begin() + 1, "--detach-keys=");
    words.insert(words.end(), command.begin(), command.end());
    return words;
  }

  [[nodiscard]] std::string why_stopped() const override {
    const auto now = inspect();
    if (!now) return is_absence(now.error()) ? "the container was removed" : "";
    const auto state = now->value("State", Json::object());
    if (state.value("Running", true)) return {};
    if (state.value("OOMKilled", false)) return "the container ran out of memory; raise --memory";
    return concat("the container was stopped, with status ", state.value("ExitCode", 0));
  }

  // Podman takes no command while it waits for a container to stop, and that counts as stopped.
  [[nodiscard]] bool revive() const override {
    return client_.ask_briefly({"wait", name_}) && client_.ask_briefly({"start", name_});
  }

  // Podman lists neither what its mounts.conf adds, nor devices.
  [[nodiscard]] Strings mounts() const override {
    Strings places{"/",           "/tmp",       "/etc/hosts",     "/etc/hostname",      "/etc/resolv.conf",
                   "/etc/passwd", "/etc/group", "/etc/localtime", "/run/.containerenv", "/run/secrets"};
    for (const auto& mount : inspected_.at("Mounts")) places.push_back(text_in(mount, "Destination"));
    return places;
  }

  [[nodiscard]] Result<> remove() const override {
    Strings words{"rm", "--force", "--volumes", name_};
    if (is_podman_) words.insert(words.begin() + 1, "--time=0");
    const auto removed = client_.ask_briefly(words);
    if (removed || is_absence(removed.error())) return {};
    return tl::unexpected(step("remove the container " + name_)(removed.error()));
  }

  [[nodiscard]] wire::Protection protection() const override {
    return {"machine", wire::Status::kEnforced, concat(title(), ", ", runtime()),
            "a container of its own, with no host mount, network or engine socket"};
  }

  void describe(Json& manifest) const override {
    const auto id = text_in(inspected_, "Image");
    manifest["image"] = {{"name", image_}, {"digest", contains(id, ":") ? id : "sha256:" + id}};
    manifest["container"] = {{"name", name_}, {"runtime", runtime()}};
  }

 private:
  [[nodiscard]] std::string_view title() const { return is_podman_ ? "Podman" : "Docker"; }

  [[nodiscard]] std::string runtime() const {
    return is_podman_ ? text_in(inspected_, "OCIRuntime") : text_in(inspected_.at("HostConfig"), "Runtime");
  }

  static bool is_absence(const Error& error) {
    const auto words = to_lower(error.message);
    return contains(words, "no such container") || contains(words, "no container with");
  }

  [[nodiscard]] std::function<Error(Error)> step(const std::string& what) const {
    return [this, what](Error error) {
      if (error.code == EINTR) return error;
      // Before it come warnings, and each try of a pull.
      if (const auto last = error.message.rfind("; Error"); last != std::string::npos)
        error.message.erase(0, last + 2);
      error.message.insert(0, concat(title(), " cannot ", what, ": "));
      if (contains(error.message, "unknown flag: --runtime"))
        error.message += "; a remote Podman uses its own default runtime, so leave out --runtime";
      if (!is_podman_ && contains(error.message, "conflicting options: dns"))
        error.message += "; this docker is Podman, so use --on podman";
      return error;
    };
  }

  // An engine prints nothing on stdout while it pulls, and that can take minutes.
  [[nodiscard]] Result<> pull_and_create(const Order& order, const Notify& notify) const {
    const auto late = std::chrono::steady_clock::now() + std::chrono::seconds(3);
    return client_.talk(create_arguments(order), [&](int fd) -> Result<> {
      bool told = false;
      for (std::string id; TRY(read_more(fd, id, std::chrono::milliseconds(200)));) {
        if (std::chrono::steady_clock::now() > late && !std::exchange(told, true))
          notify({concat("waiting for ", title(), ", which may be pulling ", image_), Tone::kQuiet});
      }
      return {};
    });
  }

  [[nodiscard]] Result<Json> inspect() const {
    const auto all = TRY(parse_json(TRY(client_.ask_briefly({"container", "inspect", name_}))));
    return decoding("answer", [&] { return all.at(0); });
  }

  bool is_podman_;
  Client client_;
  std::string name_, image_;
  Json inspected_;
};

}  // namespace

Strings create_arguments(const Order& order) {
  const auto& asked = order.limits;
  const auto memory = asked.memory != 0 ? asked.memory : kUsualContainerLimits.memory;
  Strings words{
      "create", "--name=" + order.name, concat("--label=", kLaneLabel, '=', order.lane), "--hostname=lane",
      "--network=none", "--ipc=private", "--cap-drop=all", "--security-opt=no-new-privileges",
      concat("--user=", kContainerUser, ':', kContainerUser), concat("--memory=", memory),
      concat("--memory-swap=", memory),
      concat("--pids-limit=", asked.processes != 0 ? asked.processes : kUsualContainerLimits.processes),
      "--shm-size=1g",
      // The lane's resolver and its addresses for allowed names listen on low ports.
      "--sysctl=net.ipv4.ip_unprivileged_port_start=0",
      // Nothing of the image's runs but the lane's command, and nothing of the lane's is logged.
      "--no-healthcheck", "--init=false", "--log-driver=none", "--workdir=/",
      concat("--entrypoint=", kContainerGuest)};
  // Only if asked: rootless Podman is often not given that controller, and then refuses to start.
  if (asked.cpus != 0)
    words.insert(words.end(),
                 {concat("--cpu-period=", kCpuPeriod), concat("--cpu-quota=", asked.cpus * kCpuPeriod)});
  for (const std::string name : kProxyVariables)
    words.insert(words.end(), {concat("--env=", name, '='), concat("--env=", to_upper(name), '=')});
  if (order.choice.kind == Kind::kDocker) words.emplace_back("--dns=127.0.0.1");
  if (!order.choice.runtime.empty()) words.push_back("--runtime=" + order.choice.runtime);
  words.insert(words.end(), {order.choice.image, "hold", concat(order.lifetime.count())});
  return words;
}

Result<> check_created(const Json& inspected) {
  const auto excess = TRY(decoding("answer of the engine", [&]() -> std::string {
    const auto& host = inspected.at("HostConfig");
    for (const auto& mount : inspected.at("Mounts")) {
      // An image can ask for empty volumes of its own, which have random names.
      if (text_in(mount, "Type") != "volume" || text_in(mount, "Name").size() != 64)
        return "a mount at " + text_in(mount, "Destination");
    }
    if (host.at("Privileged") != false) return "privileges";
    if (!host.value("Devices", Json()).empty()) return "a device";
    if (text_in(host, "NetworkMode") != "none") return "a network";
    for (const auto* kind : {"IpcMode", "PidMode"}) {
      // Podman calls a private IPC namespace shareable.
      if (const auto mode = text_in(host, kind); !mode.empty() && mode != "private" && mode != "shareable")
        return concat("the ", kind, ' ', mode);
    }
    return {};
  }));
  if (excess.empty()) return {};
  return fail(
      "the engine gave the container ", excess,
      ", which lanekeep did not ask for; take that out of the engine's settings, such as containers.conf");
}

std::unique_ptr<Engine> docker_or_podman(Kind kind, Client client, std::string name) {
  return std::make_unique<DockerOrPodman>(kind, std::move(client), std::move(name));
}

}  // namespace lanekeep::machine
