// What lanekeep takes from a devcontainer.json. The file is the repository's, and so is not trusted: nothing
// here reads a file or a variable of the host's.
#pragma once

#include "common/sys/environment.hpp"
#include "common/sys/result.hpp"

namespace lanekeep::images {

struct SetUpCommand {
  std::string name;  // Such as "postCreateCommand".
  Strings argv;
};

struct DevContainer {
  std::string image;       // Either this,
  std::string dockerfile;  // or these. The two paths are relative to the file's folder, and unchecked.
  std::string context = ".";
  std::string target;
  Environment arguments;

  std::string workspace;  // Where the set-up finds the repository.
  std::string user;       // Empty: the image's own.
  Environment environment;
  std::vector<SetUpCommand> set_up;
  Strings ignored;  // "WHAT: WHY", once each.
};

// What is known once the image is there.
struct BuiltImage {
  Environment environment;
  std::string metadata;  // Its label devcontainer.metadata, whose settings lie under the file's.
};

// `project` is the name of the repository's folder. An error starts with FILE:LINE:COLUMN.
Result<DevContainer> parse_devcontainer(std::string_view bytes, const std::string& file_name,
                                        const std::string& project, const BuiltImage& built = {});

// Whether this is spelled as the name of an image in a registry, with or without a tag and a digest.
bool is_image_name(std::string_view text);

// Whether a lane has lanekeep's files or the system's at this path, or below it.
bool is_system_place(std::string_view path);

}  // namespace lanekeep::images
