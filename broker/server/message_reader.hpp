// One HTTP message, read as its bytes come. Beast parses; this keeps its headers out of the other files.
#pragma once

#include <memory>

#include "broker/server/head.hpp"

namespace lanekeep::broker {

inline constexpr std::size_t kLongestHead = std::size_t{64} << 10;
inline constexpr std::size_t kMostFields = 256;

class MessageReader {
 public:
  enum class Expect { kRequest, kResponse, kResponseWithoutBody };
  static std::unique_ptr<MessageReader> make(Expect expect);
  virtual ~MessageReader() = default;

  // Takes what it can off `input`, and adds the body's bytes, unframed, to `body`. It pauses once at the
  // head's end. A head that is too large fails with the code E2BIG.
  virtual Result<> feed(std::string& input, std::string& body) = 0;
  // The connection has ended, which ends some bodies and cuts others short.
  virtual Result<> feed_end() = 0;

  [[nodiscard]] virtual bool has_head() const = 0;
  [[nodiscard]] virtual bool is_done() const = 0;
  [[nodiscard]] virtual const Head& head() const = 0;
  // Whether another message may follow on the connection.
  [[nodiscard]] virtual bool keeps_alive() const = 0;
};

}  // namespace lanekeep::broker
