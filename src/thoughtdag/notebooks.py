"""Rich display in Jupyter. This is the one import of the views from a lower layer, and it is made only on display."""


class Displayed:
    __slots__ = ()

    def _repr_html_(self) -> str:
        from thoughtdag.views.view import notebook_html

        return notebook_html(self)
