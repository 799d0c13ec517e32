"""A language model's reasoning as a graph that you can run, check and resume.

Check reasoning that you already have:
    audit, compare          grade traces and eval logs, check their steps, and compare systems
    grade, check_steps      the same for one reply
    read_traces             read files and logs as `Trace` objects
    view, export            write a page or a picture, or convert to another format
    Reward                  use the grades and checks as rewards in training

Run a strategy:
    solve                   answer one problem, and check the reasoning
    evaluate                compare strategies on a data set

Write a flow of your own:
    prompt                  make a prompt, with a typed reply, of a function that returns text
    given, generate         build a lazy `Thought`, or a `Pool` of candidates to score, validate and select
    aggregate, refine       merge and improve candidates
    flow, perform           branch on values; record side effects
    Session                 share models, limits and budgets among many runs

Wherever `model=` is taken, it is a name such as "openai:NAME", a `Model`, or a function from the prompt's text to the
reply. Every reply is recorded in a store, so the same call again resumes the run and pays only for what is missing.
`help(thoughtdag.Thought.run)` lists the options of a run.

The public names are those in `__all__`, here and in `thoughtdag.graph`, `.plans`, `.processes`, `.inbox` and
`.cluster`. Those here are imported on first use, so that the command starts quickly.

Example:
    >>> import thoughtdag
    >>> thoughtdag.solve("What is 6 * 7?", "cot", model=lambda text: "6 * 7 = 42. The answer is 42.").answer
    '42'
    >>> thoughtdag.audit("examples/traces.jsonl").traces[0].outcome
    'correct'
"""

import lazy_loader

from thoughtdag.common import notebooks as _notebooks

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def _draw(shown: object) -> str:
    from thoughtdag.views.view import notebook_html

    return notebook_html(shown)


_notebooks.draw = _draw
