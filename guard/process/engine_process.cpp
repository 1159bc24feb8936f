#include "guard/process/engine_process.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include "common/sys/file.hpp"
#include "guard/kernel/id_range.hpp"
#include "guard/kernel/network.hpp"
#include "guard/kernel/privileges.hpp"
#include "guard/process/control.hpp"
#include "guard/process/streams.hpp"

namespace lanekeep::guard {
namespace {

// Each shows one of the engine's own namespaces, over the lane's.
constexpr std::array<std::pair<const char*, const char*>, 4> kEngineMounts{{
    {"proc", "/proc"},
    {"mqueue", "/dev/mqueue"},
    {"tmpfs", "/sys/fs/cgroup"},  // A file system cannot be mounted straight over itself.
    {"cgroup2", "/sys/fs/cgroup"},
}};

// Tells the lane's first process that a step is done, and waits to be let on.
Result<> end_engine_step(int control, std::span<const int> descriptors = {}) {
  TRY(send_note(control, {.word = Word::kReady}, descriptors));
  if (!receive_note(control)) return fail("the lane has ended");
  return {};
}

Result<Note> await_engine_step(int control) {
  auto note = receive_note(control);
  if (!note) return fail("cannot start the container engine: it was killed");
  if (note->word != Word::kReady) return fail("cannot start the container engine: ", note->text);
  return std::move(*note);
}

Result<> await_engine_ids(int control) {
  ::prctl(PR_SET_DUMPABLE, 1);  // Otherwise its maps belong to root. Nothing of the command's runs yet.
  const auto self = TRY(open_file("/proc/self", O_PATH | O_DIRECTORY));
  return end_engine_step(control, std::array{self.get()});
}

Result<> confine_engine(int cgroup) {
  if (::write(cgroup, "0", 1) != 1) return fail_errno("cannot join its cgroup");
  // The copy of the mounts is made for a less privileged namespace, which is what locks them.
  if (::chdir("/") != 0 || ::unshare(CLONE_NEWNS | CLONE_NEWCGROUP) != 0)
    return fail_errno("cannot make its namespaces");
  for (const auto& [type, path] : kEngineMounts) {
    if (::mount(type, path, type, MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) != 0)
      return fail_errno("cannot mount its ", path);
  }
  return load_filter(Filter::kCompat);
}

// With every capability that a container can be given.
Result<> probe_engine(const Blueprint& blueprint) {
  for (const auto& path : blueprint.must_not_write) {
    if (::mount(nullptr, path.c_str(), nullptr, MS_REMOUNT | MS_BIND | MS_NOSUID | MS_NODEV, nullptr) == 0 ||
        ::access(path.c_str(), W_OK) == 0) {
      return fail("it could write ", path);
    }
  }
  if (::syscall(SYS_clone3, nullptr, 0) != -1 || errno != ENOSYS)
    return fail("its system call filter is not in force");
  return {};
}

Result<> listen_on_stdin() {
  const UniqueFd listener(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path, kEngineSocket, sizeof address.sun_path - 1);
  if (::bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::chmod(kEngineSocket, 0660) != 0 || ::listen(listener.get(), SOMAXCONN) != 0 ||
      ::dup2(listener.get(), STDIN_FILENO) < 0) {
    return fail_errno("cannot listen on ", kEngineSocket);
  }
  return {};
}

// Returns only a failure.
Result<> become_engine(const Blueprint& blueprint, const Engine& engine, int& control, int cgroup) {
  ::setsid();
  TRY(keep_only({-1, -1, -1}, {&control, &cgroup}));
  TRY(await_engine_ids(control));
  // After the ids, since a network's files belong to whoever is root when it is made.
  TRY(NewNetwork().enter());
  TRY(end_engine_step(control));

  TRY(confine_engine(cgroup));
  TRY(probe_engine(blueprint));
  TRY(listen_on_stdin());
  TRY(send_note(control, {.word = Word::kReady}));
  const auto assignments = to_assignments(blueprint.environment);
  ::execve(engine.command.front().c_str(), to_pointers(engine.command).data(),
           to_pointers(assignments).data());
  return fail_errno("cannot run ", engine.command.front());
}

}  // namespace

Result<EngineProcess> EngineProcess::make(const Blueprint& blueprint, const Engine& engine, int cgroup) {
  auto [ours, theirs] = TRY(make_control_pair());
  const pid_t pid = fork_into(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWIPC | CLONE_NEWUTS);
  if (pid == 0) {
    int control = theirs.get();
    const auto failed = become_engine(blueprint, engine, control, cgroup);
    (void)send_note(control, {.word = Word::kFailed, .text = failed.error().message});
    ::_exit(1);
  }
  if (pid < 0) return fail_errno("cannot start the container engine");
  theirs.reset();

  const auto born = TRY(await_engine_step(ours.get()));
  const int folder = born.descriptors.at(0).get();
  const auto& identity = blueprint.layout.identity;
  TRY(map_engine_ids(folder, {identity.uid, identity.gid}, engine.ids));
  TRY(send_note(ours.get(), {.word = Word::kStart}));
  TRY(await_engine_step(ours.get()));

  EngineProcess process;
  process.control_ = std::move(ours);
  process.user_namespace_.reset(::openat(folder, "ns/user", O_RDONLY | O_CLOEXEC));
  const UniqueFd network(::openat(folder, "ns/net", O_RDONLY | O_CLOEXEC));
  if (!process.user_namespace_ || !network || ::setns(network.get(), CLONE_NEWNET) != 0)
    return fail_errno("cannot enter the lane's network");
  return process;
}

Result<> EngineProcess::start() const {
  TRY(send_note(control_.get(), {.word = Word::kStart}));
  TRY(await_engine_step(control_.get()));
  // Its exec closes the socket.
  if (const auto failure = receive_note(control_.get()))
    return fail("cannot start the container engine: ", failure->text);
  return {};
}

}  // namespace lanekeep::guard
