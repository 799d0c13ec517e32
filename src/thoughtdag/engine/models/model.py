"""`Model`: a model's name or function, with its own server, key, concurrency limit and price."""

from collections.abc import Callable, Sequence
from typing import Any

from thoughtdag.common.redaction import keep_secret
from thoughtdag.engine.models.function import name_of
from thoughtdag.engine.models.prices import own_price
from thoughtdag.errors import InputError


class Model:
    """A model with its own server, key, concurrency limit or price. Without those, `model=` takes just the name.

    Args:
        source: A name, such as `openai:NAME`, or a function.
        name: For a function, in place of its `model_name`: the name under which its replies are recorded and reused.
        base_url: The server's address, in place of the environment's. The environment's key is not sent to it.
        api_key: The key for that server.
        concurrency: The most requests in flight to this model, in place of the run's or the session's limit.
        price: Dollars for a million tokens: in, out and, if they cost less, cached.

    Raises:
        InputError: A setting is out of range, or is not for this kind of model.

    Example:
        >>> Model("openai:judge", base_url="http://127.0.0.1:8000/v1", api_key="secret", concurrency=4)
        Model('openai:judge')
    """

    # Not a dataclass, whose fields would be written out, key and all, wherever it is shown or stored.
    __slots__ = ("api_key", "base_url", "concurrency", "name", "price", "source")

    def __init__(
        self,
        source: str | Callable[..., Any],
        *,
        name: str | None = None,
        base_url: str | None = None,
        api_key: str | None = None,
        concurrency: int | None = None,
        price: Sequence[float] | None = None,
    ) -> None:
        self.source = source if callable(source) else str(source).strip()
        self.base_url, self.api_key = base_url and base_url.strip(), api_key and api_key.strip()
        self.name, self.concurrency, self.price = name, concurrency, price
        if self.api_key:
            keep_secret(self.api_key)
        if (base_url or api_key) and (callable(self.source) or self.source.lower().startswith("local:")):
            raise InputError(f"{self} runs in this process, so it takes no base_url or api_key.")
        if concurrency is not None and not concurrency >= 1:
            raise InputError(f"concurrency must be at least 1, not {concurrency}.")
        if price is not None:
            own_price(price)

    def __repr__(self) -> str:
        return f"Model({name_of(self.source) if callable(self.source) else repr(self.source)})"
