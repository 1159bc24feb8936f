// Real lanes in real VMs, on images from a registry on the loopback.
#include "common/sys/quote.hpp"
#include "tests/vmctl/support/vm_space.hpp"

namespace lanekeep::test {
namespace {

using ::testing::AllOf;

// As Alpine is: busybox and musl, with no glibc, bash, git or sshd. Its links at /run and /usr/lib/lanekeep
// would lead a careless mount astray.
constexpr const char* kMakeMusl = R"sh(
    mkdir -p ~/musl; cd ~/musl; mkdir -p bin lib etc app/bin home/dev usr/lib
    cp /bin/busybox bin; for name in $(bin/busybox --list | grep -vx busybox); do ln -s busybox bin/$name; done
    cp -L /lib/ld-musl-*.so.1 lib
    echo 'int puts(const char*); int main() { puts("musl"); }' | musl-gcc -x c - -o app/bin/which-libc
    printf 'root:x:0:0::/root:/bin/sh\ndev:x:1000:1000::/home/dev:/bin/sh\n' >etc/passwd
    echo private >app/private; chmod 600 app/private; chmod 777 home/dev
    ln -s /etc run; ln -s /usr usr/lib/lanekeep
    tar -c --owner 0 --group 0 -f ~/registry/musl.tar *
    echo '{"Env": ["PATH=/app/bin:/bin", "FLAVOUR=mint"]}' >~/registry/musl.json)sh";

constexpr const char* kMakeDebian = R"sh(
    mmdebstrap --quiet --variant=apt --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
      bookworm "$1/debian.tar" "$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p | grep . ||
      echo http://deb.debian.org/debian)"
    echo '{"Env": ["PATH=/opt/none:/usr/sbin:/usr/bin", "LANG=C"]}' >"$1/debian.json")sh";

class ImageSpace : public VmSpace {
 public:
  explicit ImageSpace(User user = current_user()) : VmSpace(user) {
    timeout = std::chrono::minutes(30);
    environment["LANEKEEP_VM_MEMORY"] = "1536MiB";
    environment["LANEKEEP_VM_DISK"] = "4GiB";
    // A cache of its own, with the two Debian bases of the shared one.
    const auto builder = must(output_of({.argv = {install().bin("lane"), "image", "build", "--name",
                                                  "lanekeep-builder", "--containers", "--json"}}));
    use_own_cache();
    ok("mkdir ~/registry");
    const auto base = std::string(trim(sh("jq -r .base", builder).out));
    must(output_of({.argv = {"sh", "-ec", R"(cp -r "$1" "$2"; chown -R --reference="$2" "$2")", "sh",
                             concat(shared_cache(), "/bases/", base), home() + "/cache/bases"}}));
    environment["LANEKEEP_IMAGE"] = "mine";
  }

  void serve() {
    write("../registry.py", must(read_file(source_path("tests/containers/vm/registry.py"))));
    registry_ = start("registry", "python3 -I ../registry.py ~/registry");
    await_log("registry", "ready");
    environment["PORT"] = read(home() + "/registry/port");
  }

  // Runs the script in a lane, and returns what it printed.
  std::string lane(const std::string& flags,
                   const std::string& script) const {  // NOLINT(modernize-use-nodiscard)
    return ok(concat("lane run --vm --allow-empty --run-dir ~/run$$ ", flags, " -- sh -ec ",
                     shell_quote(script), "; cp ~/run$$/manifest.json ~"));
  }

 private:
  std::optional<Child> registry_;
};

class AnyImage : public NeedsVm {};
class SlowImage : public NeedsVm {};

