"""Rich display in Jupyter: the one place where a lower layer reaches up to the views, and only when it is called."""


class Displayed:
    __slots__ = ()

    def _repr_html_(self) -> str:
        from thoughtdag.views.view import notebook_html

        return notebook_html(self)
