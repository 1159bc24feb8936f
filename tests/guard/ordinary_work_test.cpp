// What compilers, debuggers, test runners and package managers do must not notice the guard.
#include "tests/guard/guarded.hpp"

namespace lanekeep::test {
namespace {

struct Work {
  const char* name;
  const char* needs;
  const char* script;
};

constexpr std::array kWork{
    Work{"CompilesAndRuns", "cc", "cc -pthread src/main.c -o a; ./a; cp a /tmp/; /tmp/a; cp a ~; ~/a"},
    Work{
        "Debugs", "gdb",
        R"(cc -g src/main.c -o a; gdb -nx -batch -ex 'break main' -ex run -ex 'set var $sp = $sp' -ex continue ./a | grep -q 'exited normally')"},
    Work{"Traces", "strace", "strace -f -o trace sh -c 'env true'; grep -q execve trace"},
    Work{
        "FindsLeaks", "cc",
        R"(echo 'void *malloc(unsigned long); int main(void) { for (int i = 0; i < 99; i++) malloc(8); }' >a.c
                                cc -w -fsanitize=address a.c -o a; ./a 2>&1 | grep -q 'detected memory leaks')"},
    Work{"RunsMakeInParallel", "make",
         R"(printf 'all: a b\na b:\n\t+touch $@\n' >Makefile; make -j2; test -e b)"},
    Work{"TurnsOffAddressRandomisation", "setarch", "setarch -R true"},
    Work{"LowersItsPriority", "ionice", "nice ionice -c 3 chrt -b 0 taskset -p $$; prlimit --nofile=64 true"},
    Work{"UnpacksAnotherUsersArchive", "tar",
         "tar cf /tmp/a.tar --owner=4321 --group=4321 src; tar xf /tmp/a.tar -C ~; cp -a src /tmp/"},
    Work{"FakesRoot", "fakeroot", "fakeroot sh -ec 'mknod node c 1 3; test -c node; test $(id -u) = 0'"},
    Work{"AsksThePackageDatabase", "dpkg-query", "dpkg-query -W dpkg"},
    Work{
        "KnowsWhoItIs", "getent",
        R"sh(test "$(getent passwd "$USER" | cut -d: -f3,6)" = "$(id -u):$HOME"; id -gn; test -O README.md)sh"},
    Work{"KnowsTheMachine", "lscpu", "lscpu; nproc; free; df . /tmp; uptime; cat /etc/os-release; date"},
    Work{"UsesDevices", "bash",
         "head -c 1 /dev/urandom /dev/zero >/dev/null; if echo >/dev/full; then false; fi; bash -c 'diff "
         "<(seq 3) <(seq 3)'"},
    Work{"RecordsATerminal", "script", "script -qec 'test -t 0 && tty' /dev/null | grep -q /dev/pts/"},
    Work{"CommitsInAScratchRepository", "git",
         "git clone -q . /tmp/copy; cd /tmp/copy; git commit -q --allow-empty -m x; git gc -q"},
    Work{"MakesAKey", "ssh-keygen", "mkdir -p ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/key"},
    Work{"ServesOnItsOwnNames", "python3", R"(python3 -c '
import socket
for host in "localhost", socket.gethostname(), "0.0.0.0":
    server = socket.create_server((host, 0))
    socket.create_connection(server.getsockname())
udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(("127.0.0.1", 0))
udp.sendto(b"x", udp.getsockname())
assert udp.recv(1) == b"x" and socket.if_nameindex()')"},
    Work{"ServesUnixSockets", "python3", R"(python3 -c '
import socket
for path in "s", "/tmp/s", "\0s":
    server = socket.create_server(path, family=socket.AF_UNIX)
    socket.socket(socket.AF_UNIX).connect(path)')"},
    Work{"SharesMemoryAndWaitsOnChildren", "python3", R"(python3 -c '
import mmap, multiprocessing, os
with multiprocessing.get_context("fork").Pool(2) as pool: assert pool.map(abs, [-1]) == [1]
mmap.mmap(-1, 4096, prot=7)[0] = 1
os.close(os.pidfd_open(os.getpid()))
os.close(os.open(".", os.O_TMPFILE | os.O_WRONLY))
program = os.memfd_create("program", 0)
os.write(program, open("/bin/true", "rb").read())
os.execv(f"/proc/self/fd/{program}", ["true"])')"},
    Work{"UsesMessageQueuesAndSemaphores", "python3", R"sh(ipcmk -Q -S 1 -M 4096; python3 -c '
import ctypes, os
assert ctypes.CDLL("librt.so.1").mq_open(b"/queue", os.O_CREAT | os.O_RDWR, 0o600, None) >= 0')sh"},
    Work{"LocksAndWatchesFiles", "flock",
         "mkfifo pipe; echo x >pipe & cat pipe; flock lock sh -c '! flock -n lock true'; tail -f --pid=$! "
         "README.md"},
};

class OrdinaryWork : public ::testing::TestWithParam<std::tuple<User, Work>> {};

TEST_P(OrdinaryWork, DoesNotNotice) {
  const auto& [user, work] = GetParam();
  Workspace space(user);
  if (!find_program(work.needs, space.environment["PATH"])) GTEST_SKIP() << work.needs << " is not installed";
  space.init_repo();
  EXPECT_THAT(space.sh(guarded(concat("set -e; ", work.script))), Exits(0));
}

INSTANTIATE_TEST_SUITE_P(
    , OrdinaryWork, ::testing::Combine(::testing::ValuesIn(available_users()), ::testing::ValuesIn(kWork)),
    [](const auto& row) {
      return concat(std::get<Work>(row.param).name, std::get<User>(row.param) == User::kRoot ? "AsRoot" : "");
    });

}  // namespace
}  // namespace lanekeep::test
