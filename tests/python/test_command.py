"""Runs examples/background.py as a user does."""

import os
import select
import shutil
import signal
import struct
import subprocess
import sys

import numpy as np
import support
from numpy.testing import assert_array_equal
from support import EXAMPLE, PHOTO, TIMEOUT, ffmpeg, read

FACE = np.s_[80:145, 195:255]
STARS = np.s_[0:100, 0:60]
SHUTTLE = np.s_[80:240, 370:460]
NO_DISPLAY = {**os.environ, "DISPLAY": "", "WAYLAND_DISPLAY": ""}


def detail(image):
    return (np.diff(image.astype(float), axis=1) ** 2).mean()


class Command(support.TestCase):
    def example(self, *arguments, **environment):
        return subprocess.run(
            [sys.executable, EXAMPLE, *arguments],
            cwd=self.folder,
            env={**NO_DISPLAY, **environment},
            capture_output=True,
            text=True,
            timeout=TIMEOUT,
        )

    def convert(self, source, output, *options):
        result = self.example(source, "--output", output, *options)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotRegex(result.stderr, "(?i)warning|critical")
        return read(self.folder / output)

    def assert_fails(self, arguments, cause, **environment):
        before = set(self.folder.iterdir())
        result = self.example(*arguments, **environment)
        self.assertIn(result.returncode, (1, 2))
        self.assertIn(cause, result.stderr)
        self.assertNotIn("Traceback", result.stderr)
        self.assertEqual(set(self.folder.iterdir()), before)

    def assert_only_the_person_is_sharp(self, frame):
        photo = read(PHOTO)[0]
        self.assertLess(support.difference(frame[FACE], photo[FACE]).mean(), 6)
        self.assertGreater(detail(frame[FACE]), 0.6 * detail(photo[FACE]))
        for area in STARS, SHUTTLE:
            self.assertLess(detail(frame[area]), 0.1 * detail(photo[area]))

    def test_a_photo_keeps_its_face_and_loses_its_background(self):
        (frame,) = self.convert(PHOTO, "out.png")
        self.assert_only_the_person_is_sharp(frame)
        assert_array_equal(frame[FACE], read(PHOTO)[0][FACE])
        (weaker,) = self.convert(PHOTO, "weaker.png", "--sigma", "2")
        self.assertGreater(detail(weaker[STARS]), 4 * detail(frame[STARS]))

    def test_a_jpeg_is_turned_upright(self):
        jpeg = ffmpeg("-i", PHOTO, "-vf", "transpose=cclock", "-q:v", "2", "-f", "mjpeg", "-")
        exif = b"Exif\0\0MM" + struct.pack(">HIHHHIHHI", 42, 8, 1, 0x112, 3, 1, 6, 0, 0)
        segment = struct.pack(">HH", 0xFFE1, len(exif) + 2) + exif
        (self.folder / "in.jpg").write_bytes(jpeg[:2] + segment + jpeg[2:])
        self.assert_only_the_person_is_sharp(self.convert("in.jpg", "out.jpg")[0])

    def test_a_video_with_sound_keeps_its_frames_and_is_turned_upright(self):
        stored, turned = self.folder / "stored.mp4", self.folder / "turned.mp4"
        inputs = ["-f", "lavfi", "-i", "sine", "-loop", "1", "-i", PHOTO, "-map", "0", "-map", "1"]
        ffmpeg(*inputs, "-t", "0.2", "-vf", "transpose=clock", "-crf", "12", stored)
        data = stored.read_bytes()
        # FFmpeg's option for the video track's matrix differs between its versions.
        matrix = data.rindex(b"tkhd") + 44
        quarter_turn = struct.pack(">5i", 0, -0x10000, 0, 0x10000, 0)
        turned.write_bytes(data[:matrix] + quarter_turn + data[matrix + 20 :])
        for output in "out.mp4", "out.mkv":
            with self.subTest(output):
                frames = self.convert(turned, output)
                self.assertEqual(len(frames), 5)
                for frame in frames:
                    self.assert_only_the_person_is_sharp(frame)

    def test_an_odd_size_can_be_encoded(self):
        frames = [np.zeros((35, 51, 3), np.uint8)] * 3
        clip = support.write(self.folder / "odd.mov", frames, *support.LOSSLESS)
        self.assertEqual(self.convert(clip, "out.mp4").shape, (3, 34, 50, 3))

    def test_names_stay_text(self):
        name = os.fsdecode(b'a ! fakesink name="$(b)" %d #?\xff')
        shutil.copy(PHOTO, self.folder / f"{name}.png")
        self.assertEqual(self.example(f"{name}.png", "--output", f"{name}.jpg").returncode, 0)
        output = (self.folder / f"{name}.jpg").rename(self.folder / "out.jpg")
        self.assert_only_the_person_is_sharp(read(output)[0])

    def test_bad_input_is_named_and_leaves_no_file(self):
        (self.folder / "empty.mp4").touch()
        (self.folder / "text.mp4").write_text("This is no video.\n" * 100)
        (self.folder / "cut.png").write_bytes(PHOTO.read_bytes()[:9000])
        ffmpeg("-f", "lavfi", "-i", "sine=d=0.1", self.folder / "sound.wav")
        output = ["--output", "out.png"]
        for arguments, cause in (
            (["missing.mp4", *output], "no file missing.mp4"),
            (["empty.mp4", *output], "no data"),
            (["text.mp4", *output], "text file"),
            (["cut.png", *output], "No valid frames"),
            (["sound.wav", *output], "no video"),
            (["--camera", "a ! b", *output], "'a ! b'"),
            ([PHOTO, "--output", "out.mp4"], ".png or .jpg"),
            (["text.mp4", "--output", "out.txt"], "must end in one of"),
            ([PHOTO, "--output", "missing/out.png"], "No such file or directory"),
            ([PHOTO, "--output-device", "text.mp4"], "no device text.mp4"),
            ([PHOTO, "--output-device", os.devnull], os.devnull),
            ([PHOTO, "--sigma", "0", *output], "from 1 to 1024"),
            ([PHOTO, "--sigma", "nan", *output], "from 1 to 1024"),
            ([PHOTO], "no display"),
        ):
            with self.subTest(arguments):
                self.assert_fails(arguments, cause, LC_ALL="C.UTF-8")

    def test_a_cut_file_is_named_whichever_element_notices_first(self):
        cut = self.folder / "cut.png"
        cut.write_bytes(PHOTO.read_bytes()[:9000])
        # The parser races decodebin, which wins in a few runs of a hundred.
        for _ in range(100):
            with self.assertRaisesRegex(support.background.Failure, "No valid frames"):
                support.blur(cut, lambda _: self.fail("A frame was decoded."))

    def test_a_display_that_cannot_be_opened_is_named(self):
        # On a console with no display server, kmssink would show the frames.
        only_windows = {"GST_PLUGIN_FEATURE_RANK": "kmssink:NONE"}
        self.assert_fails([PHOTO], "No window can be opened", DISPLAY="none", **only_windows)

    def test_a_file_is_not_overwritten(self):
        copy = shutil.copy(PHOTO, self.folder / "in.png")
        self.assert_fails([copy, "--output", copy], "File exists")
        self.assertEqual(copy.read_bytes(), PHOTO.read_bytes())

    def test_a_missing_plugin_is_named(self):
        self.assert_fails(
            [PHOTO, "--output", "out.png"],
            "no rustpostfx plugin",
            GST_PLUGIN_PATH_1_0="",
            GST_PLUGIN_SYSTEM_PATH_1_0="",
            GST_REGISTRY_1_0=os.devnull + "/none",
        )

    def test_ctrl_c_finishes_the_file(self):
        clip, output = self.folder / "long.mp4", self.folder / "out.mp4"
        ffmpeg("-f", "lavfi", "-i", "testsrc2=s=64x36:r=30:d=300", "-preset", "ultrafast", clip)
        process = self.start(sys.executable, EXAMPLE, clip, "--output", output)
        self.wait_until(lambda: output.exists() and output.stat().st_size > 1000)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(TIMEOUT), 0)
        self.assertIn(len(read(output)), range(1, 9000))

    def test_a_window_shows_a_photo_until_ctrl_c(self):
        screen = ["-displayfd", "1", "-noreset", "-screen", "0", "512x512x24"]
        server = self.start("Xvfb", *screen, stdout=subprocess.PIPE, text=True)
        self.assertTrue(select.select([server.stdout], [], [], TIMEOUT)[0])
        display = f":{server.stdout.readline().strip()}"
        # Other sinks choose a window size of their own.
        chosen = {"DISPLAY": display, "GST_PLUGIN_FEATURE_RANK": "ximagesink:MAX"}
        process = self.start(sys.executable, EXAMPLE, PHOTO, env={**NO_DISPLAY, **chosen})

        def screenshot():
            grab = ["-f", "x11grab", "-draw_mouse", "0", "-t", "0.1"]
            return read(display, options=grab)[0]

        self.wait_until(lambda: screenshot()[FACE].any())
        self.assert_only_the_person_is_sharp(screenshot())
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(TIMEOUT), 0)
