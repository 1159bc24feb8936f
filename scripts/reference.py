"""Writes the reference pages that are made from the code.

usage: reference.py [--check] BUILD_FOLDER PAGES_FOLDER

With --check it writes nothing, and exits 1 if a page is stale.
"""

import argparse
import json
import pathlib
import subprocess
import sys

SCHEMA = "lane/policy/policy.schema.json"

COMMANDS = """\
This page lists every command of `lane`, with an example and its flags. `lane COMMAND --help` prints the same.
Three dots after an argument mean that you can give it more than once. [Concepts](../concepts.md) explains the words.
"""
PROGRAMS = """\
`lane` combines several layers of protection, and these programs let you use one layer alone. The
[guard](guard.md), the [scrubber](scrubber.md), the [evidence checker](evidence.md) and the
[broker](broker.md) each have a page that gives their rules.
"""
VARIABLES = """\
These are the environment variables that lanekeep reads or sets under names of its own. For example,
`LANEKEEP_VM_MEMORY=2GiB lane run --vm -- make` gives that lane's VM less memory. A flag or a policy wins over a variable.
"""
KEYS = """\
These are all the keys of a [policy](policy.md). The key `files.hide` is written `{"files": {"hide": [".env"]}}`, and
`[]` in a key stands for each item of a list. Editors can use the same descriptions through the JSON Schema in
`share/lanekeep/policy/policy.schema.json`.
"""


def value_of(key):
    if "enum" in key:
        return " or ".join(f"`{choice}`" for choice in key["enum"])
    if "const" in key:
        return f"`{key['const']}`"
    if key["type"] == "array" and "enum" in key["items"]:
        return "list of " + ", ".join(f"`{choice}`" for choice in key["items"]["enum"])
    names = {"string": "text", "array": "list", "integer": "number", "boolean": "`true` or `false`"}
    kinds = key["type"] if isinstance(key["type"], list) else [key["type"]]
    return " or ".join(names.get(kind, kind) for kind in kinds)


def key_rows(definitions, parent, prefix, shown):
    """The rows for the keys of `parent`. The items of a shared definition are spelled out only once."""
    for name, own in parent.get("properties", {}).items():
        shared = own.get("allOf", [own])[0].get("$ref", "").rpartition("/")[2]
        key = definitions.get(shared, {}) | own
        if "description" not in key:
            sys.exit(f"{SCHEMA}: give {prefix}{name} a description")
        required = " It is required." if name in parent.get("required", []) else ""
        yield f"| `{prefix}{name}` | {value_of(key)} | {key['description']}{required} |\n"
        yield from key_rows(definitions, key, f"{prefix}{name}.", shown)
        if shared not in shown:
            yield from key_rows(definitions, key.get("items", {}), f"{prefix}{name}[].", shown)
        if shared:
            shown.add(shared)


def pages(build):
    def ask(program, *words):
        return subprocess.check_output([build / "bin" / program, "--markdown", *words], encoding="utf-8")

    schema = json.loads((pathlib.Path(__file__).resolve().parent.parent / SCHEMA).read_text("utf-8"))
    keys = "\n| Key | Value | Meaning |\n|---|---|---|\n" + "".join(key_rows(schema["definitions"], schema, "", set()))
    programs = "".join(ask(f"lane-{name}") for name in ("guard", "envscrub", "evidence", "exec"))
    for name, title, source, text in [
        ("commands.md", "Commands", "lane/cli/", COMMANDS + ask("lane")),
        ("programs.md", "The other programs", "each program's usage::Manual", PROGRAMS + programs),
        ("variables.md", "Variables", "lane/cli/variables.cpp", VARIABLES + ask("lane", "variables")),
        ("policy-keys.md", "Policy keys", SCHEMA, KEYS + keys),
    ]:
        yield name, f"<!-- Do not edit. `./dev docs` writes this page from {source}. -->\n# {title}\n\n{text}"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--check", action="store_true")
    parser.add_argument("build", type=pathlib.Path)
    parser.add_argument("folder", type=pathlib.Path)
    given = parser.parse_args()
    stale = []
    for name, text in pages(given.build):
        page = given.folder / name
        if not given.check:
            page.write_text(text, "utf-8")
        elif not page.exists() or page.read_text("utf-8") != text:
            stale.append(name)
    if stale:
        sys.exit(f"out of date: {', '.join(stale)}; run ./dev docs")


if __name__ == "__main__":
    main()
