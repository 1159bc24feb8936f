#include "common/wire/json.hpp"

#include <unordered_map>

namespace lanekeep {
namespace {

// Builds a value in linear time. The library's own builders take quadratic time: for an object's keys, and,
// once given a callback to count the depth with, for an array of objects.
class JsonBuilder final : public nlohmann::json_sax<Json> {
 public:
  Result<Json> read(std::string_view bytes, Json::input_format_t format) {
    if (!Json::sax_parse(bytes, this, format)) return fail(fault_);
    return std::move(open_.front().values.front());
  }

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& value) override { return add(value); }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool key(string_t& name) override {
    open_.back().keys.push_back(name);
    return true;
  }
  bool end_array() override { return add(close().values); }

  // Of two members with one key, the later gives the value and the earlier the place.
  bool end_object() override {
    auto [keys, values] = close();
    Json::object_t object;
    object.reserve(keys.size());
    std::unordered_map<std::string_view, Json*> places;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      auto*& place = places[keys[i]];
      if (place == nullptr) place = &object.emplace_back(keys[i], nullptr).second;
      *place = std::move(values[i]);
    }
    return add(std::move(object));
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    fault_ = error.what();
    return false;
  }

 private:
  struct Members {
    Strings keys;
    Json::array_t values;
  };

  bool add(Json value) {
    open_.back().values.push_back(std::move(value));
    return true;
  }

  bool open() {
    if (std::ssize(open_) > kDeepestJson) fault_ = concat("nested deeper than ", kDeepestJson, " levels");
    open_.emplace_back();
    return fault_.empty();
  }

  Members close() {
    auto members = std::move(open_.back());
    open_.pop_back();
    return members;
  }

  std::vector<Members> open_ = std::vector<Members>(1);  // The first holds the whole value.
  std::string fault_;
};

}  // namespace

Result<Json> parse_json(std::string_view text) {
  // The library would take it for the end, and pass over whatever follows.
  if (text.find('\0') != std::string_view::npos) return fail("malformed JSON: it holds a NUL byte");
  auto json = JsonBuilder().read(text, Json::input_format_t::json);
  if (!json) return fail("malformed JSON: ", json.error().message);
  return json;
}

Json from_msgpack(std::string_view bytes) {
  auto json = JsonBuilder().read(bytes, Json::input_format_t::msgpack);
  if (!json) throw std::invalid_argument(json.error().message);
  return std::move(*json);
}

std::string to_json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace lanekeep
