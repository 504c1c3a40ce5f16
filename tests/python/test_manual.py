"""The code of docs/python.md, and its traps."""

import subprocess
import sys
import unittest
from pathlib import Path

BOTH = ("plain", "overrides")
BOX = "8000 pixels from 40,40 to 139,119"


class Manual(unittest.TestCase):
    def check(self, code, expected, modes=BOTH):
        for mode in modes:
            with self.subTest(code=code, mode=mode):
                result = subprocess.run(
                    [sys.executable, Path(__file__).with_name("manual.py"), mode, code],
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                    timeout=60,
                )
                self.assertRegex(result.stdout, expected)

    def check_regions(self, code, *arguments):
        self.check(f"launch(f'{{SOURCE}} ! {{FILL}}'); {code}; report()", *arguments)

    def test_arrays_of_any_width_match_a_mean_in_float64(self):
        code = """
random = np.random.default_rng(31)
for width in [1, 2, 3, 4, 5, 33, 451]:
    for channels in [(), (1,), (3,), (4,)]:
        # Every second column, so that the array is not contiguous.
        image = random.integers(0, 256, (7, 2 * width, *channels), np.uint8)[:, ::2]
        if channels == (4,):
            image[..., 3] = 255
        around = np.pad(image.astype(float), [(1, 1)] * 2 + [(0, 0)] * len(channels), "symmetric")
        mean = sum(around[y : y + 7, x : x + width] for y in range(3) for x in range(3)) / 9
        result = filter_array(image, mode="box", radius=1)
        assert result.shape == image.shape and abs(result - mean).max() <= 1, (width, channels)
assert len(np.unique(filter_array(image[:, :32, 0], mode="pixelate", block_size=32))) == 1
print("matches")"""
        self.check(code, "^matches$")

    def test_a_wrong_array_or_setting_raises(self):
        image = "np.zeros((4, 4), np.uint8)"
        self.check("filter_array(np.zeros((4, 4)))", "ValueError: The image must be uint8")
        self.check(f"filter_array({image}, nonesuch=1)", "TypeError.*nonesuch")
        self.check(f"filter_array({image}, mode='nonesuch')", "TypeError")
        self.check(f"filter_array({image}, mode='median', radius=17)", "Error.*limit of 16")
        self.check(f"filter_array({image}, sigma=-1)", "ValueError: sigma=-1 is out of range")
        self.check(f"filter_array({image}, mode='fill', fill_color=0xff0000)", "Error.*no opacity")

    def test_setting_regions(self):
        self.check_regions("set_regions(blur, [(40, 39.9, 100, 80)])", f"^{BOX}$")
        two = "set_regions(blur, [(-5, -5, 10, 10), (20, 20, 2, 2)])"
        self.check_regions(two, "^29 pixels from 0,0 to 21,21$")
        self.check_regions("exec(AS_ARRAY)", f"^{BOX}$", ["overrides"])

    def test_the_traps_of_regions(self):
        self.check_regions("exec(AS_ARRAY)", "TypeError", ["plain"])
        self.check_regions("blur.set_property('regions', [[1, 2, 3, 4]])", "TypeError")
        text = "blur.set_property('regions', '<<1,2,3,4>>')"
        self.check_regions(text, "TypeError", ["plain"])
        self.check_regions(text, "Entry . of regions", ["overrides"])
        as_text = "set_regions(blur, [(40, 40, 100, 80)])"
        as_text += "; Gst.util_set_object_arg(blur, 'regions', %r)"
        self.check_regions(as_text % "<<1.5,2,3,4>>", "Entry . of regions")
        self.check_regions(as_text % "[[1, 2, 3, 4]]", f"^{BOX}$")
        emptied = "set_regions(blur, [(1, 2, 3, 4)]); set_regions(blur, [])"
        self.check_regions(emptied, "^22400 pixels")

    def test_attaching_boxes(self):
        code = """
first = launch(SOURCE)
sample = pull(first)
launch(f'appsrc name=source format=time handle-segment-change=true ! {FILL} roi-type=face')
push_with_boxes(pipeline.get_by_name('source'), sample, %r)
report()
first.set_state(Gst.State.NULL)"""
        self.check(code % [(40, 40, 100, 80)], f"^{BOX}$")
        self.check(code % [(-4, -6, 10, 10), (-20, 0, 10, 10)], "^24 pixels from 0,0 to 5,3$")

    def test_the_traps_of_boxes(self):
        self.check("add_box(Gst.Buffer.new(), x=-1)", "OverflowError")
        raising = """
launch(f'{SOURCE} ! identity name=detector ! {FILL} roi-type=face')
pipeline.get_by_name('detector').connect('handoff', lambda *_: 1 / 0)
report()"""
        self.check(raising, "(?s)ZeroDivisionError.*unfiltered")
        probing = """
launch(f'{SOURCE} ! {FILL} roi-type=face')
probe = lambda _, info: add_box(info.get_buffer()) or Gst.PadProbeReturn.OK
blur.get_static_pad('sink').add_probe(Gst.PadProbeType.BUFFER, probe)
report()"""
        self.check(probing, "gst_buffer_is_writable", ["plain"])
