// What is made of the words of a build's VM. A Dockerfile may have chosen any of them.
#pragma once

#include "image/builder/oci.hpp"
#include "lane/images/devcontainer.hpp"
#include "lane/run/attempts.hpp"

namespace lanekeep::images {

struct Described {
  std::string id;
  std::string platform;  // Such as linux/amd64.
  std::string user;
  BuiltImage built;
};

// From what `docker image inspect` printed.
Result<Described> read_description(std::string_view json);

// From lines of NAME@DIGEST.
std::map<std::string, std::string> read_bases(std::string_view lines);

// `facts` is what `pack` in image/lane-build.sh found. `workspace` is a dev container's, or empty.
image::Interior interior_of(Environment environment, std::string_view facts, const std::string& workspace);

// The flags that would have let a build reach what it was denied; empty if it was denied nothing.
std::string advice_on_denials(const std::map<std::string, run::Denial>& denied);

}  // namespace lanekeep::images
