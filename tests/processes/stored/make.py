"""How version-1.db was written: by this program, with the source of release 0.1 on PYTHONPATH.

It leaves runs that wait at each kind of node, by a clock that stands still.
"""

import os
import socket
import sys

from thoughtdag import processes

EXPENSE = """
```lagom.step
id: lookup
tool: lookup
```

```lagom.evidence
id: claim
title: "Fill in {{the form}}"
owner: staff
requires: [amount]
```

```lagom.approval_gate
id: sign-off
title: "Pay {{employee}}?"
approvers: ["{{steps.lookup.manager}}"]
timeout: 48h
escalateTo: director
onReject: revise
```

```lagom.step
id: pay
tool: pay
inputMap: {amount: "{{steps.claim.amount}}"}
```
"""

if __name__ == "__main__":
    store = {"store": os.path.abspath(sys.argv[1]), "clock": lambda: 1_800_000_000.0}  # noqa: PTH100
    tools = {"lookup": lambda: {"manager": "lead"}, "pay": lambda amount: amount + 0}
    socket.gethostname = lambda: "fixture"
    os.chdir("/")
    for run, amount in {"asked": None, "at-gate": 19.9, "failed": "900"}.items():
        processes.run(processes.compile_text(EXPENSE), run_id=run, tools=tools, **store)
        if amount:
            processes.complete(run, "claim", by="clerk", output={"amount": amount}, **store)
            processes.resume(run, tools=tools, **store)
    processes.approve("failed", "sign-off", by="{{steps.lookup.manager}}", **store)
    assert processes.resume("failed", tools=tools, **store).status == "failed"
