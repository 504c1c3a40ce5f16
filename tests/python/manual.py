"""Runs the code of docs/python.md, and then the statements of the second argument.

The first is `overrides` or `plain`. Either choice lasts for a whole process.
"""

import re
import resource
import sys
from pathlib import Path

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
if sys.argv[1] == "plain":
    sys.modules["gi.overrides.Gst"] = sys.modules["gi.overrides.GstVideo"] = None

page = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
filtering, as_text, AS_ARRAY, attaching = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
exec(filtering)
exec(attaching)
exec(as_text)

from gi.repository import Gst, GstVideo

WIDTH = 160
CAPS = f"video/x-raw,format=GRAY8,width={WIDTH},height=140"
SOURCE = f"videotestsrc pattern=white num-buffers=1 ! {CAPS}"
FILL = "rustpostfx name=blur mode=fill roi-margin=0 backend=cpu"


def launch(description):
    global pipeline, blur
    pipeline = Gst.parse_launch(f"{description} ! appsink name=sink sync=false")
    blur = pipeline.get_by_name("blur")
    return pipeline


def pull(pipeline):
    pipeline.set_state(Gst.State.PLAYING)
    sink = pipeline.get_by_name("sink")
    for _ in range(300):
        if sample := sink.emit("try-pull-sample", 100 * Gst.MSECOND):
            return sample
        if message := pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
            pipeline.set_state(Gst.State.NULL)
            sys.exit(message.parse_error()[0].message)
    sys.exit("No frame came.")


def report():
    """Prints the box around what was filled."""
    buffer = pull(pipeline).get_buffer()
    pixels = buffer.extract_dup(0, buffer.get_size())
    filled = [divmod(index, WIDTH) for index, code in enumerate(pixels) if code < 128]
    pipeline.set_state(Gst.State.NULL)
    if filled:
        (top, left), (bottom, right) = filled[0], filled[-1]
        print(f"{len(filled)} pixels from {left},{top} to {right},{bottom}")
    else:
        print("unfiltered")


def add_box(buffer, x=0):
    GstVideo.buffer_add_video_region_of_interest_meta(buffer, "face", x, 0, 10, 10)


exec(sys.argv[2])
