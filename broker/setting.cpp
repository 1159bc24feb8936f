#include "broker/setting.hpp"

#include "common/sys/install.hpp"

namespace lanekeep::broker {
namespace {

// Moves values to words or back, so that the order of the fields is written down once.
class Archive {
 public:
  Archive() = default;
  explicit Archive(Strings words) : words_(std::move(words)), reading_(true) {}

  template <typename... Values>
  void all(Values&... values) {
    (one(values), ...);
  }
  [[nodiscard]] const Strings& words() const { return words_; }
  [[nodiscard]] bool read_exactly() const { return next_ == words_.size(); }

 private:
  void one(std::string& text) {
    if (!reading_) return words_.push_back(text);
    if (next_ < words_.size()) text = words_[next_];
    ++next_;
  }
  std::uint64_t number(std::uint64_t value) {
    auto text = concat(value);
    one(text);
    return parse_number(text).value_or(0);
  }
  void one(std::uint64_t& value) { value = number(value); }
  void one(bool& flag) { flag = number(flag ? 1 : 0) != 0; }
  void one(std::chrono::milliseconds& time) { time = std::chrono::milliseconds(number(time.count())); }
  void one(Screening& screening) { screening = static_cast<Screening>(number(static_cast<int>(screening))); }
  void one(Credential& credential) {
    credential = static_cast<Credential>(number(static_cast<int>(credential)));
  }
  void one(std::pair<std::string, std::string>& pair) { all(pair.first, pair.second); }
  void one(Environment& map) {
    std::vector<std::pair<std::string, std::string>> pairs(map.begin(), map.end());
    one(pairs);
    map = {pairs.begin(), pairs.end()};
  }
  void one(Exception& exception) { all(exception.to, exception.purpose, exception.requests); }
  void one(Secret& secret) {
    all(secret.name, secret.from, secret.upstream, secret.url_env, secret.commands, secret.network,
        secret.as_file, secret.screening, secret.is_for_a_model, secret.credential, secret.fields,
        secret.requests);
  }
  void one(PackageRegistry& registry) { all(registry.url, registry.authorization, registry.password); }
  template <typename Value>
  void one(std::vector<Value>& values) {
    const auto count = number(values.size());
    if (reading_) values.resize(std::min<std::uint64_t>(count, words_.size()));
    for (auto& value : values) one(value);
  }

  Strings words_;
  bool reading_ = false;
  std::size_t next_ = 0;
};

// The environment is left out: the broker is started with it.
void carry(Archive& archive, std::string& release, Setup& setup) {
  auto& setting = setup.setting;
  auto& patience = setting.patience;
  archive.all(release, setting.rules.network, setting.rules.secrets, setting.rules.package_registries,
              setting.rules.own_servers, setting.worktree, setting.unseen, setting.redact, setting.scratch,
              setting.writable, patience.request, patience.body, patience.approval, patience.command,
              setting.max_tokens, setup.keys);
}

}  // namespace

Strings encode(Setup setup) {
  Archive archive;
  std::string release(version());
  carry(archive, release, setup);
  return archive.words();
}

Result<Setup> decode_setup(const Strings& words) {
  Archive archive(words);
  std::string release;
  Setup setup;
  carry(archive, release, setup);
  if (release != version() || !archive.read_exactly()) {
    return fail("lane-broker and lane are of different builds; install lanekeep again");
  }
  return setup;
}

}  // namespace lanekeep::broker
