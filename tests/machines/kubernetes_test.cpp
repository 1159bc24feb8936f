// The cluster of rig/cluster.sh.
#include "tests/machines/machine_space.hpp"

namespace lanekeep::test {
namespace {

using ::testing::AllOf;

constexpr const char* kVisitCanary = "wget -qO- http://192.0.2.1:7000/";

class OnKubernetes : public OnAMachine {
 protected:
  void TearDown() override {
    OnAMachine::TearDown();
    await([&] { return things_on_machine().empty(); });
  }

  std::string admin(const std::string& words) const {  // NOLINT(modernize-use-nodiscard)
    return space.ok("kubectl --context admin " + words);
  }
  [[nodiscard]] std::string pod() const {
    return std::string(trim(admin("get pods -o jsonpath={.items[0].metadata.name}")));
  }
};

TEST_F(OnKubernetes, ALaneHasNoNetworkWhereThePolicyIsNotEnforced) {
  auto lane = start_waiting("true", "--runtime other");
  EXPECT_EQ(admin(concat("exec -c lane ", pod(), " -- ", kVisitCanary)), "canary\n");
  EXPECT_THAT(space.sh(concat("lane shell a -- env http_proxy= ", kVisitCanary)),
              AllOf(Exits(1), Says("192.0.2.1")));
  EXPECT_THAT(space.sh("lane shell a -- nslookup lanes.test 192.0.2.1"), AllOf(Exits(1), Says("denied")));
  space.ok("lane stop a");
  EXPECT_EQ(space.last()["contract"]["network"]["by"], "seccomp");
  EXPECT_EQ(space.last()["contract"]["machine"]["by"], "Kubernetes, RuntimeClass other");
}

TEST_F(OnKubernetes, TheJobHasADeadlineAPolicyAndNoTokenOrKey) {
  space.environment["DEPLOY_TOKEN"] = "made-up-key";
  auto lane = start_waiting("test ! -e /var/run/secrets; ! env | grep KUBERNETES",
                            "--timeout 1h --keep DEPLOY_TOKEN");
  const auto objects = admin("get jobs,networkpolicies,pods -o json");
  EXPECT_THAT(objects, Not(HasSubstr("made-up-key")));
  const auto items = must(parse_json(objects))["items"];
  EXPECT_EQ(items[0]["spec"]["activeDeadlineSeconds"], (60 + 15 + 10) * 60);
  EXPECT_EQ(items[1]["spec"]["policyTypes"], (Strings{"Ingress", "Egress"}));
  EXPECT_FALSE(items[1]["spec"].contains("egress") || items[1]["spec"].contains("ingress"));
  EXPECT_EQ(items[1]["spec"]["podSelector"]["matchLabels"]["lanekeep.job"],
            items[2]["metadata"]["labels"]["lanekeep.job"]);
  // The namespace does enforce its level, and the operator has no more than the role.
  EXPECT_THAT(space.sh("kubectl --context admin run plain --image 127.0.0.1:1/tools:1"),
              Says("violates PodSecurity"));
  EXPECT_THAT(space.sh("kubectl get secrets"), Says("Forbidden"));
}

TEST_F(OnKubernetes, APodThatStaysPendingEndsWithTheSchedulersWords) {
  space.environment["LANEKEEP_START_TIMEOUT"] = "5s";
  EXPECT_THAT(in_lane("true", "--cpus 64"),
              AllOf(Fails("did not start within 5s"), Says("Insufficient cpu")));
}

TEST_F(OnKubernetes, AQuotaAMissingRuntimeClassAndAMissingRoleAreNamed) {
  admin("create quota none --hard pods=0");
  await([&] { return contains(admin("get quota none -o jsonpath={.status}"), "pods"); });
  EXPECT_THAT(in_lane("true"), AllOf(Fails("exceeded quota: none"), Says("wait for other work")));
  admin("delete quota none");
  EXPECT_THAT(in_lane("true", "--runtime absent"), Fails("RuntimeClass \"absent\" not found"));
  EXPECT_THAT(in_lane("true", "--namespace default"), Fails("role.yaml"));
  EXPECT_THAT(space.sh("lane reap"), Exits(0));
}

TEST_F(OnKubernetes, AnEvictedLaneKeepsAllItsWork) {
  auto lane = start_waiting("touch one");
  space.write(
      "../eviction.json",
      concat(R"({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": ")", pod(), "\"}}"));
  admin(concat("create --raw /api/v1/namespaces/lanes/pods/", pod(), "/eviction -f ../eviction.json"));
  EXPECT_EQ(must(lane.wait()), 125);
  EXPECT_THAT(log(), HasSubstr("the pod was evicted"));
  EXPECT_EQ(space.ok("lane apply a; git status --short"), "?? one\n");
}

TEST_F(OnKubernetes, ADroppedConnectionEndsTheLaneAndKeepsItsWork) {
  auto lane = start_waiting("touch one");
  space.ok(concat("kill -KILL $(pgrep -x -P ", lane.pid(), " kubectl)"));
  EXPECT_EQ(must(lane.wait()), 125);
  EXPECT_THAT(log(), HasSubstr("the connection to the container was lost"));
  EXPECT_EQ(space.ok("lane apply a; git status --short"), "?? one\n");
}

TEST_F(OnKubernetes, TwentyLanesRunAtOnceAndAllLand) {
  space.timeout = std::chrono::minutes(30);
  space.environment["LANEKEEP_START_TIMEOUT"] = "25m";
  space.environment["LANEKEEP_CHECKPOINT_EVERY"] = "1h";
  // No command gets its line of input until all twenty wait for one. An emulated node can take only a
  // few uploads at a time, so at most four are starting at once.
  const auto ran = space.sh(R"sh(
    touch ../out
    for n in $(seq 20); do
      until [ -e ../go ] || [ $(cat ../out* | wc -l) -ge $((n - 4)) ]; do sleep 1; done
      (until [ -e ../go ]; do sleep 1; done; echo $n) |
        (lane run $ON --name l$n --own f$n -- sh -c "echo waiting; read -r line; echo \$line >f$n" >../out$n || touch ../go ../failed) &
    done
    until [ -e ../go ] || [ "$(cat ../out* | wc -l)" = 20 ]; do sleep 1; done
    touch ../go; wait; test ! -e ../failed)sh");
  ASSERT_THAT(ran, Exits(0));
  EXPECT_EQ(space.ok("for n in $(seq 20); do lane apply l$n; cat f$n; done"), space.ok("seq 20"));
}

}  // namespace
}  // namespace lanekeep::test
