"""Rich display in Jupyter. The package's root says what draws an object, so no lower layer imports the views."""

from collections.abc import Callable
from typing import Any

draw: Callable[[Any], str] = repr


class Displayed:
    __slots__ = ()

    def _repr_html_(self) -> str:
        return draw(self)
