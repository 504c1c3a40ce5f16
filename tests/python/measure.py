"""Prints the figures of docs/python.md for examples/background.py at 1280×720."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import support
from support import Gst, background


def rate(folder):
    """Plays MJPEG in real time, as from a camera, up to where v4l2sink would be."""
    scene = support.Scene(720)
    shifts = (100 * np.sin(np.arange(60) * np.pi / 30)).astype(int)
    frames = [support.with_noise(scene.frame(scene.bricks, shift), 1, 3)[0] for shift in shifts]
    jpeg = ["-c:v", "mjpeg", "-pix_fmt", "yuvj422p", "-q:v", "4"]
    clip = support.write(folder / "camera.mkv", frames, "-vf", "loop=9:60", *jpeg)

    source = "filesrc name=source ! matroskademux ! identity name=camera sync=true ! decodebin"
    sink = background.LOOPBACK.replace("v4l2sink", "fakesink")
    pipeline = background.build(source, sink, True, background.Segmenter())
    pipeline.get_by_name("source").set_property("location", str(clip))
    pipeline.get_by_name("blur").set_property("sigma", 16)
    taken, shown = {}, {}

    def note(_, probe, times):
        times[probe.get_buffer().pts] = time.monotonic()
        return Gst.PadProbeReturn.OK

    for name, pad, times in (("camera", "src", taken), ("sink", "sink", shown)):
        pad = pipeline.get_by_name(name).get_static_pad(pad)
        pad.add_probe(Gst.PadProbeType.BUFFER, note, times)
    start = time.process_time()
    background.run(pipeline)
    cpu = (time.process_time() - start) / len(shown)

    per_second = (len(shown) - 1) / (max(shown.values()) - min(shown.values()))
    delays = [1000 * (shown[pts] - taken[pts]) for pts in shown]
    print(f"{len(shown)} of {len(taken)} frames, {per_second:.1f} a second")
    print(f"CPU time: {1000 * cpu:.1f} ms a frame")
    median, high = np.percentile(delays, [50, 99])
    print(f"Delay: median {median:.0f} ms, 99th percentile {high:.0f} ms")


def outline(folder):
    scene = support.Scene(720)
    plain = support.write(folder / "plain.png", [scene.frame(scene.plain)])
    noisy = support.with_noise(scene.frame(scene.bricks), 40)
    still = support.write(folder / "still.mkv", noisy, *support.LOSSLESS)
    shifts = range(-180, 180, 12)
    frames = [scene.frame(scene.bricks, shift) for shift in shifts]
    moving = support.write(folder / "moving.mkv", frames, *support.LOSSLESS)

    for name, segmenter, isolate in (
        ("The example", background.Segmenter, True),
        ("The model's own mask, without isolate", support.model_alone, False),
    ):
        print(name)
        result = support.blur(plain, segmenter(), isolate=isolate)[0]
        halo = support.difference(result, scene.plain)[scene.around(4, 20)].mean()
        print(f"  Halo: {halo:.2f} codes")
        masks = support.masks(still, segmenter())
        print(f"  Flicker: {100 * support.flicker(masks):.2f}% a frame")
        rim = support.stretch(masks[-1], scene)[~scene.inside].sum() / scene.around(0, 1).sum()
        print(f"  Rim: {rim:.1f} pixels")
        mask = support.stretch(support.masks(moving, segmenter())[-1], scene)
        behind = scene.around(8, 60, shifts[-1]) & np.roll(scene.inside, shifts[-5], 1)
        print(f"  Trail: {100 * mask[behind].mean():.1f}% sharp")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", choices=["rate", "outline"])
    measure = {"rate": rate, "outline": outline}[parser.parse_args().figures]
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder))
