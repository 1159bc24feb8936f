#!/bin/sh
# install.sh FOLDER: puts the packed provider and Sandcastle in FOLDER/node_modules, as a user's project would
# have them, and the compiled tests in FOLDER/checks. It needs no network, and writes nothing in the source tree.
set -eu
umask 022
here=$(cd "$(dirname "$0")" && pwd)
package=$here/../../../integrations/sandcastle
modules=$1/node_modules
mkdir -p "$1/packing" "$modules/lanekeep-sandcastle"

cd "$1/packing"
cp -r "$package/package.json" "$package/tsconfig.json" "$package/src" .
ln -s "$package/node_modules" node_modules
npm pack --silent --offline --cache cache >/dev/null
tar -xzf lanekeep-sandcastle-*.tgz -C "$modules/lanekeep-sandcastle" --strip-components 1
tar -c -C "$package/node_modules" --exclude=@biomejs --exclude=@typescript --exclude=typescript --exclude=.bin \
  --exclude='*.map' . | tar -x -C "$modules"

"$package/node_modules/.bin/tsc" -p "$here" --outDir "$1/checks"
cp "$here/package.json" "$1/checks"
rm -r "$1/packing"
