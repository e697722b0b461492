"""A squared residual that is square on the page, whatever the axes' units and however the figure is resized."""

from typing import Any

from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform


class Square(Patch):
    def __init__(self, x: float, actual: float, predicted: float, **style: Any) -> None:
        super().__init__(**style)
        self._side = [(x, predicted), (x, actual)]

    def get_path(self) -> Path:
        return Path.unit_rectangle()

    def get_transform(self) -> Transform:
        assert self.axes, "a square is drawn only inside axes"
        (x, start), (_, end) = self.axes.transData.transform(self._side)
        # It opens towards the middle, where there is room.
        width = abs(end - start) * (1 if x < self.axes.bbox.intervalx.mean() else -1)
        return Affine2D().scale(width, end - start).translate(x, start)
