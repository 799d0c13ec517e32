"""A model behind an in-house service with a protocol of its own, at the address in ACME_URL."""

import json
import os
from urllib.request import Request, urlopen

from thoughtdag import Model


class Service:
    model_name = "acme-7b"

    def __call__(self, text: str, seed: int) -> str:
        body = json.dumps({"prompt": text, "seed": seed}).encode()
        request = Request(os.environ["ACME_URL"], body, {"Content-Type": "application/json"})
        with urlopen(request, timeout=300) as response:
            return str(json.load(response)["text"])


acme = Model(Service(), concurrency=4, price=(0.2, 0.6))
