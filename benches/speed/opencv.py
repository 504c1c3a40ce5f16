"""Prints OpenCV's frames per second on both planes of NV12: opencv.py KIND AMOUNT WIDTH HEIGHT"""

import math
import sys
import time
from collections.abc import Callable

import cv2
import numpy

SECONDS: float = 0.5


def job(kind: str, plane: numpy.ndarray, distance: float) -> Callable[[], object]:
    target, side = plane.copy(), 2 * math.ceil(distance) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    weights = (disc / disc.sum()).astype(numpy.float32)
    # The bilateral filter takes no image of two channels.
    channels, diameter = cv2.split(plane), 2 * math.ceil(2 * distance) + 1
    jobs: dict[str, Callable[[], object]] = {
        "gaussian": lambda: cv2.GaussianBlur(plane, (0, 0), distance, target),
        "box": lambda: cv2.blur(plane, (side, side), target),
        "disc": lambda: cv2.filter2D(plane, -1, weights, target),
        "median": lambda: [cv2.medianBlur(channel, side) for channel in channels],
        "bilateral": lambda: [cv2.bilateralFilter(channel, diameter, 25.5, distance) for channel in channels],
        "canny": lambda: plane.ndim == 2 and cv2.Canny(plane, 0.2 * 219, 0.5 * 219, target, L2gradient=True),
    }
    return jobs[kind]


def main() -> None:
    kind = sys.argv[1]
    amount, width, height = map(int, sys.argv[2:])
    noise = numpy.random.default_rng(0)
    luma = noise.integers(0, 256, (height, width), numpy.uint8)
    chroma = noise.integers(0, 256, (height // 2, width // 2, 2), numpy.uint8)
    planes = [job(kind, luma, amount), job(kind, chroma, amount / 2)]

    def filter_frame() -> None:
        for filter_plane in planes:
            filter_plane()

    filter_frame()
    start, frames = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < SECONDS:
        filter_frame()
        frames += 1
    print(frames / elapsed)


if __name__ == "__main__":
    main()
