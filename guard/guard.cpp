#include "guard/guard.hpp"

#include <sched.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "common/sys/descriptor_passing.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "guard/anchors.hpp"
#include "guard/blueprint.hpp"
#include "guard/container.hpp"
#include "guard/kernel/id_range.hpp"
#include "guard/kernel/mount_calls.hpp"
#include "guard/kernel/privileges.hpp"
#include "guard/process/control.hpp"
#include "guard/process/init.hpp"

namespace lanekeep::guard {
namespace {

tl::unexpected<Error> refuse(const Shortfall& shortfall) {
  return fail(shortfall.what, "; ", shortfall.fix, ", or pass --best-effort to run with less protection");
}

Result<Features> choose_features(const Request& request, bool nested) {
  const auto& boundary = request.boundary;
  const bool best_effort = boundary.effort == wire::Effort::kBestEffort || request.in_container;
  auto features = best_effort && !nested ? probed_features() : assumed_features();
  if (nested) features = {.seccomp = features.seccomp, .landlock = features.landlock};
  features.in_container = request.in_container;
  // gVisor takes a filter, and does not say so when asked.
  if (request.in_container && !features.seccomp)
    features.seccomp =
        works_in_a_child(0, [] { return drop_privileges() && load_filter(Filter::kStandard); });
  features.only_loopback = request.in_container && has_only_loopback();
  if (best_effort) return features;
  // With no read-only mount beneath it, Landlock must itself refuse truncation.
  const int needed = nested                                       ? kLandlockTruncate
                     : boundary.profile == wire::Profile::kCompat ? 0
                                                                  : kLandlockRenames;
  if (features.landlock < needed) return refuse(landlock_shortfall(features.landlock, needed));
  if (!features.seccomp) return refuse(seccomp_shortfall());
  return features;
}

class Lane final : public Guarded {
 public:
  explicit Lane(const wire::Limits& limits) : limits_(limits) {}

  ~Lane() override {
    if (init_ <= 0) return;
    ::shutdown(control_.get(), SHUT_RDWR);
    // With an engine it ends by itself, once it has taken back the containers' files.
    if (own_processes_ && !has_engine_) ::kill(init_, SIGKILL);
    if (ended_ && leaving_) return;
    while (::waitpid(init_, nullptr, 0) < 0 && errno == EINTR) {
    }
    if (started_ && !ended_) (void)anchors_.put_back();
  }

  Result<> open(const Request& request) {
    auto outer = TRY(find_outer_lane());
    auto features = TRY(choose_features(request, outer.has_value()));
    features.host_loopback = (!request.listen || request.in_container) && !outer &&
                             !features.has_closed_network() && features.seccomp &&
                             HostLoopback::is_possible();
    features.trace = request.trace && features.seccomp && !features.host_loopback && works_in_a_child(0, [] {
                       return drop_privileges() && load_asking_filter(Filter::kAskBeforeExec);
                     });
    for (const auto& named : request.boundary.write) {
      // The layout reports one that could not be made.
      if (const auto folder = folder_to_make(request, named)) (void)make_folders(*folder, 0777);
    }
    auto blueprint = TRY(outer ? blueprint_within(request, features, std::move(*outer))
                               : blueprint_for(request, features));
    contract_ = contract_of(blueprint);
    if (request.in_container) TRY(admit_container(blueprint, request.boundary.effort));
    if (request.engine) TRY(admit_engine(*request.engine, blueprint));
    anchors_ = TRY(Anchors::hold(blueprint.anchored));
    if (features.mounts) leave_word_for_nested_guards(blueprint);
    auto built = build(blueprint, request);
    if (built || !features.has_all_namespaces() || built.error().code == 0) return built;
    // Namespaces were taken for granted, since trying them first would double the cost of every start.
    const auto probed = probed_features();
    return probed.has_all_namespaces() ? built : refuse(namespace_shortfall(probed));
  }

  [[nodiscard]] const wire::Contract& contract() const override { return contract_; }
  UniqueFd take_terminal() override { return std::move(terminal_); }
  std::vector<UniqueFd> take_listeners() override { return std::move(listeners_); }
  UniqueFd take_exec_requests() override { return std::move(exec_requests_); }
  std::optional<HostLoopback> take_host_loopback() override { return std::move(host_loopback_); }
  UniqueFd take_entrance() override { return std::move(entrance_); }
  [[nodiscard]] int event_fd() const override { return control_.get(); }

