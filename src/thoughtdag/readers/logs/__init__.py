"""The readers of evaluation tools' logs. To add one, write a file and give it a line here."""

from thoughtdag.readers.base import Reader
from thoughtdag.readers.logs import batch_api, helm, inspect_ai, lighteval, lm_eval, qwen_math, reasoning_gym, trl, verl

READERS: dict[str, Reader] = {
    "lm-eval": lm_eval.read,
    "inspect": inspect_ai.read,
    "lighteval": lighteval.read,
    "helm": helm.read,
    "qwen-math": qwen_math.read,
    "reasoning-gym": reasoning_gym.read,
    "verl": verl.read,
    "trl": trl.read,
    "batch": batch_api.read,
}
