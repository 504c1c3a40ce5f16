#!/usr/bin/env python3
"""Blurs everything but the people in a camera's picture, a video or a photo."""

# docs/python.md says what to install.

import argparse
import os
import signal
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path

import gi
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

gi.require_version("Gst", "1.0")
from gi.repository import GLib, Gst

Image = NDArray[np.uint8]
Floats = NDArray[np.float32]

WHEEL = Path(sys.prefix, "mediapipe-0.10.21-cp311-cp311-manylinux_2_28_x86_64.whl")
MODEL = "mediapipe/modules/selfie_segmentation/selfie_segmentation_landscape.tflite"
WIDTH, HEIGHT = 256, 144  # The model's size. Rows of this width need no padding.
LOW, HIGH = 0.4, 0.8  # The model's confidence up to which a pixel is blurred, and from which sharp.

# Many cameras reach 720p at 30 frames a second only as JPEG.
CAMERA = """v4l2src name=source ! capsfilter caps="
    video/x-raw,width=1280,height=720,framerate=30/1;
    image/jpeg,width=1280,height=720,framerate=30/1;
    video/x-raw,framerate=[24/1,60/1]; image/jpeg; video/x-raw" ! decodebin"""
FILE = "filesrc name=source ! decodebin"
PHOTO = f"{FILE} ! imagefreeze ! video/x-raw,framerate=30/1"

# With the longest `timeout` and a day's latency, a frame always waits for its own mask: an older
# one would show the background where a person has just been. So no sink may sync to the clock.
BLUR = f"""videoconvert ! videoflip video-direction=auto
    ! queue name=input max-size-buffers=1 ! tee name=t
    t. ! videoscale method=bilinear2 add-borders=false ! videoconvert
       ! video/x-raw,format=RGB,width={WIDTH},height={HEIGHT}
       ! appsink name=frames emit-signals=true sync=false async=false
    t. ! queue max-size-buffers=1 ! m.video
    appsrc name=masks format=time is-live=true min-latency={86_400 * 10**9}
        caps=video/x-raw,format=GRAY8,width={WIDTH},height={HEIGHT} ! m.mask
    rustpostfxmask name=m timeout={GLib.MAXUINT}
       ! rustpostfx name=blur invert-regions=true isolate=true"""

WINDOW = "videoconvert ! autovideosink name=window sync=false"
# Browsers take YUY2 from any camera. v4l2loopback has too few buffers to lend them upstream.
LOOPBACK = """videoscale ! rustpostfx mode=none backend=cpu
    ! video/x-raw,format=YUY2,colorimetry=2:4:7:1,width=[2,16384,2],pixel-aspect-ratio=1/1
    ! identity drop-allocation=true ! v4l2sink name=sink sync=false"""
H264 = """videoconvertscale ! video/x-raw,format=I420,width=[2,16384,2],height=[2,16384,2]
    ! x264enc speed-preset=veryfast pass=qual quantizer=18 bitrate=50000"""
ENCODERS = {
    ".mp4": f"{H264} ! mp4mux",
    ".mkv": f"{H264} ! matroskamux",
    ".png": "videoconvert ! pngenc snapshot=true",
    ".jpg": "videoconvert ! jpegenc snapshot=true quality=95",
}


class Failure(Exception):
    """An error whose text is for the user."""


class Segmenter:
    """Makes a mask that is white where people are, for each RGB frame of one stream."""

    def __init__(self) -> None:
        try:
            with zipfile.ZipFile(WHEEL) as wheel:
                self.model = Interpreter(model_content=wheel.read(MODEL), num_threads=1)
        except (OSError, zipfile.BadZipFile) as error:
            raise Failure(f"The model cannot be read; see docs/python.md. {error}") from error
        self.model.allocate_tensors()
        # Running means. No pixel is near -1, so the first frame replaces both.
        self.scene = np.full((HEIGHT, WIDTH, 3), -1, np.float32)
        self.person = np.zeros((HEIGHT, WIDTH), np.float32)

    def __call__(self, frame: Image) -> Image:
        scene = np.divide(frame, 255, dtype=np.float32)
        person = self.predict(scene)
        # A mean over frames stops flicker, but trails behind whatever moves. So a pixel's mask
        # follows the model only as fast as the picture changes there.
        change = local_mean(np.abs(scene - self.scene))
        rate = np.clip(10 * change - 0.1, 0.05, 1)
        self.scene += rate[..., None] * (scene - self.scene)
        self.person += rate * (person - self.person)
        # Where the model sees nobody, the past must not keep the background sharp.
        self.person = np.minimum(self.person, person + LOW)
        return np.interp(self.person, [LOW, HIGH], [0, 255]).astype(np.uint8)

    def predict(self, scene: Floats) -> Floats:
        self.model.set_tensor(self.model.get_input_details()[0]["index"], scene[None])
        self.model.invoke()
        output = self.model.get_tensor(self.model.get_output_details()[0]["index"])
        return np.reshape(output, (HEIGHT, WIDTH))


