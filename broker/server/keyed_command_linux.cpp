#include <poll.h>

#include "broker/announcement.hpp"
#include "broker/key_source.hpp"
#include "broker/lane_reach.hpp"
#include "broker/operator_network.hpp"
#include "broker/server/keyed_command.hpp"
#include "broker/server/stream.hpp"
#include "common/sys/folder.hpp"
#include "common/sys/path.hpp"
#include "common/wire/words.hpp"
#include "guard/guard.hpp"

namespace lanekeep::broker {
namespace {

// The helper is sent a Setup that holds the one secret and its key, and then the command. It answers with:
constexpr const char* kLaunched = "launched";  // With the listener.
constexpr const char* kEnded = "ended";        // Then the status and the reason.
constexpr const char* kFailed = "failed";      // Then why.

// Not the path, which a lane that is building lanekeep could have pointed at a program of its own.
constexpr const char* kThisProgram = "/proc/self/exe";
constexpr const char* kKeyFile = "/lane/key";

// The only variables of the operator's that a command gets, besides the CA files.
constexpr std::array kInherited{"PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ"};

Environment helper_environment(const Setting& setting) {
  auto environment = operator_authorities(setting.environment);
  for (const auto* name : kInherited) {
    if (const auto value = variable(setting.environment, name); !value.empty()) environment[name] = value;
  }
  return environment;
}

Result<wire::Words> hear_from_helper(int channel) {
  auto message = wire::receive_words(channel);
  if (!message) return fail("the command's guard ended unexpectedly");
  message->words.resize(3);
  if (message->words[0] == kFailed) return fail("cannot guard the command: ", message->words[1]);
  return message;
}

guard::Request guard_request(const Setting& setting, Strings command, const std::string& folder) {
  guard::Request request{.command = std::move(command),
                         .environment = setting.environment,
                         .worktree = folder,
                         .folder = folder,
                         .unseen = setting.unseen,
                         .ports = {kProxyPort},
                         .streams = {-1, 1, 2}};
  request.boundary.limits.time = setting.patience.command;
  const bool offline = setting.rules.secrets.at(0).network.empty();
  request.environment.merge(proxy_variables(offline ? Ways::kNone : Ways::kSome));
  const LaneReach reach(setting);
  // So that neither an interpreter, a library nor an argument can lead to something that the lane wrote.
  request.unseen.insert(request.unseen.end(), reach.places().begin(), reach.places().end());
  request.readable.push_back(real_path(request.command[0]).value_or(request.command[0]));
  for (const auto& [name, path] : operator_authorities(setting.environment)) request.readable.push_back(path);
  return request;
}

Result<std::unique_ptr<guard::Guarded>> launch_with_key(guard::Request request, const Setup& setup) {
  const auto& secret = setup.setting.rules.secrets.at(0);
  request.environment[secret.name] = secret.as_file ? kKeyFile : setup.keys.at(0);
  if (!secret.as_file) return guard::launch(request);
  // In memory where possible, and unlinked before the command starts: only the guard's mount keeps it.
  auto holder = TempFolder::make("/dev/shm/lanekeep-key-");
  const auto folder = holder ? std::move(*holder) : TRY(TempFolder::make(setup.setting.scratch + "/key-"));
  const auto file = path_join(folder.path(), "key");
  TRY(write_file(file, setup.keys.at(0), 0400));
  request.binds.push_back({file, kKeyFile});
  return guard::launch(request);
}

Result<wire::Outcome> guard_command(int channel) {
  const auto setup = TRY(decode_setup(TRY(wire::receive_words(channel)).words));
  auto command = TRY(wire::receive_words(channel)).words;
  TRY(make_folders(setup.setting.scratch));
  const auto folder = TRY(TempFolder::make(setup.setting.scratch + "/command-"));
  const auto guarded =
      TRY(launch_with_key(guard_request(setup.setting, std::move(command), folder.path()), setup));
  TRY(wire::send_words(channel, {kLaunched}, {{guarded->take_listeners().at(0).get()}}));
  TRY(guarded->start());
  while (true) {
    std::array<pollfd, 2> either{{{guarded->event_fd(), POLLIN}, {channel, POLLIN}}};
    if (!wait_for_any(either, kNever) || either[1].revents != 0) return fail("the broker has gone");
    if (auto outcome = TRY(guarded->next())) return std::move(*outcome);
  }
}

}  // namespace

Result<KeyedCommand> KeyedCommand::start(const Setting& setting, const Secret& secret, const std::string& key,
                                         const Strings& command, std::array<int, 2> outputs) {
  Setup setup{.setting = setting, .keys = {key}};
  setup.setting.rules = {.secrets = {secret}};
  for (const auto& other : setting.rules.secrets) {
    const auto file = key_file_of(other, setting.environment);
    if (file) setup.setting.unseen.push_back(resolve_path(*file).value_or(*file));
  }
  auto [ours, theirs] = TRY(make_socket_pair());
  auto helper = TRY(spawn({.argv = {kThisProgram, std::string(kHelperFlag)},
                           .environment = helper_environment(setting),
                           .folder = "/",
                           .streams = {theirs.get(), outputs[0], outputs[1]}}));
  theirs.reset();
  KeyedCommand running(std::move(helper), std::move(ours));
  TRY(wire::send_words(running.event_fd(), encode(std::move(setup))));
  TRY(wire::send_words(running.event_fd(), command));
  auto launched = TRY(hear_from_helper(running.event_fd()));
  if (launched.descriptors.empty()) return fail("the command's guard gave no listener");
  running.listener_ = std::move(launched.descriptors[0]);
  TRY(set_nonblocking(running.listener()));
  return running;
}

// The helper is not killed, but left to tidy up.
KeyedCommand::~KeyedCommand() {
  channel_.reset();
  if (helper_.pid() > 0) (void)helper_.wait();
}

Result<wire::Outcome> KeyedCommand::outcome() {
  const auto words = TRY(hear_from_helper(event_fd())).words;
  return wire::Outcome{.status = static_cast<int>(parse_number(words[1]).value_or(1)), .reason = words[2]};
}

int run_helper(int channel) {
  const auto outcome = guard_command(channel);
  const auto report = outcome ? Strings{kEnded, concat(outcome->status), outcome->reason}
                              : Strings{kFailed, outcome.error().message};
  return wire::send_words(channel, report) ? 0 : 1;
}

}  // namespace lanekeep::broker
