// What a program has asked of its terminal, other than text: the alternate screen, the mouse, how keys are
// encoded. A terminal that is attached later has to be put in these modes, and one that leaves taken out.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "common/sys/text.hpp"

namespace lanekeep::run {

class ScreenModes {
 public:
  // Give it all of the program's output, in pieces of any size.
  void follow(std::string_view output);

  // Whether other bytes could go to the terminal now, without landing in a sequence or a character.
  [[nodiscard]] bool is_at_rest() const { return state_ == State::kText && missing_bytes_ == 0; }
  [[nodiscard]] bool is_alternate() const;

  // For a terminal in its usual modes, after the text has been drawn. It leaves the cursor where it is.
  [[nodiscard]] std::string entering() const;
  // The start of the sequence or character that the output so far ends in.
  [[nodiscard]] const std::string& unfinished() const { return sequence_; }
  // Takes a terminal that has had all the output back to its usual modes.
  [[nodiscard]] std::string leaving() const;

 private:
  enum class State { kText, kEscape, kControl, kString };

  void take(char byte);
  void end_escape();
  void end_control();

  State state_ = State::kText;
  int missing_bytes_ = 0;  // Of a UTF-8 character.
  std::string sequence_;
  std::map<std::uint64_t, bool> changed_;        // The DEC modes that are not as usual.
  std::map<std::string, std::string> settings_;  // What undoes a setting, and what last made it.
  Strings key_encodings_;                        // The stack of kitty's keyboard protocol.
  std::string pen_;
};

}  // namespace lanekeep::run