def local_mean(image: Floats) -> Floats:
    """The mean of all channels in the 5×5 pixels around each pixel."""
    padded = np.pad(np.einsum("yxc->yx", image), 2, mode="edge")
    rows = np.sum([padded[y : y + HEIGHT] for y in range(5)], axis=0)
    return np.asarray(np.sum([rows[:, x : x + WIDTH] for x in range(5)], axis=0) / (5 * 5 * 3))


def push_mask(
    frames: Gst.Element, masks: Gst.Element, segment: Callable[[Image], Image]
) -> Gst.FlowReturn:
    try:
        sample = frames.emit("pull-sample")
        if sample is None:
            return Gst.FlowReturn.FLUSHING
        frame = sample.get_buffer()
        if frame.pts == Gst.CLOCK_TIME_NONE:
            raise Failure("It has no timestamp.")
        pixels = np.frombuffer(frame.extract_dup(0, frame.get_size()), np.uint8)
        mask = Gst.Buffer.new_wrapped(segment(pixels.reshape(HEIGHT, WIDTH, 3)).tobytes())
        # With a duration, the mask would also cover a next frame that comes early.
        mask.pts = sample.get_segment().to_running_time(Gst.Format.TIME, frame.pts)
        return Gst.FlowReturn(masks.emit("push-buffer", mask))
    except Exception as error:  # PyGObject would print it and return OK.
        reason = GLib.Error(f"A frame could not be segmented. {error}")
        frames.post_message(Gst.Message.new_error(frames, reason, ""))
        return Gst.FlowReturn.ERROR


def build(source: str, sink: str, is_live: bool, segment: Callable[[Image], Image]) -> Gst.Pipeline:
    """`source` and `sink` are pipeline descriptions, so they must hold no text of the user's."""
    if not Gst.ElementFactory.find("rustpostfxmask"):
        raise Failure("There is no rustpostfx plugin. Run scripts/install, or set GST_PLUGIN_PATH.")
    description = f"{source} ! {BLUR} ! {sink}"
    pipeline = Gst.parse_launch_full(description, None, Gst.ParseFlags.FATAL_ERRORS)
    if is_live:  # Frames are dropped before the tee, so none loses its mask.
        Gst.util_set_object_arg(pipeline.get_by_name("input"), "leaky", "downstream")
    masks = pipeline.get_by_name("masks")
    pipeline.get_by_name("frames").connect("new-sample", push_mask, masks, segment)
    return pipeline


def check(message: Gst.Message) -> None:
    if message.type == Gst.MessageType.ERROR:
        error, details = message.parse_error()
        # For a file that ends within its first frame, decodebin may speak before the parser does,
        # and then only of "a general stream error".
        if "all streams without buffers" in (details or ""):
            raise Failure("No valid frames found before end of stream")
        # The first line of the details is a place in GStreamer's code.
        raise Failure("\n".join([error.message, *(details or "").splitlines()[1:]]))
    if message.type == Gst.MessageType.WARNING:
        warning, _ = message.parse_warning()
        if warning.matches(Gst.ParseError.quark(), Gst.ParseError.DELAYED_LINK):
            raise Failure("The input has no video that GStreamer can decode.")
        if message.src.name == "window":  # autovideosink would go on, and discard the frames.
            raise Failure(f"No window can be opened. {warning.message}")
        print(f"Warning: {warning.message}", file=sys.stderr)


