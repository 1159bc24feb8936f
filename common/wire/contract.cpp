#include "common/wire/contract.hpp"

#include <algorithm>
#include <array>

#include "common/sys/quote.hpp"
#include "common/wire/json.hpp"

namespace lanekeep::wire {
namespace {

constexpr std::array<std::string_view, 3> kStatusNames{"enforced", "partial", "off"};
// `describe` pads each name to the longest, so both are bounded.
constexpr std::size_t kMostProtections = 64;
constexpr std::size_t kLongestProtectionName = 64;

}  // namespace

std::string_view to_text(Status status) { return kStatusNames.at(static_cast<std::size_t>(status)); }

std::string describe(const Contract& contract) {
  std::size_t width = 0;
  for (const auto& protection : contract) width = std::max(width, protection.name.size());
  std::string text;
  for (const auto& [name, status, by, detail] : contract) {
    const auto word = to_text(status);
    text += printable(concat(name, std::string(width + 2 - name.size(), ' '), word,
                             std::string(10 - word.size(), ' '), detail, by.empty() ? "" : " (" + by + ")"));
    text += '\n';
  }
  return text;
}

Json encode(const Contract& contract) {
  auto json = Json::object();
  for (const auto& [name, status, by, detail] : contract) {
    json[name] = {{"status", to_text(status)}, {"by", by}, {"detail", detail}};
  }
  return json;
}

std::string to_json_line(const Contract& contract) { return to_json_text(encode(contract)) + '\n'; }

Result<Contract> decode_contract(const Json& json) {
  return decoding("contract", [&] {
    Contract contract;
    for (const auto& [name, entry] : json.get_ref<const Json::object_t&>()) {
      if (contract.size() == kMostProtections || name.size() > kLongestProtectionName) {
        throw std::length_error(concat("it may have at most ", kMostProtections,
                                       " protections, with names of ", kLongestProtectionName, " bytes"));
      }
      contract.push_back(
          {name, enum_from<Status>(kStatusNames, entry.at("status")), entry.at("by"), entry.at("detail")});
    }
    return contract;
  });
}

}  // namespace lanekeep::wire