TEST_F(AnyImage, AnOrdinaryUserRunsALaneOnAMuslImage) {
  ImageSpace space(User::kOrdinary);
  space.ok(kMakeMusl);
  space.serve();
  space.ok(R"(printf '#!/bin/sh\necho added\n' >~/agent; chmod +x ~/agent)");
  const std::string build = "lane image build --from 127.0.0.1:$PORT/musl --add ~/agent --json";
  EXPECT_EQ(space.ok(build + " | jq -r .oci.digest"), space.ok("cat ~/registry/musl.digest"));
  EXPECT_EQ(space.ok(build + " | jq .cached"), "true\n");

  EXPECT_EQ(space.lane("--git private", R"sh(
      which-libc; agent; echo $FLAVOUR $SHELL $(id -un); cat /app/private
      for absent in /bin/bash /usr/sbin/sshd /lib64 /etc/debian_version; do test ! -e $absent; done
      touch /app/new 2>/dev/null || echo read-only
      echo new >src/main.c; git -c user.name=A -c user.email=a@example.com commit -qam 'From musl'
      git clone -q . /tmp/clone; git -C /tmp/clone log -1 --format=%s)sh"),
            "musl\nadded\nmint /bin/sh agent\nprivate\nread-only\nFrom musl\n");
  EXPECT_EQ(space.ok("jq -r .image.oci.digest ~/manifest.json"), space.ok("cat ~/registry/musl.digest"));
  EXPECT_EQ(space.ok("jq -r '.contract | .files, .network, .seal, .shim | .status' ~/manifest.json | uniq"),
            "enforced\n");
  EXPECT_EQ(space.ok("lane apply last >/dev/null; cat src/main.c"), "new\n");
  EXPECT_THAT(space.sh("lane run --vm --containers -- true"), IsRefusedWith("was made from an OCI image"));
  EXPECT_THAT(space.remains(), IsEmpty());
  EXPECT_EQ(space.ok("lane image rm mine; ls ~/cache/roots"), "");
}

TEST_F(SlowImage, ALaneRunsOnADebianImage) {
  ImageSpace space;
  must(output_of({.argv = {"sh", "-ec", kMakeDebian, "sh", space.home() + "/registry"}}));
  space.serve();
  space.ok("lane image build --from localhost:$PORT/debian");
  EXPECT_EQ(space.lane("--refusals note", R"sh(
      echo $SHELL $LANG ${PATH#*:}; test -x /usr/bin/apt-get; test ! -e /usr/sbin/sshd
      echo new >>README.md; git status --short; git commit -am no 2>/dev/null || echo $?)sh"),
            "/bin/bash C /opt/none:/usr/sbin:/usr/bin:/usr/local/bin\n M README.md\n86\n");

  // Root's commands stay in lanekeep's own system, and the agent's and their copies are in the image.
  space.environment["VM"] = trim(space.ok("lane vm create"));
  EXPECT_EQ(space.ok(R"(lane vm exec $VM --root -- ls /usr/sbin/sshd; lane vm copy-in $VM README.md /srv/
      lane vm exec $VM -- sh -c 'id -u; grep CapEff /proc/self/status; cat /srv/README.md; ls /usr/sbin/sshd || true')"),
            "/usr/sbin/sshd\n1001\nCapEff:\t0000000000000000\nsample\n");
}

// Podman runs without root, and so changes none of this machine's cgroups or network settings.
TEST_F(SlowImage, WithoutAptTheBaseIsBuiltInAContainer) {
  VmSpace space(User::kOrdinary);
  space.timeout = std::chrono::minutes(30);
  must(output_of({.argv = {"sh", "-ec", kMakeDebian, "sh", space.home()}}));
  space.write("../containers.conf", R"([containers]
netns = "host"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
)");
  space.fake("podman", concat("export PATH=/usr/sbin:/usr/bin XDG_RUNTIME_DIR=~/run CONTAINERS_CONF=",
                              space.root(), "/containers.conf\nexec podman --storage-driver overlay \"$@\""));
  space.environment["LANEKEEP_CACHE"] = space.home() + "/cache";
  const auto built = space.sh(concat(R"sh(
      mkdir ~/run ~/some; ln -s $(which bash cp dirname mkdir mv podman qemu-img rm tar) ~/some
      podman import --quiet --change ENV=PATH=/usr/sbin:/usr/bin ~/debian.tar docker.io/library/debian:12
      LANEKEEP_VERBOSE=1 PATH=~/some )sh",
                                     space.install().bin("lane"), " image build"));
  const auto containers_left = space.ok("podman ps --all --quiet");
  // Only Podman can remove the files of the user's other ids. The last command ends its pause process.
  space.ok("podman rmi --all --force; podman system migrate");
  ASSERT_THAT(built, Exits(0));
  EXPECT_THAT(built.err, HasSubstr("starting a Debian container with podman"));
  EXPECT_EQ(containers_left, "");
  EXPECT_THAT(space.ok("lane run --vm --allow-empty -- cat /etc/debian_version"), StartsWith("12."));
}

