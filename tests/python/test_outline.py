"""Halo, flicker and trails. Each test shows that its scene has the fault without the remedy."""

from unittest import mock

import numpy as np
import support
from support import background


class Outline(support.TestCase):
    def setUp(self):
        super().setUp()
        self.scene = support.Scene(360)

    def clip(self, frames):
        return support.write(self.folder / "clip.mov", frames, *support.LOSSLESS)

    def test_the_person_leaves_no_halo_on_the_wall(self):
        clip = self.clip([self.scene.frame(self.scene.plain)])

        def halo(**properties):
            error = support.difference(support.blur(clip, **properties)[0], self.scene.plain)
            return error[self.scene.around(2, 10)].mean()

        self.assertLess(halo(), 2)
        self.assertGreater(halo(isolate=False), 10)

    def test_noise_does_not_move_the_outline(self):
        clip = self.clip(support.with_noise(self.scene.frame(self.scene.bricks), 20))
        self.assertLess(support.flicker(support.masks(clip)), 0.003)
        self.assertGreater(support.flicker(support.masks(clip, support.model_alone())), 0.01)

    def test_the_mask_keeps_up_with_a_moving_person(self):
        clip = self.clip([self.scene.frame(self.scene.bricks, shift) for shift in (-30, -15, 0)])
        first, _, last = (support.stretch(mask, self.scene) for mask in support.masks(clip))
        was_inside = np.roll(self.scene.inside, -30, 1)
        left = self.scene.around(4, 30) & was_inside
        entered = ~support.grow(~self.scene.inside, 4) & ~was_inside
        self.assertGreater(first[left].mean(), 0.9)
        self.assertLess(last[left].mean(), 0.02)
        self.assertGreater(last[entered].mean(), 0.95)

    def test_nothing_stays_sharp_where_the_model_sees_nobody(self):
        segment = background.Segmenter()
        shape = (background.HEIGHT, background.WIDTH)
        frame = np.zeros((*shape, 3), np.uint8)
        predictions = [np.ones(shape, np.float32), np.zeros(shape, np.float32)]
        with mock.patch.object(segment, "predict", side_effect=predictions):
            self.assertEqual(segment(frame).min(), 255)
            self.assertEqual(segment(frame).max(), 0)

    def test_an_empty_room_is_blurred_whole(self):
        self.assertEqual(support.masks(self.clip([self.scene.bricks])).max(), 0)

    def test_a_missing_model_is_named(self):
        with mock.patch.object(background, "WHEEL", self.folder / "missing.whl"):
            self.assertRaisesRegex(background.Failure, "model.*missing.whl", background.Segmenter)
