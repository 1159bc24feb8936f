// Writes a layer into a disk image. Nothing is mounted, so it needs no root, and no link in the image can
// lead to the host.
#pragma once

#include "image/builder/layer.hpp"

namespace lanekeep::image {

// Fails with the package to install if a program that `write_disk` runs is missing.
Result<> check_disk_programs();

// Makes the qcow2 file `disk` from the qcow2 file `base` and `layer`.
Result<> write_disk(const std::string& base, const Layer& layer, const std::string& disk);

// The size of the disk that a qcow2 file stands for.
Result<std::uint64_t> virtual_size(const std::string& qcow2);

}  // namespace lanekeep::image
