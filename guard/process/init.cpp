#include "guard/process/init.hpp"

#include <fcntl.h>
#include <sys/prctl.h>

#include <csignal>

#include "common/sys/file.hpp"
#include "common/sys/path.hpp"
#include "guard/kernel/id_range.hpp"
#include "guard/kernel/mounts.hpp"
#include "guard/kernel/network.hpp"
#include "guard/kernel/privileges.hpp"
#include "guard/process/command.hpp"
#include "guard/process/control.hpp"
#include "guard/process/engine_process.hpp"
#include "guard/process/inside.hpp"
#include "guard/process/keeper.hpp"
#include "guard/process/streams.hpp"

namespace lanekeep::guard {
namespace {

class Init {
 public:
  explicit Init(InitSetup& setup) : setup_(setup), blueprint_(setup.blueprint), has_(blueprint_.features) {}

  Result<wire::Outcome> run() {
    TRY(leave_caller());
    const auto& engine = setup_.request.engine;
    std::optional<NewNetwork> network;
    if (has_.network && !engine) network.emplace();
    if (has_.mounts) TRY(enter_user_namespace());
    seal();
    if (engine) engine_ = TRY(EngineProcess::make(blueprint_, *engine, setup_.engine_cgroup));

    TRY(streams_.confine(blueprint_));
    if (has_.mounts) TRY(enter_mounts());
    furnish_home(blueprint_.private_folders.home, blueprint_.layout.home_files);
    const auto anchors = TRY(Anchors::hold(blueprint_.anchored));
    if (network) TRY(network->enter());
    if (engine_) TRY(engine_->start());

    std::vector<UniqueFd> for_caller;
    if (setup_.request.listen) {
      for (const auto port : setup_.request.ports) {
        // The first is the proxy's, which containers reach from their bridges.
        const bool bridged = engine && for_caller.empty();
        for_caller.push_back(TRY(bridged ? listen_on_every_address(port) : listen_on_loopback(port)));
      }
    }
    if (const auto& terminal = setup_.request.terminal)
      for_caller.push_back(TRY(streams_.open_terminal(*terminal)));
    auto resolver = setup_.entrance >= 0 && has_.has_closed_network() ? TRY(bind_resolver()) : UniqueFd();
    if (resolver && has_.network) add_own_addresses();
    TRY(drop_privileges());
    blueprint_.limits.note_disk_at_start();

    CommandSetup command{blueprint_, setup_.request.command, setup_.control, streams_.terminal(),
                         setup_.cgroup};
    for (const auto& fd : for_caller) command.for_caller.push_back(fd.get());
    std::optional<wire::Outcome> not_started;
    const pid_t pid = TRY(start_command(command, not_started));
    for_caller.clear();
    streams_.release();

    const Inside inside{blueprint_, setup_.entrance, setup_.cgroup, engine.has_value()};
    if (setup_.entrance >= 0 && !not_started) inside.announce(std::move(resolver));
    auto outcome =
        keep_lane({pid, setup_.control, has_.processes, blueprint_.limits, git_copies_, anchors, inside});
    streams_.return_positions();
    if (engine_) TRY(reclaim_files(engine_->user_namespace(), blueprint_.layout.view));
    return not_started.value_or(std::move(outcome));
  }

 private:
  [[nodiscard]] bool is_root() const {
    return blueprint_.layout.identity.root_outside && !blueprint_.stand_in;
  }

  Result<> leave_caller() {
    sigset_t all;
    ::sigfillset(&all);
    ::sigprocmask(SIG_SETMASK, &all, nullptr);
    ::signal(SIGCHLD, SIG_DFL);
    // Without a PID namespace this process must live to end the others, when the control socket closes.
    if (has_.processes) {
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    } else {
      ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    }
    ::setsid();
    auto streams = setup_.request.streams;
    if (const auto& terminal = setup_.request.terminal) {
      streams = {terminal->input ? -1 : streams[0], terminal->output ? -1 : streams[1],
                 terminal->errors ? -1 : streams[2]};
    }
    std::vector kept{&setup_.control, &setup_.entrance, &setup_.cgroup, &setup_.engine_cgroup};
    if (blueprint_.stand_in) ready_trees_ = blueprint_.stand_in->trees();
    for (auto& [path, tree] : ready_trees_) kept.push_back(&tree);
    return keep_only(streams, kept);
  }

  [[nodiscard]] Result<> await_ids() const {
    ::prctl(PR_SET_DUMPABLE, 1);  // newuidmap serves only a process whose folder in /proc is its caller's.
    TRY(send_note(setup_.control, {.word = Word::kWantIds}));
    if (!receive_note(setup_.control)) return fail("the lane was given no ids");
    return {};
  }

  Result<> enter_user_namespace() {
    const auto& identity = blueprint_.layout.identity;
    if (blueprint_.stand_in) {
      if (!receive_note(setup_.control)) return fail("the lane's caller has gone");
      TRY(blueprint_.stand_in->become());
      if (has_.processes) ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // A change of user clears it.
    } else if (setup_.request.engine) {
      TRY(await_ids());
    } else {
      TRY(map_user(setup_.outside, {identity.uid, identity.gid}));
    }
    if (setup_.forbid_cgroup_namespaces) TRY(write_kernel_file("/proc/sys/user/max_cgroup_namespaces", "0"));
    if (!is_root()) return {};
    const auto own = TRY(open_file("/proc/self/ns/user", O_RDONLY));
    return send_note(setup_.control, {.word = Word::kWantPublicEtc}, std::array{own.get()});
  }

  // This process is a copy of the caller, with its variables, and holds ways to the real git folder.
  static void seal() {
    ::prctl(PR_SET_DUMPABLE, 0);
    ::prctl(PR_SET_NAME, "lane-init");
    wipe_environment();
  }

  Result<> enter_mounts() {
    MountOptions options{.scratch_size = blueprint_.limits.limits.disk,
                         .own_processes = has_.processes,
                         .nesting = blueprint_.profile == wire::Profile::kCompat || engine_.has_value(),
                         .engine = engine_.has_value(),
                         .cover_proc = blueprint_.owns_proc,
                         .ready = ready_trees_};
    std::optional<Note> answer;
    if (is_root()) {
      answer = receive_note(setup_.control);
      if (answer && !answer->descriptors.empty()) {
        options.ready["/etc"] = answer->descriptors.front().get();
      } else {
        hide_private_files_in_etc(blueprint_.layout.view);
      }
    }
    git_copies_ = TRY(enter_view(blueprint_.layout, options));
    return is_root() ? reopen_devices(blueprint_.layout.view) : Result<>();
  }

  InitSetup& setup_;
  Blueprint& blueprint_;
  const Features& has_;
  Streams streams_;
  ReadyTrees ready_trees_;
  std::vector<GitCopy> git_copies_;
  std::optional<EngineProcess> engine_;
};

}  // namespace

void run_init(InitSetup setup) {
  Init init(setup);
  const auto outcome = init.run();
  (void)send_note(
      setup.control,
      outcome ? Note{Word::kEnded, outcome->status, static_cast<int>(outcome->ending), outcome->reason}
              : Note{.word = Word::kFailed, .number = outcome.error().code, .text = outcome.error().message});
  ::_exit(0);
}

}  // namespace lanekeep::guard