TEST_F(SlowImage, ADockerfileReachesOnlyWhatIsAllowed) {
  ImageSpace space;
  space.ok(kMakeMusl);
  space.serve();
  space.ok(R"sh(echo canary >.env; cat >Dockerfile <<END
FROM host.lane.internal:$PORT/musl AS first
ARG WORD
COPY . /src
RUN wget -qO /src/page http://host.lane.internal:$PORT/page && printf '\033[2Jcleared\n'
ENV WORD=\$WORD
FROM first
RUN false
END)sh");
  const std::string build = "lane image build --dockerfile Dockerfile --target first --build-arg WORD='a b' ";
  const auto denied = space.sh(build);
  EXPECT_THAT(denied, Exits(125));
  EXPECT_THAT(denied.err, HasSubstr("--allow-net host.lane.internal:" + space.environment["PORT"]));
  EXPECT_THAT(denied.err, HasSubstr("the build was denied host.lane.internal:"));
  EXPECT_EQ(space.log("registry"), "ready\n");
  EXPECT_THAT(space.remains(), IsEmpty());

  const auto built = space.sh(build + "--allow-net host.lane.internal:$PORT --purpose 'a test'");
  ASSERT_THAT(built, Exits(0));
  EXPECT_THAT(built.err, AllOf(HasSubstr("cleared"), Not(HasSubstr("\033")), HasSubstr("not given .env")));
  EXPECT_EQ(space.lane("", "echo $WORD; cat /src/page; ls -A /src | xargs"),
            "a b\ncanary\n.gitignore Dockerfile README.md page src\n");
  EXPECT_EQ(space.ok("jq -r '.image.oci.bases[]' ~/manifest.json"), space.ok("cat ~/registry/musl.digest"));
}

TEST_F(SlowImage, ADevContainerIsSetUpInTheVmAndNothingOfItRunsOnTheHost) {
  ImageSpace space(User::kOrdinary);
  space.ok(kMakeMusl);
  space.serve();
  space.environment["MADE_UP"] = "canary";
  space.ok("mkdir .devcontainer");
  const auto base = concat("registry.example.com/base:1@", trim(space.ok("cat ~/registry/musl.digest")));
  space.write(".devcontainer/Dockerfile", "FROM " + base + R"(
ARG WORD
RUN echo "[$WORD]" >/app/word
LABEL devcontainer.metadata='[{"remoteUser": "dev", "capAdd": ["SYS_ADMIN"]}]'
)");
  space.write(".devcontainer/devcontainer.json", R"({
    "build": {"dockerfile": "Dockerfile", "args": {"WORD": "${localEnv:MADE_UP}"}},
    "initializeCommand": "touch ~/ran", "mounts": ["source=${localEnv:HOME},target=/host,type=bind"],
    "workspaceFolder": "/project",
    "remoteEnv": {"PATH": "${containerWorkspaceFolder}/build:${containerEnv:PATH}"},
    "onCreateCommand": ["sh", "-c", "id -un >~/who; pwd >>~/who"],
    "postCreateCommand": "mkdir build; cp /app/bin/which-libc build/tool; echo edited >README.md; touch stray"
  })");
  const auto pulling = [&](const std::string& name) {
    return space.sh(concat("lane image build --devcontainer --pull ", name, "=127.0.0.1:$PORT/musl"));
  };
  EXPECT_THAT(pulling("base@sha256:" + std::string(64, '0')), IsRefusedWith("name it by its digest"));
  const auto built = pulling(base);
  ASSERT_THAT(built, Exits(0));
  for (const auto* name : {"initializeCommand", "mounts", "${localEnv:MADE_UP}", "the image's capAdd"})
    EXPECT_THAT(built.err, HasSubstr(concat("ignored ", name, ": ")));
  EXPECT_FALSE(space.exists(space.home() + "/ran"));
  EXPECT_FALSE(space.exists("build"));

  EXPECT_EQ(space.lane(
                "", "cat /app/word /home/dev/who /project/README.md; tool; test ! -e /host; test ! -e stray"),
            "[]\ndev\n/project\nsample\nmusl\n");
  EXPECT_EQ(space.ok("lane diff last"), "");
}

}  // namespace
}  // namespace lanekeep::test
