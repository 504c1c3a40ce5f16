"""Prints OpenCV's frames per second on both planes of NV12: opencv.py gaussian|box AMOUNT WIDTH HEIGHT"""

import sys
import time

import cv2
import numpy

SECONDS: float = 0.5


def main() -> None:
    kind = sys.argv[1]
    amount, width, height = map(int, sys.argv[2:])
    noise = numpy.random.default_rng(0)
    luma = noise.integers(0, 256, (height, width), numpy.uint8)
    chroma = noise.integers(0, 256, (height // 2, width // 2, 2), numpy.uint8)
    planes = [(luma, luma.copy(), amount), (chroma, chroma.copy(), amount // 2)]

    def filter_frame() -> None:
        for source, target, distance in planes:
            if kind == "box":
                cv2.blur(source, (2 * distance + 1, 2 * distance + 1), target)
            else:
                cv2.GaussianBlur(source, (0, 0), distance, target)

    filter_frame()
    start, frames = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < SECONDS:
        filter_frame()
        frames += 1
    print(frames / elapsed)


if __name__ == "__main__":
    main()
