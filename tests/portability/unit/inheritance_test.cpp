#include "common/sys/inheritance.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>

#include <csignal>

#include "common/sys/descriptor_passing.hpp"
#include "tests/support/workspace.hpp"

namespace lanekeep::test {
namespace {

constexpr int kPatienceMilliseconds = 30'000;

bool closes_on_exec(const UniqueFd& fd) { return ::fcntl(fd.get(), F_GETFD) == FD_CLOEXEC; }
bool blocks(const UniqueFd& fd) { return (::fcntl(fd.get(), F_GETFL) & O_NONBLOCK) == 0; }

TEST(Inheritance, PipesPairsAndPassedDescriptorsCloseOnExec) {
  const auto pipe = must(make_pipe());
  const auto [one, other] = must(make_socket_pair());
  must(send_with_descriptors(one.get(), "x", std::array{pipe.read.get(), pipe.write.get()}));
  std::array<char, 1> byte{};
  std::vector<UniqueFd> passed;
  ASSERT_EQ(receive_with_descriptors(other.get(), byte, passed), 1);
  for (const auto* fd :
       std::array<const UniqueFd*, 6>{&pipe.read, &pipe.write, &one, &other, &passed.at(0), &passed.at(1)}) {
    EXPECT_TRUE(closes_on_exec(*fd));
  }
}

TEST(Inheritance, SocketsCloseOnExecAndBlockUnlessAskedNotTo) {
  const auto listener = socket_cloexec(AF_INET, SOCK_STREAM, /*nonblocking=*/true);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  ASSERT_EQ(::bind(listener.get(), generic, size), 0);
  ASSERT_EQ(::listen(listener.get(), 1), 0);
  ASSERT_EQ(::getsockname(listener.get(), generic, &size), 0);
  EXPECT_FALSE(accept_cloexec(listener.get()));
  EXPECT_EQ(errno, EAGAIN);

  const auto client = socket_cloexec(AF_INET, SOCK_STREAM);
  ASSERT_EQ(::connect(client.get(), generic, size), 0);
  pollfd waiting{.fd = listener.get(), .events = POLLIN};
  ASSERT_EQ(::poll(&waiting, 1, kPatienceMilliseconds), 1);
  const auto connection = accept_cloexec(listener.get());
  for (const auto* fd : {&listener, &client, &connection}) {
    EXPECT_TRUE(closes_on_exec(*fd));
    EXPECT_EQ(blocks(*fd), fd != &listener);
  }
}

// What a program prints if its parent is killed while it waits for a line, which then comes if it still can.
std::string words_of_an_orphan(bool dies_with_parent) {
  auto [ours, theirs] = must(make_socket_pair());
  const pid_t pid = ::fork();
  if (pid == 0) {
    ours.reset();
    // A signal to its whole group must not undo the promise.
    const auto program =
        spawn({.argv = {"sh", "-c", "trap '' TERM; kill 0; echo; read -r line && echo alive"},
               .streams = {theirs.get(), theirs.get(), STDERR_FILENO},
               .new_session = true,
               .dies_with_parent = dies_with_parent});
    if (program) ::pause();
    ::_exit(1);
  }
  Child parent(pid);
  theirs.reset();
  char ready = 0;
  EXPECT_EQ(::read(ours.get(), &ready, 1), 1);
  parent.signal(SIGKILL);
  EXPECT_EQ(must(parent.wait()), 128 + SIGKILL);
  pollfd closed{.fd = ours.get(), .events = POLLIN};
  if (::poll(&closed, 1, dies_with_parent ? kPatienceMilliseconds : 300) == 0)
    must(write_all(ours.get(), "\n"));
  return must(read_all(ours.get()));
}

TEST(Inheritance, AProgramDiesWithItsParentOnlyIfAskedTo) {
  EXPECT_EQ(words_of_an_orphan(true), "");
  EXPECT_EQ(words_of_an_orphan(false), "alive\n");
}

TEST(Inheritance, AProgramThatDiesWithItsParentRunsLikeAnyOther) {
  const std::string input(1 << 20, 'x');
  const auto ran =
      must(capture({.argv = {"sh", "-c", "cat; exit 7"}, .dies_with_parent = true}, {.input = input}));
  EXPECT_EQ(ran.status, 7);
  EXPECT_EQ(ran.out, input);
  EXPECT_EQ(must(capture({.argv = {"sh", "-c", "kill $$; echo blocked"}, .dies_with_parent = true})).status,
            143);
  EXPECT_THAT(error_of(spawn({.argv = {"/dev/null"}, .dies_with_parent = true})),
              HasSubstr("Permission denied"));
}

}  // namespace
}  // namespace lanekeep::test