def run(pipeline: Gst.Pipeline) -> None:
    """Plays to the end, an error or Ctrl-C."""

    def finish(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        # Sent to the pipeline, EOS would end the masks before the last frames have theirs.
        pipeline.get_by_name("input").get_static_pad("sink").send_event(Gst.Event.new_eos())

    try:
        pipeline.set_state(Gst.State.PLAYING)  # A failure also posts an error.
        signal.signal(signal.SIGINT, finish)
        while True:
            # Python handles a signal only between calls.
            if message := pipeline.get_bus().timed_pop(100 * Gst.MSECOND):
                if message.type == Gst.MessageType.EOS:
                    return
                check(message)
    finally:
        pipeline.set_state(Gst.State.NULL)


def set_rank(name: str, rank: int) -> None:
    if factory := Gst.ElementFactory.find(name):
        factory.set_rank(rank)


def is_photo(file: Path) -> bool:
    return file.suffix.lower() in (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff")


def choose_source(file: Path | None, is_live: bool) -> str:
    if file is None:
        return CAMERA
    if not file.is_file():
        raise Failure(f"There is no file {file}. To name a camera, use --camera.")
    if is_photo(file):
        set_rank("jpegparse", Gst.Rank.PRIMARY + 1)  # Only this element reads a JPEG's orientation.
    if is_live:
        return f"{PHOTO if is_photo(file) else FILE} ! videoconvert ! clocksync sync-to-first=true"
    return FILE


def choose_sink(file: Path | None, device: Path | None) -> str:
    if file:
        if file.suffix.lower() not in ENCODERS:
            raise Failure(f"The output's name must end in one of {', '.join(ENCODERS)}.")
        return f"{ENCODERS[file.suffix.lower()]} ! filesink name=sink"
    if device:
        if not device.is_char_device():
            raise Failure(f"There is no device {device}. Load v4l2loopback; see docs/python.md.")
        return LOOPBACK
    if not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        raise Failure("There is no display. Use --output or --output-device.")
    set_rank("dfbvideosink", Gst.Rank.NONE)  # It crashes when the display cannot be opened.
    return WINDOW


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    source, sink = parser.add_mutually_exclusive_group(), parser.add_mutually_exclusive_group()
    source.add_argument("input", nargs="?", type=Path, help="a video or photo, not the camera")
    source.add_argument("--camera", default="/dev/video0", help="default: %(default)s")
    sink.add_argument("--output", type=Path, help=f"a new file: {', '.join(ENCODERS)}")
    sink.add_argument("--output-device", type=Path, help="a v4l2loopback device")
    parser.add_argument("--sigma", type=float, default=16, help="in pixels; default: %(default)s")
    args = parser.parse_args()
    if not 1 <= args.sigma <= 1024:
        parser.error("--sigma must be from 1 to 1024")
    if args.input and args.output and is_photo(args.input) and not is_photo(args.output):
        parser.error("a photo's --output must end in .png or .jpg")
    return args


def main(args: argparse.Namespace) -> None:
    Gst.init([])
    is_live = not (args.input and args.output)
    source = choose_source(args.input, is_live)
    sink = choose_sink(args.output, args.output_device)
    pipeline = build(source, sink, is_live, Segmenter())

    element = pipeline.get_by_name
    element("blur").set_property("sigma", args.sigma)
    if args.input:  # A URI can hold a name that is not UTF-8, and a property cannot.
        element("source").set_uri(args.input.absolute().as_uri())
    else:
        element("source").set_property("device", args.camera)
    if args.output:
        element("sink").set_uri(args.output.absolute().as_uri())
        args.output.touch(exist_ok=False)
    elif args.output_device:
        element("sink").set_property("device", str(args.output_device))

    try:
        run(pipeline)
    finally:
        if args.output and args.output.stat().st_size == 0:
            args.output.unlink()


if __name__ == "__main__":
    try:
        main(parse_arguments())
    except (Failure, OSError, UnicodeError) as error:
        sys.exit(str(error))
    except GLib.Error as error:
        sys.exit(error.message)
    except KeyboardInterrupt:
        sys.exit(130)
