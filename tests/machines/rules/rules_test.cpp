// The decisions about containers that need no engine.
#include "common/wire/json.hpp"
#include "lane/machine/container/docker.hpp"
#include "lane/machine/container/furnishing.hpp"
#include "lane/machine/container/job.hpp"
#include "lane/machine/container/ledger.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

using machine::Kind;

TEST(Choice, AFlagThatAMachineHasNoUseForIsRefused) {
  EXPECT_THAT(error_of(machine::checked({Kind::kLocal, "debian"})), HasSubstr("--image goes with --on"));
  EXPECT_THAT(error_of(machine::checked({Kind::kLima, "", "runsc"})), HasSubstr("--runtime goes with"));
  EXPECT_THAT(error_of(machine::checked({Kind::kDocker, "debian", "", "", "lanes"})),
              HasSubstr("--namespace goes with --on kubernetes"));
  EXPECT_THAT(error_of(machine::checked({Kind::kDocker, "--privileged"})), HasSubstr("looks like a flag"));
  EXPECT_THAT(error_of(machine::checked({Kind::kPodman})), HasSubstr("add --image"));
  EXPECT_THAT(error_of(machine::parse_kind("dokcer")), HasSubstr("give local, lima, docker"));
  EXPECT_EQ(must(machine::parse_kind("Docker")), Kind::kDocker);
}

TEST(Furniture, AWorkTreeKeepsItsPathUnlessTheSystemNeedsIt) {
  for (const auto* path : {"/home/a/app", "/Users/a/app", "/tmp/app", "/app"})
    EXPECT_EQ(machine::container_path_for(path), path);
  for (const auto* path : {"/usr/src/app", "/tmp", "/var", "/lane/x", "/etc"})
    EXPECT_EQ(machine::container_path_for(path), machine::kContainerSpareTree) << path;
}

// Each change is a JSON merge patch.
Json changed(Json json, const char* change) {
  json.merge_patch(must(parse_json(change)));
  return json;
}

TEST(Docker, AnythingThatTheEngineAddsIsRefused) {
  const auto plain = must(parse_json(R"({"Mounts": [],
    "HostConfig": {"Privileged": false, "Devices": [], "NetworkMode": "none", "IpcMode": "private", "PidMode": ""}})"));
  EXPECT_TRUE(machine::check_created(plain));
  for (const auto* change :
       {R"({"Mounts": [{"Type": "bind"}]})", R"({"Mounts": [{"Type": "volume", "Name": "shared"}]})",
        R"({"HostConfig": {"Privileged": true}})", R"({"HostConfig": {"Devices": [{}]}})",
        R"({"HostConfig": {"NetworkMode": "bridge"}})", R"({"HostConfig": {"IpcMode": "host"}})",
        R"({"HostConfig": {"PidMode": "host"}})", R"({"HostConfig": null})"})
    EXPECT_FALSE(machine::check_created(changed(plain, change))) << change;
}

TEST(Kubernetes, AnythingThatAWebhookAddsIsRefused) {
  const auto job = machine::job_for(
      {.name = "a", .choice = {Kind::kKubernetes, "image", "gvisor"}, .worktree = "/app"}, "busybox");
  const auto pod = job["spec"]["template"];
  EXPECT_TRUE(machine::check_admitted(pod, job));
  for (const auto* change :
       {R"({"spec": {"containers": [{"name": "lane"}, {"name": "proxy"}]}})",
        R"({"spec": {"initContainers": [{"name": "proxy"}]}})",
        R"({"spec": {"volumes": [{"name": "lane", "hostPath": {}}, {"name": "shm", "emptyDir": {}}]}})",
        R"({"spec": {"containers": [{"name": "lane", "envFrom": [{"secretRef": {}}]}]}})",
        R"({"spec": {"hostNetwork": true}})", R"({"spec": {"shareProcessNamespace": true}})",
        R"({"spec": {"runtimeClassName": null}})"})
    EXPECT_THAT(error_of(machine::check_admitted(changed(pod, change), job)),
                HasSubstr("changed the lane's pod"))
        << change;
}

TEST(Kubernetes, EachEndOfAPodHasItsReason) {
  const auto why = [](const char* status) {
    return machine::state_of_pod({{"status", must(parse_json(status))}}).why;
  };
  EXPECT_THAT(why(R"({"phase": "Failed", "reason": "Evicted", "message": "The node was low on memory."})"),
              HasSubstr("evicted (Evicted: The node was low"));
  EXPECT_THAT(why(R"({"containerStatuses": [{"state": {"terminated": {"reason": "OOMKilled"}}}]})"),
              HasSubstr("raise --memory"));
  EXPECT_THAT(why(R"({"initContainerStatuses": [{"state": {"waiting": {"reason": "ErrImagePull"}}}]})"),
              HasSubstr("LANEKEEP_INIT_IMAGE"));
  EXPECT_THAT(why(R"({"phase": "Failed", "reason": "OutOfcpu"})"), HasSubstr("the pod failed (OutOfcpu)"));
  EXPECT_EQ(why(R"({"containerStatuses": [{"state": {"waiting": {"reason": "PodInitializing"}}}]})"), "");
}

// As release 0.2.0 writes it.
TEST(ContainerLedger, OpensVersionOneAndNothingThatIsNotOurs) {
  const auto stored = must(parse_json(R"({"version": 1, "name": "lane-0123456789ab", "lane": "a",
    "machine": ["kubernetes", "debian:12", "", "work", "lanes"], "worktree": "/app",
    "variables": {"KUBECONFIG": "/config"}, "lease": "lanekeep-lease-1 1000 boot/1/2/3"})"));
  const auto entry = must(machine::decode_container(to_json_text(stored)));
  EXPECT_EQ(entry.choice.name_space, "lanes");
  EXPECT_EQ(entry.aim.at("KUBECONFIG"), "/config");
  EXPECT_EQ(vm::lapse_of(entry.lease), "its lifetime is over");
  EXPECT_THAT(error_of(machine::decode_container(to_json_text(changed(stored, R"({"version": 2})")))),
              HasSubstr("newer lanekeep"));
  EXPECT_FALSE(machine::decode_container(to_json_text(changed(stored, R"({"name": "postgres"})"))));
}

}  // namespace
}  // namespace lanekeep::test
