#include "lane/machine/container/job.hpp"

#include "common/git/wildcard.hpp"
#include "common/wire/json.hpp"
#include "lane/machine/container/furnishing.hpp"

namespace lanekeep::machine {
namespace {

using Stage = PodState::Stage;

constexpr int kGraceSeconds = 30;  // The host fetches the work of a pod that is being evicted.
constexpr int kSecondsKeptAfterEnd = 600;

// Kubernetes would go on trying, and the operator would rather know.
constexpr std::string_view kHopelessWaits =
    "ErrImage* ImagePullBackOff InvalidImageName CreateContainer*Error RunContainerError";

// What lies at a JSON pointer, or null.
Json at_path(const Json& json, const std::string& pointer) {
  const Json::json_pointer where(pointer);
  return json.contains(where) ? json.at(where) : Json();
}

std::string text_at_path(const Json& json, const std::string& pointer) {
  const auto found = at_path(json, pointer);
  return found.is_string() ? found.get<std::string>() : "";
}

std::string reason_in(const Json& status) {
  const auto message = text_at_path(status, "/message");
  return concat(text_at_path(status, "/reason"), message.empty() ? "" : ": ", trim(message));
}

// A lane is promised what it asked for. Otherwise it reserves little, since an agent mostly waits.
Json resources_for(const wire::Limits& asked) {
  const auto& usual = kUsualContainerLimits;
  Json requests{{"cpu", "100m"}, {"memory", "256Mi"}, {"ephemeral-storage", "256Mi"}}, limits;
  for (const auto& [name, wanted, otherwise] : {std::tuple{"cpu", asked.cpus, usual.cpus},
                                                {"memory", asked.memory, usual.memory},
                                                {"ephemeral-storage", asked.disk, usual.disk}}) {
    if (wanted != 0) requests[name] = concat(wanted);
    limits[name] = concat(wanted != 0 ? wanted : otherwise);
  }
  return {{"requests", requests}, {"limits", limits}};
}

Json container_of(const char* name, const std::string& image, const Strings& command, const Order& order,
                  Json mounts) {
  return {{"name", name},
          {"image", image},
          {"command", command},
          {"workingDir", "/"},
          {"resources", resources_for(order.limits)},
          {"volumeMounts", std::move(mounts)},
          {"securityContext",
           {{"allowPrivilegeEscalation", false},
            {"readOnlyRootFilesystem", true},
            {"capabilities", {{"drop", Strings{"ALL"}}}}}}};
}

Strings names_in(const Json& list) {
  Strings names;
  for (const auto& one : list) names.push_back(text_at_path(one, "/name"));
  return names;
}

}  // namespace

Strings command_that_takes_furniture() {
  return {"sh", "-c",
          "uname -m && tar -x -f - -C /furniture && echo unpacked && : >/furniture/ready && kill -USR1 1"};
}

Json job_for(const Order& order, const std::string& init_image) {
  auto mounts = Json::array();
  for (const auto& [path, writable] : furniture_for(order.worktree))
    mounts.push_back(
        {{"name", "lane"}, {"mountPath", path}, {"subPath", path.substr(1)}, {"readOnly", !writable}});
  mounts.push_back({{"name", "shm"}, {"mountPath", "/dev/shm"}});
  const Strings wait{
      "sh", "-c",
      "trap 'exit 1' TERM; trap : USR1; until [ -e /furniture/ready ]; do sleep 30 & wait; done; exit 0"};

  Json pod{{"restartPolicy", "Never"},
           {"automountServiceAccountToken", false},
           {"enableServiceLinks", false},
           {"hostname", "lane"},
           {"terminationGracePeriodSeconds", kGraceSeconds},
           {"nodeSelector", {{"kubernetes.io/os", "linux"}}},
           {"dnsPolicy", "None"},
           {"dnsConfig", {{"nameservers", Strings{"127.0.0.1"}}}},
           {"securityContext",
            {{"runAsNonRoot", true},
             {"runAsUser", kContainerUser},
             {"runAsGroup", kContainerUser},
             {"seccompProfile", {{"type", "RuntimeDefault"}}}}},
           {"volumes", Json::array({{{"name", "lane"}, {"emptyDir", Json::object()}},
                                    {{"name", "shm"}, {"emptyDir", {{"medium", "Memory"}}}}})},
           {"initContainers",
            Json::array({container_of(kToolsContainer, init_image, wait, order,
                                      Json::array({{{"name", "lane"}, {"mountPath", "/furniture"}}}))})},
           {"containers", Json::array({container_of(kLaneContainer, order.choice.image,
                                                    {kContainerGuest, "hold", concat(order.lifetime.count())},
                                                    order, std::move(mounts))})}};
  if (!order.choice.runtime.empty()) pod["runtimeClassName"] = order.choice.runtime;

  const Json labels{{"app.kubernetes.io/managed-by", "lanekeep"}, {kJobLabel, order.name}};
  const auto deadline = order.lifetime + std::chrono::ceil<std::chrono::seconds>(order.time_to_start);
  return {
      {"apiVersion", "batch/v1"},
      {"kind", "Job"},
      {"metadata", {{"name", order.name}, {"labels", labels}, {"annotations", {{kLaneLabel, order.lane}}}}},
      {"spec",
       {{"backoffLimit", 0},
        {"activeDeadlineSeconds", deadline.count()},
        {"ttlSecondsAfterFinished", kSecondsKeptAfterEnd},
        {"template", {{"metadata", {{"labels", labels}}}, {"spec", std::move(pod)}}}}}};
}

Json policy_for(const Json& job) {
  const auto name = text_at_path(job, "/metadata/name");
  const Json owner{{"apiVersion", "batch/v1"},
                   {"kind", "Job"},
                   {"name", name},
                   {"uid", text_at_path(job, "/metadata/uid")}};
  return {{"apiVersion", "networking.k8s.io/v1"},
          {"kind", "NetworkPolicy"},
          {"metadata",
           {{"name", name},
            {"labels", at_path(job, "/metadata/labels")},
            {"ownerReferences", Json::array({owner})}}},
          {"spec",
           {{"podSelector", {{"matchLabels", {{kJobLabel, name}}}}},
            {"policyTypes", Strings{"Ingress", "Egress"}}}}};
}

Result<> check_admitted(const Json& pod, const Json& asked_job) {
  const auto made = at_path(pod, "/spec"), asked = at_path(asked_job, "/spec/template/spec");
  const auto refuse = [](const std::string& what) {
    return fail("the cluster changed the lane's pod, which has ", what,
                "; use a namespace in which no sidecar or credential is injected");
  };
  for (const std::string list : {"containers", "initContainers", "ephemeralContainers", "volumes"}) {
    const auto names = names_in(at_path(made, '/' + list));
    if (names != names_in(at_path(asked, '/' + list)))
      return refuse(concat("the ", list, ' ', join(names, ", ")));
  }
  for (const std::string flag :
       {"hostNetwork", "hostPID", "hostIPC", "shareProcessNamespace", "automountServiceAccountToken"}) {
    if (at_path(made, '/' + flag) == true) return refuse(flag);
  }
  for (const auto& volume : at_path(made, "/volumes")) {
    if (!volume.contains("emptyDir")) return refuse("another kind of volume");
  }
  for (const std::string source : {"env", "envFrom"}) {
    for (const auto& one : at_path(made, "/containers/0/" + source)) {
      if (!one.contains("value") && !one.value("valueFrom", Json::object()).contains("fieldRef"))
        return refuse("a variable from a Secret or a ConfigMap");
    }
  }
  if (const auto wanted = at_path(asked, "/runtimeClassName");
      !wanted.is_null() && at_path(made, "/runtimeClassName") != wanted)
    return refuse("another RuntimeClass");
  return {};
}

PodState state_of_pod(const Json& pod) {
  std::string unscheduled;
  for (const auto& condition : at_path(pod, "/status/conditions")) {
    const auto type = text_at_path(condition, "/type");
    const bool holds = text_at_path(condition, "/status") == "True";
    if (type == "DisruptionTarget" && holds)
      return {Stage::kOver, concat("the pod was evicted (", reason_in(condition), ')')};
    if (type == "PodScheduled" && !holds) unscheduled = reason_in(condition);
  }
  const auto phase = text_at_path(pod, "/status/phase");
  if (text_at_path(pod, "/status/reason") == "Evicted")
    return {Stage::kOver, concat("the pod was evicted (", reason_in(pod.at("status")), ')')};
  if (!at_path(pod, "/metadata/deletionTimestamp").is_null()) return {Stage::kOver, "the pod was deleted"};

  for (const std::string list : {"initContainerStatuses", "containerStatuses"}) {
    const bool is_init = list.starts_with("init");
    const auto status = at_path(pod, concat("/status/", list, "/0"));
    if (const auto waiting = at_path(status, "/state/waiting");
        git::fits_any(kHopelessWaits, text_at_path(waiting, "/reason"))) {
      const bool about_image = contains(text_at_path(waiting, "/reason"), "Image");
      return {
          Stage::kOver,
          concat("the cluster cannot ", about_image ? "pull " : "start ", text_at_path(status, "/image"),
                 " (", reason_in(waiting), ')',
                 !about_image ? ""
                 : is_init
                     ? "; name a BusyBox that it can pull in LANEKEEP_INIT_IMAGE"
                     : "; check --image, and the pull secrets of the namespace's default service account")};
    }
    if (const auto ended = at_path(status, "/state/terminated");
        !ended.is_null() && (!is_init || ended.value("exitCode", 1) != 0)) {
      if (text_at_path(ended, "/reason") == "OOMKilled")
        return {Stage::kOver, "the pod ran out of memory; raise --memory"};
      return {Stage::kOver, concat("its container `", text_at_path(status, "/name"), "` ended with status ",
                                   ended.value("exitCode", 1), " (", reason_in(ended), ')')};
    }
    if (!at_path(status, "/state/running").is_null() && phase != "Failed")
      return {is_init ? Stage::kWantsFurniture : Stage::kRunning};
  }
  if (phase == "Failed") return {Stage::kOver, concat("the pod failed (", reason_in(pod.at("status")), ')')};
  return {Stage::kWaiting, unscheduled};
}

}  // namespace lanekeep::machine
