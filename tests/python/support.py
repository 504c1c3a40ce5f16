"""Scenes with a known outline, and ways to run the example on them."""

import faulthandler
import functools
import os
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples/background.py"
PHOTO = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "test-data/astronaut.png"
TIMEOUT = 60
LOSSLESS = ("-c:v", "png", "-compression_level", "0")

sys.dont_write_bytecode = True
sys.path.insert(0, str(EXAMPLE.parent))
import background
from background import Gst

Gst.init([])

# Model-labelled corners of the head and shoulders in the photo. Scenes are cut along them, so the
# outline in a scene is exact.
OUTLINE = """32,338 43,305 51,264 66,244 92,226 113,205 115,188 128,170 148,155 168,149 185,149
    183,134 175,128 171,119 160,108 154,90 154,64 165,49 187,37 199,25 222,16 250,19 275,30 292,52
    300,80 298,103 289,120 277,134 268,139 263,153 255,168 255,174 275,188 293,210 304,238 322,250
    340,268 349,288 358,310 363,338"""


class TestCase(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        # This also ends a wait inside GStreamer, which no exception could.
        faulthandler.dump_traceback_later(3 * TIMEOUT, exit=True, file=sys.__stderr__)
        self.addCleanup(faulthandler.cancel_dump_traceback_later)

    def start(self, *command, **options):
        process = self.enterContext(subprocess.Popen(command, **options))
        self.addCleanup(process.wait, TIMEOUT)
        self.addCleanup(process.terminate)
        return process

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not condition():
            self.assertLess(time.monotonic(), deadline, "The wait timed out.")
            time.sleep(0.05)


def ffmpeg(*arguments, data=b""):
    command = ["ffmpeg", "-v", "error", *arguments]
    return subprocess.run(
        command, input=data, stdout=subprocess.PIPE, timeout=TIMEOUT, check=True
    ).stdout


def read(path, filters="null", options=()):
    """Every frame of a file in RGB, as a player shows it."""
    images = ["-vsync", "passthrough", "-c:v", "ppm", "-pix_fmt", "rgb24", "-f", "image2pipe"]
    data = ffmpeg(*options, "-i", path, "-vf", filters, *images, "-")
    width, height = map(int, data[:32].split()[1:3])
    size = width * height * 3
    records = np.frombuffer(data, np.uint8).reshape(-1, data.index(b"\n255\n") + 5 + size)
    return records[:, -size:].reshape(-1, height, width, 3)


def write(path, frames, *options):
    height, width, _ = frames[0].shape
    raw = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{width}x{height}", "-r", "30"]
    ffmpeg(*raw, "-i", "-", *options, path, data=np.stack(frames).tobytes())
    return path


class Scene:
    """The person of the photo in front of a wall, at 16:9."""

    def __init__(self, height):
        self.height, self.width = height, height * 16 // 9
        self.person, self.inside = cut_out(self.width, height)
        self.plain = np.full_like(self.person, (150, 170, 190))
        y, x = np.mgrid[:height, : self.width] * 360 // height
        is_mortar = (y % 20 < 2) | ((x + y // 20 * 24) % 48 < 2)
        self.bricks = np.where(is_mortar[..., None], self.plain // 2, self.plain)

    def frame(self, wall, shift=0):
        person, inside = (np.roll(image, shift, 1) for image in (self.person, self.inside))
        return np.where(inside[..., None], person, wall)

    def around(self, near, far, shift=0):
        """The pixels from `near` to `far` outside the outline."""
        return np.roll(grow(self.inside, far) & ~grow(self.inside, near), shift, 1)


@functools.cache
def cut_out(width, height):
    scale, left = height / 338, width // 6
    filters = f"crop=400:338:0:0,scale={round(400 * scale)}:{height},pad={width}:{height}:{left}:0"
    corners = np.array([pair.split(",") for pair in OUTLINE.split()], float) * scale + (left, 0)
    y, x = np.mgrid[:height, :width] + 0.5
    inside = np.zeros((height, width), bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, 0)):
        if y0 != y1:
            inside ^= ((y0 < y) != (y1 < y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
    return read(PHOTO, filters)[0], inside


def grow(area, pixels):
    for _ in range(pixels):
        padded = np.pad(area, 1)
        area = area | padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]
    return area


def with_noise(frame, count, sigma=6):
    random = np.random.default_rng(1)
    noises = (random.standard_normal(frame.shape, np.float32) * sigma for _ in range(count))
    return [(frame + noise).clip(0, 255).astype(np.uint8) for noise in noises]


def difference(a, b):
    return np.abs(a.astype(np.float32) - b).mean(-1)


def model_alone():
    """A segmenter with nothing after the model."""
    predict = background.Segmenter().predict
    return lambda frame: (predict(frame / np.float32(255)) * 255).astype(np.uint8)


COLLECT = "videoconvert ! video/x-raw,format=RGB ! appsink name=sink sync=false wait-on-eos=false"


def collect(pipeline):
    """A list that fills with the frames that reach `COLLECT`."""
    frames = []

    def append(sink):
        sample = sink.emit("pull-sample")
        buffer, height = sample.get_buffer(), sample.get_caps().get_structure(0).get_value("height")
        data = buffer.extract_dup(0, buffer.get_size())
        frames.append(np.frombuffer(data, np.uint8).reshape(height, -1, 3))
        return Gst.FlowReturn.OK

    sink = pipeline.get_by_name("sink")
    sink.set_property("emit-signals", True)
    sink.connect("new-sample", append)
    return frames


def play(pipeline):
    handler = signal.getsignal(signal.SIGINT)
    try:
        background.run(pipeline)
    finally:
        signal.signal(signal.SIGINT, handler)


def blur(path, segment=None, **properties):
    """The frames of a file after the example's pipeline, with no encoder."""
    pipeline = background.build(background.FILE, COLLECT, False, segment or background.Segmenter())
    pipeline.get_by_name("source").set_property("location", str(path))
    for name, value in {"sigma": 16, **properties}.items():
        pipeline.get_by_name("blur").set_property(name, value)
    frames = collect(pipeline)
    play(pipeline)
    return np.stack(frames)


def masks(path, segment=None):
    """The mask of each frame of a file, from 0 to 1."""
    segment, made = segment or background.Segmenter(), []

    def record(frame):
        made.append(segment(frame))
        return made[-1]

    blur(path, record)
    return np.stack(made) / np.float32(255)


def stretch(mask, scene):
    y, x = np.ogrid[: scene.height, : scene.width]
    return mask[y * mask.shape[0] // scene.height, x * mask.shape[1] // scene.width]


def flicker(masks):
    """The mean change between frames on the outline, once the mask has settled."""
    masks = masks[10:]
    is_person = masks.mean(0) > 0.5
    outline = grow(is_person, 1) & grow(~is_person, 1)
    return np.abs(np.diff(masks, axis=0))[:, outline].mean()
