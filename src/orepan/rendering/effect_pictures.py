"""Where to draw a card's effects. They are plain SVG, as two dozen Matplotlib charts would take seconds."""

from dataclasses import dataclass

import numpy as np

from orepan.data.card_section import Effect


@dataclass(frozen=True)
class Sketch:
    """Places are percentages of the picture. All have one scale, and each starts at its least points, or at 0."""

    lines: list[str]  # for each class, the corners of its line
    bars: list[list[float]]  # for each category, where it ends for each class
    zero: float  # where the bars start
    least: float
    most: float


def sketches_of(effects: list[Effect]) -> list[Sketch]:
    widest = max((np.ptp(_extent(effect)) for effect in effects), default=0.0) or 1.0
    return [_sketch(effect, widest) for effect in effects]


def _extent(effect: Effect) -> np.ndarray:
    """Bars start at 0 points, so their picture includes it."""
    return np.append(effect.points, 0.0) if effect.discrete else np.array(effect.points)


def _sketch(effect: Effect, widest: float) -> Sketch:
    points = np.array(effect.points)
    start = _extent(effect).min()
    heights = 100 * (points - start) / widest
    halves = np.array(effect.values) / 2  # The difference of two halves cannot overflow.
    along = 100 * (halves - halves[0]) / (np.ptp(halves) or 1.0)
    lines = [" ".join(f"{x:.2f},{100 - y:.2f}" for x, y in zip(along, own, strict=True)) for own in heights]
    return Sketch(lines, heights.T.tolist(), float(-100 * start / widest), float(points.min()), float(points.max()))
