"""A correct subject that violates the protocol. Arguments: a behavior, and a file for PIDs."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[3] / "examples"))
from plain_python import replay

behavior, pid_file = sys.argv[1], Path(sys.argv[2])
SLEEP_COMMAND = [sys.executable, "-S", "-c", "import time; time.sleep(60)"]


def record_pid(pid):
    with pid_file.open("a") as file:
        print(pid, file=file)


record_pid(os.getpid())
if behavior == "banner":
    print("Perceptron 1.0 ready", flush=True)
if behavior in ("child", "crash with child"):
    record_pid(subprocess.Popen(SLEEP_COMMAND).pid)
if behavior == "child in own session":
    record_pid(subprocess.Popen(SLEEP_COMMAND, start_new_session=True).pid)
if behavior == "daemon":
    launch = (
        "import subprocess; "
        f"print(subprocess.Popen({SLEEP_COMMAND}, stdout=-3, start_new_session=True).pid)"
    )
    record_pid(int(subprocess.check_output([sys.executable, "-S", "-c", launch])))
if behavior in ("never reads", "never exits"):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
if behavior == "never reads":
    time.sleep(60)

for line in sys.stdin.readlines() if behavior == "reads to the end" else sys.stdin:
    request = json.loads(line)
    answer = replay(**request) if request["op"] == "replay" else {"unsupported": True}
    if behavior.startswith("crash") or (
        behavior == "fails on many rows" and len(request["inputs"]) > 100
    ):
        sys.exit("out of memory")
    if behavior == "segfault":
        os.kill(os.getpid(), signal.SIGSEGV)
    if behavior == "hangs on many rows" and len(request["inputs"]) > 100:
        time.sleep(60)
    if behavior == "large stderr":
        sys.stderr.write("x" * 300_000)
    if behavior == "nan":
        answer["bias"] = float("nan")
    if behavior == "error":
        answer = {"error": "no such layer"}
    if behavior == "strict" and "comment" in request:
        answer = {"error": "unexpected key"}
    while behavior.startswith("flood"):
        sys.stdout.write(
            {"flood": "x", "flood lines": "x\n", "flood blanks": "\n"}[behavior] * 9999
        )
    text = json.dumps(answer, indent=1 if behavior == "indented" else None)
    text = {"twice": f"{text}\n{text}", "windows": f"\ufeff{text}\r\n\r"}.get(behavior, text)
    sys.stdout.buffer.write(f"{text}\n".encode())
    sys.stdout.flush()
    if behavior == "one request":
        break
if behavior == "never exits":
    time.sleep(60)