  void expect_exit() override { leaving_ = true; }

  Result<> start() override {
    TRY(send_note(control_.get(), {.word = Word::kStart}));
    started_ = true;
    for (const auto& [number, reach] : std::exchange(early_signals_, {})) signal(number, reach);
    return {};
  }

  void signal(int number, Reach reach) override {
    if (started_) {
      (void)send_note(control_.get(), {Word::kSignal, number, static_cast<int>(reach)});
    } else {
      early_signals_.emplace_back(number, reach);
    }
  }

  Result<std::optional<wire::Outcome>> next() override {
    auto note = receive_note(control_.get());
    if (!note) return fail("the lane's first process was killed");
    if (note->word == Word::kStopped) return std::nullopt;
    if (note->word != Word::kEnded) return fail(note->text);
    ended_ = true;
    if (auto moved = anchors_.put_back()) return moved;
    wire::Outcome outcome{static_cast<wire::Ending>(note->detail), note->number, std::move(note->text)};
    if (outcome.ending == wire::Ending::kTimeLimit) return outcome;
    if (in_container_ && container_ran_out_of_memory())
      return blame(outcome, wire::Ending::kMemoryLimit, limits_of_container());
    if (!cgroup_) return outcome;
    if (cgroup_->ran_out_of_memory()) return blame(outcome, wire::Ending::kMemoryLimit, limits_);
    if (cgroup_->ran_out_of_processes()) return blame(outcome, wire::Ending::kProcessLimit, limits_);
    return outcome;
  }

 private:
  Result<std::string> folder_or_own(const std::string& given, const std::string& within) {
    if (!given.empty()) return real_path(given);
    return real_path(own_folders_.emplace_back(TRY(TempFolder::make(path_join(within, "lane-")))).path());
  }

  Result<Blueprint> blueprint_for(const Request& request, const Features& features) {
    PrivateFolders folders;
    if (!features.mounts)
      folders = {TRY(folder_or_own(request.home, "/tmp")), TRY(folder_or_own(request.temp, "/tmp"))};
    if (request.in_container)
      return make_blueprint(request, features, folders, kept_by(limits_of_container(), limits_));
    if (auto made =
            Cgroup::make(request.boundary, request.engine ? Tenants::kCommandAndEngine : Tenants::kCommand))
      cgroup_.emplace(std::move(*made));
    return make_blueprint(request, features, folders, cgroup_ ? cgroup_->controllers() : Controllers{});
  }

  Result<Blueprint> blueprint_within(const Request& request, const Features& features, OuterLane outer) {
    const auto temp = variable(request.environment, "TMPDIR");
    return make_narrowing_blueprint(request, features, std::move(outer),
                                    TRY(folder_or_own(request.temp, temp.empty() ? "/tmp" : temp)));
  }

  Result<> admit_container(const Blueprint& blueprint, wire::Effort effort) {
    in_container_ = true;
    return report_container(contract_, blueprint, effort);
  }

  Result<> admit_engine(const Engine& engine, const Blueprint& blueprint) {
    const auto& features = blueprint.features;
    if (!features.has_all_namespaces() || !features.seccomp || !cgroup_ ||
        blueprint.layout.identity.root_outside) {
      return fail("a container engine needs every namespace, seccomp, a delegated cgroup and a user other ",
                  "than root; run the lane with --vm");
    }
    has_engine_ = true;
    report_engine(contract_, engine);
    return {};
  }

  void leave_word_for_nested_guards(Blueprint& blueprint) const {
    OuterLane lane{.profile = blueprint.profile, .contract = contract_};
    for (const auto& [path, entry] : blueprint.layout.view.entries()) {
      if (entry.kind == Kind::kWritable && entry.source == path) lane.writable.push_back(path);
    }
    blueprint.layout.view.put(kOuterLaneFile,
                              {.kind = Kind::kGenerated, .source = encode(lane), .folder = false});
  }

