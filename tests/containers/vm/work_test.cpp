// Ordinary work with containers.
#include "tests/containers/vm/engine_space.hpp"

namespace lanekeep::test {
namespace {

TEST_F(Containers, BothBuildersMakeAnImageWithSeveralUsers) {
  EXPECT_THAT(in_lane(R"sh(
      mkdir /tmp/db; cd /tmp/db
      cat >Dockerfile <<'END'
FROM base
RUN echo db:x:70:70::/:/bin/sh >/etc/passwd; mkdir -m 700 /data; chown 70:70 /data; touch /last; chown 65534 /last
VOLUME /data
CMD ["su", "db", "-c", "touch /data/table; stat -c %u /data/table /last /bin"]
END
      docker build -t classic . >&2
      DOCKER_BUILDKIT=1 docker build -t buildkit . >&2
      docker run --rm classic
      docker run --rm --init buildkit)sh"),
              Prints("70\n65534\n0\n70\n65534\n0\n"));
}

TEST_F(Containers, TheWorkTreeIsBoundAndWhatAnyUserWritesThereBecomesTheLanes) {
  EXPECT_THAT(in_lane(R"sh(
      docker run --rm -v "$PWD:/w" base sh -ec 'echo root >/w/by-root; mkdir -m 777 /w/open'
      echo lane >>by-root
      docker run --name writer -v "$PWD/open:/w" -v "$PWD:/r:ro" --user 999:999 base sh -ec \
        'umask 077; mkdir /w/private; cat /r/by-root >/w/private/file; touch /r/open/x 2>/dev/null || echo read-only'
      docker cp writer:/bin/busybox /tmp/
      cat open/private/file 2>/dev/null || echo closed)sh"),
              Prints("read-only\nclosed\n"));
  EXPECT_THAT(unguarded("cat open/private/file; find . ! -user agent -o ! -group agent; rm -r open by-root"),
              Prints("root\nlane\n"));
}

TEST_F(Containers, AnApiClientPublishesAPortOnTheLanesLoopback) {
  EXPECT_THAT(in_lane(R"sh(
      port=$(python3 -c '
import docker
server = docker.from_env(timeout=600).containers.run(
    "base", ["sh", "-c", "echo hello >index.html; httpd -f"], ports={80: None}, detach=True)
server.reload()
print(server.ports["80/tcp"][0]["HostPort"])')
      until busybox wget -Y off -qO- "http://127.0.0.1:$port/"; do sleep 1; done)sh",
                      "--timeout 10m"),
              Prints("hello\n"));
}

TEST_F(Containers, ComposeServicesReachEachOtherByName) {
  EXPECT_THAT(in_lane(R"sh(
      mkdir /tmp/app; cd /tmp/app
      cat >compose.yaml <<'END'
services:
  web: {image: base, command: [sh, -c, "echo hello from web >index.html; httpd -f"]}
  client: {image: base, depends_on: [web], command: [sh, -c, "until wget -qO- http://web/; do sleep 1; done"]}
END
      docker compose run -T client)sh",
                      "--timeout 10m"),
              Prints("hello from web\n"));
}

TEST_F(Containers, PullsAndBuildsGoThroughTheBrokerAndOnlyWhereAllowed) {
  const auto script = concat("registry=", registry, R"sh(
      docker pull -q $registry/sample >/dev/null && docker run --rm $registry/sample echo pulled
      printf 'FROM base\nRUN wget -qO- http://%s/page\n' $registry | docker build --no-cache - | grep -o canary)sh");
  const auto denied = in_lane(script);
  EXPECT_THAT(denied, AllOf(Exits(1), ::testing::Field(&Captured::out, "")));
  EXPECT_THAT(denied.err, HasSubstr("--allow-net " + registry));
  EXPECT_EQ(space->log("registry"), "ready\n");

  const auto allow =
      with_policy(concat(R"({"network": [{"to": ")", registry, R"(", "purpose": "a test"}]})"));
  EXPECT_THAT(in_lane(script, allow), Prints("pulled\ncanary\n"));
  EXPECT_THAT(space->log("registry"), AllOf(HasSubstr("/v2/sample/blobs/"), HasSubstr("/page")));
}

TEST_F(Containers, ACommandWithoutAnEngineIsToldWhy) {
  EXPECT_THAT(unguarded("docker ps", "--guard").err, HasSubstr("add --containers"));

  const std::string script = "/usr/local/libexec/lanekeep/lane-dockerd";
  space->ok(exec("--root", concat("mv ", script, " /root")));
  EXPECT_THAT(in_lane("true"), IsRefusedWith("lane image build --containers"));
  space->ok(
      exec("--root", concat(R"(printf '#!/bin/sh\necho no room; exit 3' >)", script, "; chmod +x ", script)));
  const auto broken = in_lane("docker ps");
  space->ok(exec("--root", "mv /root/lane-dockerd " + script));
  EXPECT_THAT(broken.err, HasSubstr("it exited 3: no room"));
}

}  // namespace
}  // namespace lanekeep::test
