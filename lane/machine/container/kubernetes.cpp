// One Job for a lane. Its init container takes our tools from the exec stream, so no image of ours is needed,
// and they are always of this release and for the node's architecture.
#include <sys/socket.h>

#include <poll.h>
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"
#include "lane/machine/container/furnishing.hpp"
#include "lane/machine/container/job.hpp"

namespace lanekeep::machine {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr const char* kUsualInitImage = "docker.io/library/busybox:1.37";
constexpr int kTriesToFurnish = 5;

std::function<Error(Error)> cluster_cannot(const std::string& what) {
  return [what](Error error) {
    if (error.code == EINTR) return error;
    const bool needs_role = contains(error.message, "cannot ") && contains(error.message, "resource");
    error.message = concat("the cluster cannot ", what, ": ", error.message,
                           needs_role ? "; ask for the role in lanekeep's kubernetes/role.yaml" : "");
    return error;
  };
}

class Kubernetes final : public Engine {
 public:
  Kubernetes(Client client, std::string name) : client_(std::move(client)), name_(std::move(name)) {}

  Result<> create(const Order& order, const Notify& /*notify*/) override {
    const auto named = variable("LANEKEEP_INIT_IMAGE");
    job_ = job_for(order, named.empty() ? kUsualInitImage : named);
    policy_ = policy_for(TRY(store(job_).map_error(cluster_cannot("make the lane's Job"))));
    return {};
  }

  Result<> start(const Order& order, const Notify& notify) override {
    TRY(store(policy_).map_error(cluster_cannot("make the lane's NetworkPolicy")));
    Wait wait{order, notify, Clock::now()};
    // An API server ends every watch sooner or later.
    while (!wait.is_over) {
      const auto watched = client_.talk({"get", "pods", selector(), "--watch", "--output=json"},
                                        [&](int fd) { return watch(fd, wait); });
      if (!watched && !wait.is_over)
        return watched.error().code < 0 ? watched.map_error(cluster_cannot("watch the lane's pod")) : watched;
    }
    return {};
  }

  [[nodiscard]] Strings inside(const Strings& command) const override {
    return in_container(kLaneContainer, command);
  }

  [[nodiscard]] std::string why_stopped() const override {
    const auto text = client_.ask_briefly({"get", "pod", pod_name(), "--ignore-not-found", "--output=json"});
    if (text && text->empty()) return "the pod was deleted or evicted";
    const auto pod = text.and_then([](const std::string& json) { return parse_json(json); });
    const auto state = pod ? state_of_pod(*pod) : PodState{};
    return state.stage == PodState::Stage::kOver ? state.why : "";
  }

  // The pod and the policy belong to the Job, and follow it.
  [[nodiscard]] Result<> remove() const override {
    TRY(client_.ask_briefly({"delete", "job", name_, "--ignore-not-found", "--wait=false"})
            .map_error(cluster_cannot("remove the Job " + name_)));
    return {};
  }

  [[nodiscard]] wire::Protection protection() const override {
    const auto runtime = pod_.at("spec").value("runtimeClassName", "");
    return {
        "machine", wire::Status::kEnforced,
        runtime.empty() ? "Kubernetes" : "Kubernetes, RuntimeClass " + runtime,
        "a pod of its own, with no other container, no volume but its scratch, and no service-account token"};
  }

  void describe(Json& manifest) const override {
    const auto& spec = pod_.at("spec");
    const auto id = pod_.at("status").at("containerStatuses").at(0).value("imageID", "");
    manifest["image"] = {{"name", spec.at("containers").at(0).at("image")},
                         {"digest", id.substr(id.rfind('@') + 1)}};
    manifest["container"] = {{"name", name_},
                             {"runtime", spec.value("runtimeClassName", "")},
                             {"namespace", pod_.at("metadata").value("namespace", "")},
                             {"pod", pod_name()},
                             {"node", spec.value("nodeName", "")}};
  }

 private:
  struct Wait {
    const Order& order;
    const Notify& notify;
    Clock::time_point since;
    Clock::duration next_look = 2s;  // At the events, from `since`.
    std::string why;
    bool is_furnished = false;
    bool is_over = false;
  };

  [[nodiscard]] std::string selector() const { return concat("--selector=", kJobLabel, '=', name_); }
  [[nodiscard]] std::string pod_name() const { return pod_.at("metadata").value("name", ""); }

  [[nodiscard]] Strings in_container(const char* container, const Strings& command) const {
    Strings words{"exec", "--stdin", concat("--container=", container), pod_name(), "--"};
    words.insert(words.end(), command.begin(), command.end());
    return words;
  }

  [[nodiscard]] Result<Json> store(const Json& object) const {
    // Checking it here too would take the cluster's whole schema.
    return parse_json(TRY(
        client_.ask({"create", "--filename=-", "--output=json", "--validate=false"}, to_json_text(object))));
  }

