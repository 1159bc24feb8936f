// The input is a git note, or the statement in one.
#include <algorithm>

#include "lane/proof/envelope.hpp"
#include "lane/proof/statement.hpp"
#include "tests/fuzz/support/target.hpp"

namespace lanekeep::fuzz::proofs {
namespace {

void check_statement(std::string_view payload) {
  const auto statement = proof::parse_statement(payload);
  if (!statement) return;
  const auto stored = to_payload(*statement);
  REQUIRE(to_payload(sure(proof::parse_statement(stored))) == stored, stored);
  for (const std::string name : {"network", "tests"}) {
    REQUIRE(!check_requirement(*statement, name) || statement->contract.contains(name) ||
                std::ranges::count(statement->gate, name, &proof::Row::id) > 0,
            name);
  }
}

void check(std::string_view input) {
  check_statement(input);
  const auto envelopes = proof::envelopes_in(input);
  if (!envelopes) return;
  REQUIRE(envelopes->size() <= proof::kMostEnvelopes);
  for (const auto& envelope : *envelopes) {
    if (!envelope) continue;
    REQUIRE(envelope->signatures.size() <= proof::kMostSignatures);
    const auto again = sure(sure(proof::envelopes_in(to_line(*envelope))).at(0));
    REQUIRE(again.payload == envelope->payload && again.signatures == envelope->signatures);
    check_statement(envelope->payload);
  }
}

Strings seeds() {
  const auto payload = to_payload(proof::Statement{.subject = {"c0ffee", "5ca1ab1e", "7ee"},
                                                   .own = {"src/**"},
                                                   .contract = {{"network", "enforced"}},
                                                   .gate = {{"tests", "pass", true, false, "1 command"}}});
  const auto line = to_line(proof::Envelope{payload, {"\xFB\xFF", "second"}});
  return {payload, line, concat(line, "\n[]\n", line)};
}

const Registration kTarget{
    "proof", {check, seeds, R"("sig": "payload": "partial" "waived" null -1 1e99 == -_ [] {})"}};

}  // namespace
}  // namespace lanekeep::fuzz::proofs
