"""The example's pipeline, with stand-ins for the camera, the model and the loopback device."""

import itertools
import os
import signal
import time

import numpy as np
import support
from support import COLLECT, Gst, background

SIZE = "video/x-raw,format=RGB,width=64,height=36,framerate=30/1"
CAMERA = f"videotestsrc is-live=true pattern=white ! {SIZE}"


class Alternating:
    """Sees a person everywhere in every other frame, and calls `event` before the fifth."""

    def __init__(self, event):
        self.event, self.calls = event, itertools.count()

    def __call__(self, frame):
        call = next(self.calls)
        if call == 4:
            self.event()
        return np.full(frame.shape[:2], call % 2 * 255, np.uint8)


def ctrl_c():
    os.kill(os.getpid(), signal.SIGINT)


class Live(support.TestCase):
    def build(self, source, event):
        pipeline = background.build(source, COLLECT, True, Alternating(event))
        Gst.util_set_object_arg(pipeline.get_by_name("blur"), "mode", "fill")
        self.frames = support.collect(pipeline)
        return pipeline

    def assert_each_frame_had_its_own_mask(self):
        shown = [frame.mean() for frame in self.frames]
        self.assertEqual(shown, [index % 2 * 255 for index in range(len(shown))])

    def test_frames_wait_for_a_stalled_segmenter_and_through_ctrl_c(self):
        def stall():
            ctrl_c()
            time.sleep(3.5)  # Longer than the default `timeout` of rustpostfxmask.

        # The frame then reaches rustpostfxmask before its mask is made, as it may at any time.
        pipeline = self.build(CAMERA, stall)
        tee = pipeline.get_by_name("t")
        scaler = tee.get_static_pad("src_0").get_peer().get_parent()
        queue = Gst.ElementFactory.make("queue", None)
        pipeline.add(queue)
        tee.get_static_pad("src_0").unlink(scaler.get_static_pad("sink"))
        tee.link_pads("src_0", queue, "sink")
        queue.link(scaler)
        support.play(pipeline)
        self.assertGreaterEqual(len(self.frames), 5)
        self.assert_each_frame_had_its_own_mask()

    def test_a_slow_segmenter_drops_frames_and_does_not_hold_up_the_camera(self):
        source = CAMERA.replace("!", "num-buffers=60 !") + " ! identity name=camera"
        taken = []
        pipeline = self.build(source, lambda: self.wait_until(lambda: len(taken) == 60))
        pipeline.get_by_name("camera").connect("handoff", lambda *_: taken.append(None))
        support.play(pipeline)
        self.assertIn(len(self.frames), range(5, 8))
        self.assert_each_frame_had_its_own_mask()

    def test_a_failed_segmenter_stops_the_stream_before_its_frame(self):
        def fail():
            self.wait_until(lambda: len(self.frames) >= 4)
            raise RuntimeError("It broke.")

        with self.assertRaisesRegex(background.Failure, "could not be segmented. It broke."):
            support.play(self.build(CAMERA, fail))
        self.assertEqual(len(self.frames), 4)
        self.assert_each_frame_had_its_own_mask()

    def test_a_frame_with_no_timestamp_is_refused(self):
        pipeline = self.build(f"appsrc name=source format=time caps={SIZE}", ctrl_c)
        frame = Gst.Buffer.new_wrapped(bytes(64 * 36 * 3))
        source = pipeline.get_by_name("source")
        source.emit("push-buffer", frame)
        source.emit("push-buffer", frame)
        with self.assertRaisesRegex(background.Failure, "no timestamp"):
            support.play(pipeline)

    def test_cameras_reach_the_loopback_sink_as_yuy2(self):
        sink = background.LOOPBACK.replace("v4l2sink", "fakesink signal-handoffs=true")
        for offer, size in (
            ("video/x-raw,format=YUY2", (1280, 720)),
            ("video/x-raw,format=Y42B,width=1280,height=720 ! jpegenc", (1280, 720)),
            ("video/x-raw,format=NV12,width=320,height=240,framerate=15/1", (320, 240)),
        ):
            with self.subTest(offer):
                camera = f"videotestsrc is-live=true num-buffers=1 ! {offer}"
                source = background.CAMERA.replace("v4l2src name=source", camera)
                pipeline = background.build(source, sink, True, background.Segmenter())
                caps = []
                pipeline.get_by_name("sink").connect(
                    "handoff", lambda _, __, pad: caps.append(pad.get_current_caps())
                )
                support.play(pipeline)
                fields = map(caps[0].get_structure(0).get_value, ("format", "width", "height"))
                self.assertEqual(list(fields), ["YUY2", *size])
