#include "guard/entrance.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "common/sys/file.hpp"
#include "guard/process/control.hpp"

namespace lanekeep::guard {
namespace {

constexpr const char* kLaneHasEnded = "the lane has ended";

struct Answered {
  UniqueFd control;
  std::vector<UniqueFd> descriptors;
};

// Each question has a socket of its own for the answer, so several processes can share the entrance.
Result<Answered> ask_inside(int entrance, const Note& question, std::vector<int> descriptors = {}) {
  auto [ours, theirs] = TRY(make_control_pair());
  descriptors.insert(descriptors.begin(), theirs.get());
  if (!send_note(entrance, question, descriptors)) return fail(kLaneHasEnded);
  theirs.reset();
  auto answer = receive_note(ours.get());
  if (!answer) return fail(kLaneHasEnded);
  if (answer->word != Word::kReady) return fail(answer->text);
  return Answered{std::move(ours), std::move(answer->descriptors)};
}

class Visitor final : public Guarded {
 public:
  explicit Visitor(Answered answered) : control_(std::move(answered.control)) {
    if (!answered.descriptors.empty()) terminal_ = std::move(answered.descriptors.front());
  }

  [[nodiscard]] const wire::Contract& contract() const override { return contract_; }
  Result<> start() override { return send_note(control_.get(), {.word = Word::kStart}); }
  UniqueFd take_terminal() override { return std::move(terminal_); }
  std::vector<UniqueFd> take_listeners() override { return {}; }
  [[nodiscard]] int event_fd() const override { return control_.get(); }

  void signal(int number, Reach reach) override {
    (void)send_note(control_.get(), {Word::kSignal, number, static_cast<int>(reach)});
  }

  Result<std::optional<wire::Outcome>> next() override {
    auto note = receive_note(control_.get());
    if (!note) return fail(kLaneHasEnded);
    if (note->word == Word::kStopped) return std::nullopt;
    if (note->word != Word::kEnded) return fail(note->text);
    return wire::Outcome{static_cast<wire::Ending>(note->detail), note->number, std::move(note->text)};
  }

 private:
  wire::Contract contract_;
  UniqueFd control_;
  UniqueFd terminal_;
};

}  // namespace

Entrance::News Entrance::take_news() {
  News news;
  auto note = receive_note(fd());
  if (!note) {
    socket_.reset();
    return news;
  }
  note->descriptors.resize(1);
  if (note->word == Word::kLoopback) {
    news.loopback.emplace(std::move(note->descriptors[0]));
  } else {
    news.running = true;
    news.resolver = std::move(note->descriptors[0]);
  }
  return news;
}

Result<UniqueFd> Entrance::socket(int family) const {
  auto answered = TRY(ask_inside(fd(), {.word = Word::kWantSocket, .number = family}));
  if (answered.descriptors.empty()) return fail("cannot make a socket in the lane");
  return std::move(answered.descriptors.front());
}

Result<std::string> Entrance::tcp_tables() const {
  std::string text;
  const auto answered = TRY(ask_inside(fd(), {.word = Word::kWantTables}));
  for (const auto& table : answered.descriptors) text += TRY(read_all(table.get()));
  return text;
}

Result<std::unique_ptr<Guarded>> Entrance::visit(const Request& request) const {
  // A command can be longer than a note.
  const UniqueFd file(::memfd_create("visit", MFD_CLOEXEC));
  if (!file) return fail_errno("cannot pass the command into the lane");
  TRY(write_all(file.get(), wire::encode(wire::Plan{.command = request.command,
                                                    .environment = request.environment,
                                                    .terminal = request.terminal})));
  ::lseek(file.get(), 0, SEEK_SET);
  Note question{.word = Word::kVisit};
  std::vector descriptors{file.get()};
  for (std::size_t stream = 0; stream < request.streams.size(); ++stream) {
    if (request.streams[stream] < 0) continue;
    question.number |= 1 << stream;
    descriptors.push_back(request.streams[stream]);
  }
  return std::make_unique<Visitor>(TRY(ask_inside(fd(), question, std::move(descriptors))));
}

}  // namespace lanekeep::guard
