"""A worker that hands each atom of a plan to Claude Code, and waits out its rate limits.

thoughtdag plan run --exec "python examples/claude_worker.py --permission-mode acceptEdits"

Its arguments go to `claude`, so they decide what the agent may do.
"""

import json
import subprocess
import sys

TRY_LATER = 75
PROMPT = "The input is one task of a plan, as JSON. Do the task, and reply as its `contract` says."

# The claim is on our standard input, which the agent inherits.
command = ["claude", "-p", PROMPT, "--output-format", "json", *sys.argv[1:]]
agent = subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=False)
print(agent.stdout)
is_busy = agent.stdout.startswith("{") and json.loads(agent.stdout).get("api_error_status") in (429, 529)
sys.exit(TRY_LATER if is_busy else agent.returncode)