  // Ends with an error once the wait is over, since that is what stops kubectl.
  Result<> watch(int fd, Wait& wait) {
    // kubectl indents each object, so only its last brace starts a line.
    constexpr std::string_view kEnd = "\n}\n";
    for (std::string text; TRY(read_more(fd, text, 200ms));) {
      for (std::size_t end = 0; (end = text.find(kEnd)) != std::string::npos;
           text.erase(0, end + kEnd.size())) {
        auto pod = TRY(parse_json(text.substr(0, end + kEnd.size())));
        TRY(decoding("pod", [&] { return pod.at("metadata").at("name").get<std::string>(); }));
        pod_ = std::move(pod);
        TRY(follow(wait));
        if (wait.is_over) return fail("the pod runs");
      }
      TRY(check_patience(wait));
    }
    return check_patience(wait);
  }

  Result<> follow(Wait& wait) const {
    TRY(check_admitted(pod_, job_));
    const auto [stage, why] = state_of_pod(pod_);
    if (stage == PodState::Stage::kOver) return fail("the lane did not start: ", why);
    tell(why, wait);
    wait.is_over = stage == PodState::Stage::kRunning;
    if (stage != PodState::Stage::kWantsFurniture || std::exchange(wait.is_furnished, true)) return {};
    // A busy node may refuse a connection.
    for (int tries = 1;; ++tries) {
      auto furnished = furnish(wait);
      if (furnished || furnished.error().code >= 0) return furnished;
      if (tries == kTriesToFurnish)
        return fail(cluster_cannot("give the pod lanekeep's tools")(furnished.error()).message);
      tell(furnished.error().message, wait);
      ::poll(nullptr, 0, 1000 * tries);
    }
  }

  // The init container ends as soon as it can, and may take the command with it, so its status says nothing.
  [[nodiscard]] Result<> furnish(Wait& wait) const {
    std::string said;
    const auto read_until = [&](int fd, std::string_view end) -> Result<> {
      while (!said.ends_with(end) && TRY(read_more(fd, said, 200ms))) TRY(check_deadline(wait));
      return {};
    };
    const auto talked =
        client_.talk(in_container(kToolsContainer, command_that_takes_furniture()), [&](int fd) -> Result<> {
          TRY(read_until(fd, "\n"));
          TRY(write_furniture(wait.order.worktree, TRY(image::architecture_named(trim(said))), fd));
          ::shutdown(fd, SHUT_WR);
          return read_until(fd, "unpacked\n");
        });
    if (said.ends_with("unpacked\n")) return {};
    return talked ? tl::unexpected(Error{"the stream ended early", -1}) : talked;
  }

  static void tell(const std::string& why, Wait& wait) {
    if (!why.empty() && std::exchange(wait.why, why) != why)
      wait.notify({"waiting for the cluster: " + why, Tone::kQuiet});
  }

  // A quota, Pod Security and a missing RuntimeClass each refuse the pod, and only the Job's events say so.
  Result<> check_patience(Wait& wait) const {
    const auto waited = Clock::now() - wait.since;
    if (waited > wait.next_look) {
      wait.next_look = waited + std::min<Clock::duration>(waited, 30s);
      const auto about = pod_.is_null() ? name_ : pod_name();
      const auto warnings =
          split(TRY(client_
                        .ask({"get", "events", "--field-selector=type=Warning,involvedObject.name=" + about,
                              R"(--output=jsonpath={range .items[*]}{.reason}: {.message}{"\n"}{end})"})
                        .map_error([](const Error& error) {
                          return Error{cluster_cannot("list the lane's events")(error).message};
                        })),
                '\n');
      if (!warnings.empty() && warnings.back().starts_with("FailedCreate:"))
        return fail("the cluster refuses the lane's pod (", warnings.back(), ')',
                    contains(warnings.back(), "quota")
                        ? "; wait for other work to end, or ask for less with --cpus and --memory"
                        : "");
      if (!warnings.empty() && !warnings.back().starts_with("FailedScheduling:")) tell(warnings.back(), wait);
    }
    return check_deadline(wait);
  }

  static Result<> check_deadline(const Wait& wait) {
    if (Clock::now() - wait.since < wait.order.time_to_start) return {};
    return fail("the lane's pod did not start within ", format_duration(wait.order.time_to_start),
                wait.why.empty() ? "" : concat(" (", wait.why, ')'),
                "; ask for less with --cpus and --memory, or allow longer with LANEKEEP_START_TIMEOUT");
  }

  Client client_;
  std::string name_;
  Json job_, policy_, pod_;
};

}  // namespace

std::unique_ptr<Engine> kubernetes(Client client, std::string name) {
  return std::make_unique<Kubernetes>(std::move(client), std::move(name));
}

}  // namespace lanekeep::machine