  Result<> build(Blueprint& blueprint, const Request& request) {
    auto [ours, theirs] = TRY(make_control_pair());
    control_ = std::move(ours);
    own_processes_ = blueprint.features.processes;
    UniqueFd inner_entrance;
    if (request.entrance) std::tie(entrance_, inner_entrance) = TRY(make_control_pair());
    const InitSetup setup{.blueprint = blueprint,
                          .request = request,
                          .outside = {::geteuid(), ::getegid()},
                          .control = theirs.get(),
                          .entrance = inner_entrance.get(),
                          .cgroup = cgroup_ ? cgroup_->entrance() : -1,
                          .engine_cgroup = cgroup_ ? cgroup_->engine_entrance() : -1,
                          .forbid_cgroup_namespaces = blueprint.profile == wire::Profile::kCompat &&
                                                      !cgroup_ && !blueprint.stand_in &&
                                                      owns_current_cgroup()};
    init_ = fork_into(blueprint.features.clone_flags() & ~CLONE_NEWNET);  // See NewNetwork.
    if (init_ == 0) run_init(setup);
    if (init_ < 0) return fail_errno("cannot start the lane");
    theirs.reset();
    inner_entrance.reset();
    if (blueprint.stand_in) {
      TRY(blueprint.stand_in->map_users_of(init_));
      TRY(send_note(control_.get(), {.word = Word::kUsersMapped}));
    }

    auto note = receive_note(control_.get());
    if (note && note->word == Word::kWantIds) {
      const auto& identity = blueprint.layout.identity;
      TRY(map_lane_ids(init_, setup.outside, {identity.uid, identity.gid}, request.engine->ids));
      TRY(send_note(control_.get(), {.word = Word::kIds}));
      note = receive_note(control_.get());
    }
    if (note && note->word == Word::kWantPublicEtc) {
      // That namespace maps one id, which owns nothing in /etc.
      const auto etc = clone_with_owners("/etc", Access::kReadOnly, note->descriptors.at(0).get());
      (void)send_note(control_.get(), {.word = Word::kPublicEtc},
                      etc ? std::vector{etc->get()} : std::vector<int>{});
      note = receive_note(control_.get());
    }
    if (!note) return fail("the lane's first process was killed");
    if (note->word != Word::kReady) return tl::unexpected(Error{note->text, note->number});
    return take_over(std::move(note->descriptors), request, blueprint.features);
  }

  Result<> take_over(std::vector<UniqueFd> descriptors, const Request& request, const Features& features) {
    const auto ports = request.listen ? request.ports.size() : 0;
    if (descriptors.size() !=
        ports + (request.terminal ? 1 : 0) + (features.host_loopback || features.trace ? 1 : 0))
      return fail("too many files are open; raise `ulimit -n`");
    if (features.host_loopback) host_loopback_.emplace(std::move(descriptors.back()));
    if (features.trace) exec_requests_ = std::move(descriptors.back());
    if (request.terminal) terminal_ = std::move(descriptors[ports]);
    descriptors.resize(ports);
    listeners_ = std::move(descriptors);
    return {};
  }

  wire::Limits limits_;
  wire::Contract contract_;
  std::vector<TempFolder> own_folders_;
  std::optional<Cgroup> cgroup_;
  Anchors anchors_;
  pid_t init_ = 0;
  bool own_processes_ = false;
  bool has_engine_ = false;
  bool in_container_ = false;
  bool started_ = false;
  bool ended_ = false;
  bool leaving_ = false;
  UniqueFd control_;
  UniqueFd entrance_;
  UniqueFd terminal_;
  std::vector<UniqueFd> listeners_;
  UniqueFd exec_requests_;
  std::optional<HostLoopback> host_loopback_;
  std::vector<std::pair<int, Reach>> early_signals_;
};

}  // namespace

bool can_mount() { return !find_outer_lane().value_or(std::nullopt) && probed_features().mounts; }
bool can_make_network() { return probed_features().network; }

Result<std::unique_ptr<Guarded>> launch(const Request& request) {
  if (request.command.empty()) return fail("there is no command to run");
  if (request.ports.size() >= kMostPassedDescriptors)
    return fail("a lane can have at most ", kMostPassedDescriptors - 1, " broker ports");
  auto lane = std::make_unique<Lane>(request.boundary.limits);
  TRY(lane->open(request));
  return lane;
}

}  // namespace lanekeep::guard
