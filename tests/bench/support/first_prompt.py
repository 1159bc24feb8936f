"""first_prompt.py TARGET TEXT AGENT [ARGUMENT...]

Starts `lane AGENT` and the bare agent in turns, each in tmux, and times them until the screen shows TEXT.
Prints one row, as the program `ratio` does.
"""

import shlex
import statistics
import subprocess
import sys
import time

ROUNDS = 11
target, text, *bare = sys.argv[1:]


def tmux(*words):
    return subprocess.run(["tmux", "-S", "../tmux", "-f", "/dev/null", *words], capture_output=True, text=True, check=True).stdout


def wait_for(shown):
    deadline = time.monotonic() + 60
    while shown not in (screen := tmux("capture-pane", "-p", "-J")):
        if time.monotonic() > deadline:
            sys.exit(f"the screen never showed {shown}:\n{screen}")
        time.sleep(0.005)


def milliseconds_to_prompt(command):
    tmux("respawn-pane", "-k", "bash --norc", ";", "clear-history")
    wait_for("bash-")
    start = time.monotonic()
    tmux("send-keys", shlex.join(command), "Enter")
    wait_for(text)
    taken = time.monotonic() - start
    time.sleep(0.5)
    for _ in range(30):
        if tmux("display", "-p", "#{pane_current_command}").strip() == "bash":
            return taken * 1000
        tmux("send-keys", "C-c", "C-c")
        time.sleep(0.7)
    sys.exit(f"{command} did not end")


tmux("new", "-d", "-x", "150", "-y", "50", "sh")
try:
    rounds = [(milliseconds_to_prompt(["lane", bare[0]]), milliseconds_to_prompt(bare)) for _ in range(ROUNDS + 2)][2:]
finally:
    tmux("kill-server")
low, middle, high = statistics.quantiles([ours / peer for ours, peer in rounds], n=4)
ours, peer = (statistics.median(side) for side in zip(*rounds))
limit = "none" if target == "-" else f"≤ {target}× " + ("met" if middle <= float(target) else "missed")
print(f"| First prompt of lane {bare[0]}, 10000 files / bare | {middle:.3f}× | {low:.3f}–{high:.3f} | {limit} | {ours:.0f} ms | {peer:.0f} ms | - |")
