#include "broker/server/on_demand.hpp"

#include <poll.h>

#include "broker/announcement.hpp"
#include "broker/key_source.hpp"
#include "broker/lane_reach.hpp"
#include "broker/server/keyed_command.hpp"
#include "broker/server/session.hpp"
#include "common/sys/quote.hpp"
#include "common/sys/spawn.hpp"
#include "common/sys/units.hpp"
#include "common/wire/exec_call.hpp"
#include "common/wire/words.hpp"
#include "envscrub/redactor.hpp"

namespace lanekeep::broker {
namespace {

namespace call = wire::exec_call;

constexpr int kMostCommands = 8;  // Waiting for the operator, or running.

// One of the command's two streams, on its way to the lane.
struct Output {
  const char* word;
  UniqueFd pipe;
  envscrub::Redactor redactor;
};

// A key may be a whole file, of which a command prints one line. A short line is more likely its structure.
Strings parts_to_redact(std::string_view key) {
  constexpr std::size_t kShortestLine = 16;
  key = trim(without_bom(key));
  auto parts = split(key, '\n');
  std::erase_if(parts, [](const std::string& line) { return trim(line).size() < kShortestLine; });
  parts.emplace_back(key);
  return parts;
}

class ExecCall {
 public:
  ExecCall(Context& context, Stream& client)
      : context_(context), setting_(context.setting), client_(client) {}

  void serve(std::string& unread) {
    const auto status = answer(unread);
    if (!status) say(call::kNote, status.error().message);
    say(call::kExit, concat(status.value_or(call::kOwnFailure)));
  }

 private:
  bool say(const char* word, const std::string& text) {
    return text.empty() ||
           client_.write_by(wire::encode_words({word, text}), after(setting_.patience.command));
  }

  Result<int> answer(std::string& unread) {
    const auto deadline = after(setting_.patience.request);
    std::optional<Strings> words;
    while (!(words = TRY(wire::take_words(unread, call::kLongest)))) {
      if (client_.read_by(unread, deadline).kind != Step::kMoved) return fail("the call stalled");
    }
    if (words->front() == call::kRun) return consider({words->begin() + 1, words->end()});
    if (words->front() != call::kList) return fail("this lane-exec and the broker are of different releases");
    for (const auto& binding : bindings()) say(call::kOutput, binding + '\n');
    return 0;
  }

  [[nodiscard]] Strings bindings() const {
    Strings all;
    for (const auto& secret : setting_.rules.secrets) {
      all.insert(all.end(), secret.commands.begin(), secret.commands.end());
    }
    return all;
  }

  int decline(const Strings& command, const std::string& reason, int status = call::kRefused) {
    context_.events.record(Event("command_refused").words("command", command).text("reason", reason));
    say(call::kNote, "REFUSED: " + reason);
    return status;
  }

  Result<int> consider(Strings command) {
    const auto bound = find_binding(setting_.rules.secrets, command);
    if (!bound) {
      const int status = decline(command, "the command matches no binding");
      say(call::kNote, bindings().empty()
                           ? "this lane has none; the operator adds them under \"secrets\" in a policy"
                           : "the bindings are: " + join(bindings(), "; "));
      return status;
    }
    const Seat seat(context_.open_commands, kMostCommands);
    if (!seat) return decline(command, concat(kMostCommands, " commands are already waiting or running"));
    const LaneReach reach(setting_);
    const auto program = reach.program(command[0]);
    if (!program) return decline(command, program.error().message, call::kNotFound);

    if (!context_.approvals.is_given_for_lane(*bound)) {
      say(call::kNote,
          concat("waiting up to ", format_duration(setting_.patience.approval), " for the operator"));
      const auto approved =
          context_.approvals.ask(*bound, command, client_.fd(), after(setting_.patience.approval));
      if (!approved) return decline(command, approved.error().message);
    }

    const auto& secret = *bound->secret;
    const auto key = resolve_key(secret, setting_);
    if (!key) return decline(command, key.error().message, call::kOwnFailure);
    // A command must not run unrecorded.
    if (!context_.events.record(Event("key_use").text("secret", secret.name).words("command", command))) {
      return decline(command, "the lane has used keys too often to record; try again later");
    }
    command[0] = *program;
    return run(secret, *key, command);
  }

  Result<int> run(const Secret& secret, const std::string& key, const Strings& command) {
    envscrub::RedactionRules rules{.values = parts_to_redact(key), .patterns = setting_.redact};
    for (const auto& [port, brokered] : context_.brokered) rules.values.push_back(brokered.key);
    auto out = TRY(make_pipe());
    auto err = TRY(make_pipe());
    auto out_redactor = TRY(envscrub::Redactor::make(rules));
    auto err_redactor = TRY(envscrub::Redactor::make(rules));
    std::array outputs{Output{call::kOutput, std::move(out.read), std::move(out_redactor)},
                       Output{call::kErrors, std::move(err.read), std::move(err_redactor)}};

    auto running =
        TRY(KeyedCommand::start(setting_, secret, key, command, {out.write.get(), err.write.get()}));
    out.write.reset();
    err.write.reset();
    for (bool ended = false; !ended || outputs[0].pipe || outputs[1].pipe;) {
      std::array<pollfd, 5> waits{{{outputs[0].pipe.get(), POLLIN},
                                   {outputs[1].pipe.get(), POLLIN},
                                   {ended ? -1 : running.listener(), POLLIN},
                                   {ended ? -1 : running.event_fd(), POLLIN},
                                   {client_.fd(), POLLIN}}};
      if (!wait_for_any(waits, kNever) || waits[4].revents != 0) return fail("the call was given up");
      if (waits[0].revents != 0) pass_on(outputs[0]);
      if (waits[1].revents != 0) pass_on(outputs[1]);
      if (waits[2].revents != 0) {
        const auto& party = context_.commands.at(&secret);
        if (!accept_sessions(context_, party, running.listener(), {kProxyPort})) running.close_listener();
      }
      ended = ended || waits[3].revents != 0;
    }
    const auto outcome = TRY(running.outcome());
    say(call::kNote, outputs[1].redactor.redact(outcome.reason));
    return outcome.status;
  }

  void pass_on(Output& output) {
    std::array<char, 65536> bytes;
    const auto count = ::read(output.pipe.get(), bytes.data(), bytes.size());
    std::string redacted;
    if (count > 0) {
      output.redactor.feed({bytes.data(), static_cast<std::size_t>(count)}, redacted);
    } else if (count == 0 || errno != EINTR) {
      output.redactor.finish(redacted);
      output.pipe.reset();
    }
    if (!say(output.word, redacted)) output.pipe.reset();
  }

  Context& context_;
  const Setting& setting_;
  Stream& client_;
};

}  // namespace

void serve_exec_call(Context& context, Stream& client, std::string& unread) {
  ExecCall(context, client).serve(unread);
}

}  // namespace lanekeep::broker
