#include "lane/machine/container/container.hpp"

#include <poll.h>

#include "common/host/interruption.hpp"
#include "common/sys/path.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/units.hpp"
#include "common/wire/json.hpp"
#include "common/wire/transfer_layout.hpp"
#include "lane/machine/container/engine.hpp"
#include "lane/machine/container/furnishing.hpp"
#include "lane/machine/container/ledger.hpp"
#include "lane/machine/remote_plan.hpp"
#include "vmctl/qemu/process.hpp"

namespace lanekeep::machine {
namespace {

using namespace std::chrono_literals;

// The container outlives the command's time limit by this much, for the copies in and out.
constexpr auto kTimeForCopies = 15min;
constexpr auto kUsualTimeToStart = 10min;
constexpr int kMostTries = 4;

class OwnContainer final : public Machine, Disk {
 public:
  OwnContainer(ContainerEntry entry, Client client, Notify notify)
      : entry_(std::move(entry)),
        client_(std::move(client)),
        engine_(engine_for(entry_.choice.kind, client_, entry_.name)),
        notify_(std::move(notify)) {}

  ~OwnContainer() override {
    if (const auto closed = close(); !closed) notify_({closed.error().message, Tone::kWarning});
  }

  [[nodiscard]] std::string_view name() const override { return to_text(entry_.choice.kind); }

  Result<> boot(const wire::Plan& plan, const registry::LaneFolder& folder) override {
    TRY(interruption::watch());
    reap();
    const auto& limits = plan.boundary.limits;
    time_ = limits.time.count() != 0 ? limits.time : kUsualContainerLimits.time;
    std::chrono::milliseconds time_to_start = kUsualTimeToStart;
    TRY(vm::set_time("LANEKEEP_START_TIMEOUT", variable("LANEKEEP_START_TIMEOUT"), time_to_start));
    TRY(vm::set_size("LANEKEEP_VM_COPY_OUT", variable("LANEKEEP_VM_COPY_OUT"), largest_result_));
    worktree_ = container_path_for(plan.shown_at.empty() ? plan.worktree : plan.shown_at);
    const auto scratch = TRY(folder.scratch("engine"));
    const Order order{.name = entry_.name,
                      .lane = plan.lane,
                      .choice = entry_.choice,
                      .limits = limits,
                      .lifetime = std::chrono::ceil<std::chrono::seconds>(time_ + kTimeForCopies),
                      .time_to_start = time_to_start,
                      .worktree = worktree_,
                      .scratch = scratch.path()};
    entry_.lane = plan.lane;
    // While its owner lives, a pull may take as long as it likes.
    entry_.lease = {vm::Moment::max(), TRY(vm::token_of(::getpid()))};
    TRY(save_container(entry_));
    const auto created = engine_->create(order, notify_);
    is_ours_ = created || created.error().code == EINTR;
    if (!is_ours_) {
      // An engine that cannot be reached, or that forbids this, would refuse every `lane reap` too.
      (void)engine_->remove();
      (void)forget_container(entry_.name);
    }
    TRY(created);
    TRY(engine_->start(order, notify_));
    started_ = vm::now();
    return {};
  }

  Result<Supervisor> exec(wire::Plan& plan) override {
    fit_for_another_machine(plan, worktree_, {}, {"PATH", "HOME", "SHELL"});
    plan.in_container = true;
    plan.container_mounts = engine_->mounts();
    plan.private_root = kContainerPrivateRoot;
    plan.unseen.clear();
    auto& limits = plan.boundary.limits;
    limits.time = time_left(limits.time, time_, vm::now() - started_);
    if (limits.processes == 0) limits.processes = kUsualContainerLimits.processes;

    auto [ours, theirs] = TRY(make_socket_pair());
    auto client = client_.program(engine_->inside({kContainerGuest, "supervise"}));
    client.streams = {theirs.get(), theirs.get(), -1};
    auto process = TRY(spawn(client));
    return Supervisor{std::move(ours), std::move(process)};
  }

  Result<> destroy() override { return close(); }
  [[nodiscard]] wire::Contract contract() const override { return {engine_->protection()}; }

  [[nodiscard]] Error explain(Error error) const override {
    if (error.code != EPIPE) return error;
    const auto why = engine_->why_stopped();
    return {why.empty() ? concat("the connection to the container was lost (", error.message, ')') : why,
            EPIPE};
  }

  void describe(Json& manifest) const override {
    engine_->describe(manifest);
    manifest["container"].update({{"context", entry_.choice.context}, {"worktree", worktree_}});
  }

  Disk* disk() override { return this; }

 private:
  void reap() const {
    const auto reaped = reap_containers(entry_.choice.kind).value_or(vm::Reaped{});
    for (const auto& [name, reason] : reaped.removed)
      notify_({concat("removed the container ", name, ": ", reason), Tone::kQuiet});
    for (const auto& problem : reaped.problems) notify_({problem, Tone::kWarning});
  }

  [[nodiscard]] Strings transfer_command(const char* verb, bool with_home) const {
    Strings command{kContainerGuest, verb, worktree_, kContainerTransferState};
    if (with_home) command.emplace_back(kContainerHome);
    return engine_->inside(command);
  }

