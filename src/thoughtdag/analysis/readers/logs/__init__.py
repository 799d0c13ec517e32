"""The readers of evaluation tools' logs. To add one, write a file and give it a line here."""

from thoughtdag.analysis.readers.base import Reader
from thoughtdag.analysis.readers.logs import (
    batch_api,
    evalscope,
    helm,
    inspect_ai,
    lighteval,
    lm_eval,
    nemo_skills,
    opencompass,
    qwen_math,
    reasoning_gym,
    tau_bench,
    trl,
    verifiers,
    verl,
)

READERS: dict[str, Reader] = {
    "lm-eval": lm_eval.read,
    "inspect": inspect_ai.read,
    "lighteval": lighteval.read,
    "helm": helm.read,
    "opencompass": opencompass.read,
    "evalscope": evalscope.read,
    "nemo-skills": nemo_skills.read,
    "verifiers": verifiers.read,
    "tau-bench": tau_bench.read,
    "qwen-math": qwen_math.read,
    "reasoning-gym": reasoning_gym.read,
    "verl": verl.read,
    "trl": trl.read,
    "batch": batch_api.read,
}
