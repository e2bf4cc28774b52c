"""Has pytorch.py take turns at training on NVIDIA's runtime library and on the drop-in.

Usage: pytorch_turns.py LAUNCHER. A shared host's speed drifts by more than the target allows, so
both processes are alive together, and one sleeps while the other has its turn.
"""

import subprocess
import sys
import time
from pathlib import Path

PROGRAM = Path(__file__).with_name("pytorch.py")
ROUNDS = 25


class Player:
    def __init__(self, side: str) -> None:
        self.side = side
        launcher = [sys.argv[1], "run"] if side == "drop-in" else []
        command = [*launcher, sys.executable, str(PROGRAM), side, str(time.monotonic_ns())]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.relay_until_ready()

    def relay_until_ready(self) -> None:
        assert self.process.stdout
        for line in self.process.stdout:
            if line == "ready\n":
                return
            print(line, end="", flush=True)
        sys.exit(f"the program ended early on {self.side}")

    def take_turn(self) -> None:
        print(file=self.process.stdin, flush=True)
        self.relay_until_ready()

    def finish(self) -> None:
        print(self.process.communicate()[0], end="", flush=True)
        if self.process.returncode != 0:
            sys.exit(f"the program failed on {self.side}")


def play(*sides: str) -> None:
    players = [Player(side) for side in sides]
    for player in players * ROUNDS:
        player.take_turn()
    for player in players:
        player.finish()


if __name__ == "__main__":
    play("nvidia", "drop-in")
    play("drop-in", "nvidia")
