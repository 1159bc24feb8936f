// Takes the operator's settings and files for an agent into a lane, with the credentials left behind.
#pragma once

#include <set>

#include "broker/lane_reach.hpp"
#include "common/wire/json.hpp"
#include "envscrub/redactor.hpp"
#include "lane/agents/own/own_agent.hpp"
#include "lane/agents/preset.hpp"

namespace lanekeep::agents {

class Belongings {
 public:
  Belongings(run::Task& task, const Preset& preset, const broker::Setting& host, envscrub::Redactor redactor,
             Brought& brought);

  // A path in the agent's folder on the host. An absolute one stays as it is.
  [[nodiscard]] std::string on_host(const std::string& name) const;
  // JSON, with or without comments, or TOML, by its name. One that is missing or cannot be used is an empty
  // object.
  Json read(const std::string& name);

  // Takes `key` out of `settings`, and tells the operator why if it was there.
  void leave_out(Json& settings, const std::string& key, std::string_view why);
  void note(const std::string& what, std::string_view why);

  // Makes settings fit for the lane: credentials go, and the scripts that they name come along.
  void adapt(Json& settings, const std::string& where);
  // For an object of MCP servers, before `adapt`. Each remote one is pointed at the broker.
  void broker_servers(Json& servers);

  // Copies a file or folder of the agent's folder to the same place in the lane's.
  void copy(const std::string& name);
  // The same, but only for the lane's first run, so that what the agent adds lasts through follow-ups.
  void copy_once(const std::string& name);
  // For a folder that may be large. The lane reads it where it is.
  void show(const std::string& name);
  // Writes settings below the lane's HOME. What the preset has for that file goes on top.
  Result<> write(const std::string& path, Json settings);

 private:
  // Nothing where it is missing, or where a lane could have chosen what it leads to.
  std::optional<std::string> trusted(const std::string& path);
  void copy_to(const std::string& from, const std::string& to, Files& files);
  void adapt_text(std::string& text, const std::string& key, const std::string& where);
  void adapt_list(Json& list, const std::string& key, const std::string& where);
  void bring_program(const std::string& word, std::string& text);
  Result<> broker_server(const std::string& name, Json& server, const char* url_key);

  run::Task& task_;
  const Preset& preset_;
  const broker::Setting& host_;
  broker::LaneReach reach_;
  envscrub::Redactor redactor_;
  Brought& brought_;
  std::string home_, folder_;
  std::set<std::string> visited_;
  std::size_t bytes_ = 0;
};

// Empty unless `object` has text under `key`.
std::string text_at(const Json& object, const std::string& key);

}  // namespace lanekeep::agents