  // Any failure but lane-guest's own is the engine's, which has then lost the container. A client may also
  // drop the end of a stream, and say nothing.
  [[nodiscard]] Result<> transfer(const char* verb, bool with_home, const Stream& stream) const {
    return client_.talk(transfer_command(verb, with_home), stream).map_error([&](const Error& error) {
      if (error.code == -wire::layout::kPathTaken) return Error{error.message, EEXIST};
      if (contains(error.message, "lane-guest: ")) return Error{error.message};
      return error.code < 0 || contains(error.message, "cut short") ? explain({error.message, EPIPE}) : error;
    });
  }

  // A busy node may refuse a connection, and one that dropped may well come back.
  [[nodiscard]] Result<> persistently(const char* verb, const Stream& stream) const {
    for (int tries = 1;; ++tries) {
      auto done = transfer(verb, true, stream);
      if (done || done.error().code != EPIPE || tries == kMostTries || !engine_->why_stopped().empty())
        return done;
      ::poll(nullptr, 0, 1000 * tries);
    }
  }

  Result<> put(const std::string& /*worktree*/, const Stream& write) override {
    auto copied = persistently("unpack", write);
    if (!copied && copied.error().code == EEXIST) {
      worktree_ = kContainerSpareTree;
      copied = persistently("unpack", write);
    }
    if (!copied && copied.error().code != EINTR)
      copied.error().message.insert(0, "cannot copy the work tree in: ");
    return copied;
  }

  Result<> settle(const Stream& read) override { return transfer("settle", false, read); }
  Result<> peek(const Stream& read) override { return transfer("pack", false, read); }

  Result<> get(const Stream& read) override {
    auto got = persistently("pack", read);
    if (got || got.error().code != EPIPE || engine_->why_stopped().empty() || !engine_->revive()) return got;
    // A runtime may have kept the files in memory, and then the first error says more.
    auto again = persistently("pack", read);
    return again || again.error().code == EINTR ? again : got;
  }

  [[nodiscard]] std::uint64_t largest_result() const override { return largest_result_; }

  Result<> share_with(pid_t rescuer) override {
    entry_.lease.owner += '+' + TRY(vm::token_of(rescuer));
    return save_container(entry_);
  }

  std::string keep_for_rescue() override {
    const auto end = std::min(started_ + time_ + kTimeForCopies, vm::now() + 60min);
    entry_.lease = {end, ""};
    if (!engine_->why_stopped().empty() || !save_container(entry_)) return {};
    is_ours_ = false;
    return concat("; the container ", entry_.name, " is kept for ",
                  format_duration(std::chrono::floor<std::chrono::minutes>(end - vm::now())), ", and `",
                  shell_join(client_.program(transfer_command("pack", false)).argv),
                  " </dev/null >work.tar` fetches the files that changed");
  }

  Result<> close() {
    if (!std::exchange(is_ours_, false)) return {};
    if (const auto removed = engine_->remove(); !removed)
      return fail(removed.error().message, "; `lane reap` tries again");
    return forget_container(entry_.name);
  }

  ContainerEntry entry_;
  Client client_;
  std::unique_ptr<Engine> engine_;
  Notify notify_;
  bool is_ours_ = false;  // In the ledger, and neither removed nor kept for the operator.
  std::string worktree_;
  std::chrono::milliseconds time_{0};
  vm::Moment started_;
  std::uint64_t largest_result_ = vm::Settings{}.copy_out;
};

// The operator may switch contexts while the lane runs, and it must still be found.
void pin_context(Choice& choice, const Client& client) {
  if (choice.kind == Kind::kDocker && choice.context.empty() && variable("DOCKER_HOST").empty())
    choice.context = trim(client.ask_briefly({"context", "show"}).value_or(""));
  if (choice.kind != Kind::kKubernetes || (!choice.context.empty() && !choice.name_space.empty())) return;
  // In a pod, kubectl has no context, and knows its cluster and its namespace all the same.
  const auto lines = split(
      client
          .ask_briefly({"config", "view", "--minify",
                        R"(--output=jsonpath={.contexts[0].name}{"\n"}{.contexts[0].context.namespace})"})
          .value_or(""),
      '\n');
  if (lines.empty()) return;
  choice.context = lines[0];
  if (choice.name_space.empty()) choice.name_space = lines.size() > 1 ? lines[1] : "default";
}

}  // namespace

Result<std::unique_ptr<Machine>> new_container(Choice& choice, const Needs& needs, const Notify& notify) {
  for (const auto* paths : {&needs.boundary.read, &needs.boundary.write}) {
    if (paths->empty()) continue;
    return fail("a container is shown no path of the host's, so it cannot ",
                paths == &needs.boundary.read ? "read " : "write ", paths->front(),
                "; put it in the image, or run without --on ", to_text(choice.kind));
  }
  pin_context(choice, TRY(Client::find(choice, needs.worktree)));
  ContainerEntry entry{.name = vm::new_name(),
                       .choice = choice,
                       .worktree = needs.worktree,
                       .aim = aim_in(current_environment())};
  return std::make_unique<OwnContainer>(std::move(entry), TRY(Client::find(choice, needs.worktree)), notify);
}

}  // namespace lanekeep::machine
