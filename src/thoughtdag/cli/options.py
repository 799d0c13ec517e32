"""The flags that commands share."""

import contextlib
import functools
import inspect
import json
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Any

import typer

from thoughtdag.errors import InputError
from thoughtdag.inputs.encodings import read_text

AsJson = Annotated[bool, typer.Option("--json", help="Print exactly one JSON document.")]
TaskName = Annotated[str, typer.Option(metavar="NAME", help="math, sort, intersect, keywords or merge.")]
TemporalAddress = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="Hand the work to workers, through Temporal."),
]
Queue = Annotated[str, typer.Option(metavar="NAME", help="Temporal's task queue.")]
Store = Annotated[
    str | None,
    typer.Option(metavar="PATH|URL", help="The journal. Default: $THOUGHTDAG_STORE, or .thoughtdag/store.db."),
]


def _option(help: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, help=help, **more)


def _run_flags(
    model: Annotated[
        str | None,
        _option(
            "openai:NAME, ollama:NAME, anthropic:NAME, google:NAME, bedrock:NAME, openai-responses:NAME, "
            "local:HUB_REPO, local:PATH.gguf or FILE.py:NAME. "
            "Default: $THOUGHTDAG_MODEL, or the embedded model.",
            metavar="NAME",
        ),
    ] = None,
    store: Store = None,
    concurrency: Annotated[
        int | None, _option("Requests in flight at once, to each model.", min=1, metavar="N")
    ] = None,
    seed: Annotated[int | None, _option("Change it to draw new samples. Default: 0.", metavar="N")] = None,
    temperature: Annotated[float | None, _option("Overrides each prompt's temperature.", min=0, metavar="T")] = None,
    max_output: Annotated[
        int | None, _option("The most tokens in one reply, thinking included.", min=1, metavar="N")
    ] = None,
    effort: Annotated[
        str | None, _option("How hard to think, such as low or high; none turns thinking off.", metavar="LEVEL")
    ] = None,
    extra_body: Annotated[
        list[str] | None, _option("Any other field of the request, as in top_p=0.9.", "--set", metavar="FIELD=JSON")
    ] = None,
    max_requests: Annotated[int | None, _option("Pause the run after this many requests.", min=0, metavar="N")] = None,
    max_tokens: Annotated[int | None, _option("Pause the run after this many tokens.", min=0, metavar="N")] = None,
    max_dollars: Annotated[float | None, _option("Pause the run at this cost.", min=0, metavar="AMOUNT")] = None,
    prices: Annotated[
        list[str] | None,
        _option(
            "Dollars per million input and output tokens; a third amount is for cached ones. "
            "MODEL=IN,OUT is for one model. Default: the list price, where it is known.",
            "--price",
            metavar="IN,OUT",
        ),
    ] = None,
    timeout: Annotated[
        float | None, _option("Retry a request after this long with no output.", metavar="SECONDS")
    ] = None,
    patience: Annotated[
        float | None,
        _option(
            "How long to keep retrying one request. Default: 30, or 300 if the server asks us to wait.",
            min=0,
            metavar="SECONDS",
        ),
    ] = None,
    offline: Annotated[bool, _option("Use the journal only, and call no model.", "--offline")] = False,
) -> None: ...


def with_run_flags(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags of a run. It receives them together, as its `options` argument."""
    own = {name: each for name, each in inspect.signature(function).parameters.items() if name != "options"}
    flags = {name: each for name, each in inspect.signature(_run_flags).parameters.items() if name not in own}

    @functools.wraps(function)
    def wrapper(**given: Any) -> None:
        options = {name: given.pop(name) for name in flags}
        options["extra_body"] = dict(map(_field, options["extra_body"] or ())) or None
        options["prices"] = dict(map(_price, options["prices"] or ())) or None
        if options.get("seed") is None:  # a process that is resumed then keeps its own
            options.pop("seed", None)
        function(options=options, **given)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own.values(), *flags.values())]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def _field(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not (equals and name.strip()):
        raise InputError(f"--set takes FIELD=JSON, as in top_p=0.9, not {text!r}.")
    return name.strip(), parse_json(f"The value of --set {name.strip()}", value)


def _price(text: str) -> tuple[str, tuple[float, ...]]:
    from thoughtdag.engine.runtime.options import ANY_MODEL

    model, _, amounts = text.rpartition("=")
    with contextlib.suppress(ValueError):
        if len(price := tuple(map(float, amounts.replace("$", "").split(",")))) in (2, 3):
            return model.strip() or ANY_MODEL, price
    raise InputError(f"--price takes two amounts, as in 0.15,0.60, not {text!r}.")


def text_or_input(given: str) -> str:
    return read_text("-").removesuffix("\n") if given == "-" else given


def parse_json(flag: str, text: str) -> Any:
    try:
        return json.loads(text, parse_int=lambda digits: int(Decimal(digits)))  # int() refuses 4,300 digits
    except (ValueError, RecursionError) as error:
        raise InputError(f"{flag} is not JSON: {error}. Text needs quotes, as in '\"text\"'.") from error
