use frame::{Edges, Layout, Orientation};

use super::*;
use crate::models::FACE_MODELS;

/// A grey frame, whose `value` may depend on the place.
struct Grey {
    layout: Layout,
    bytes: Vec<u8>,
}

impl Grey {
    fn new(size: [u32; 2], mut value: impl FnMut(f64, f64) -> f64) -> Self {
        let layout = Layout::named("GRAY8", size);
        let stride = layout.planes[0].stride as usize;
        let at = |index: usize| value((index % stride) as f64, (index / stride) as f64) as u8;
        let bytes = (0..layout.bytes).map(at).collect();
        Self { layout, bytes }
    }

    fn frame(&self) -> SearchedFrame<'_> {
        SearchedFrame {
            layout: &self.layout,
            planes: &self.layout.planes,
            bytes: &self.bytes,
            orientation: Orientation::default(),
            pixel_aspect: 1.0,
        }
    }
}

#[test]
fn a_sample_is_the_mean_of_its_area_in_the_mirrored_frame() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let size = [random.u32(1..40), random.u32(1..40)];
        let grey = Grey::new(size, |_, _| 256.0 * random.f64());
        let step = random.i32(1..5);
        // The frame's edges then lie between two samples, or do not come into it.
        let corner = size.map(|side| match side as i32 % step {
            0 => -3 * step,
            _ => 0,
        });
        let pixels = [0, 1].map(|axis| (size[axis] as i32 - 2 * corner[axis]) / step);
        if pixels.contains(&0) {
            continue;
        }
        let part = Edges::new(
            corner.map(f64::from),
            pixels.map(|count| f64::from(count * step)),
        );
        let picture = grey
            .frame()
            .sample(part, pixels.map(|count| count as usize));
        let mirrored = |at: i32, side: u32| {
            let folded = at.rem_euclid(2 * side as i32);
            folded.min(2 * side as i32 - 1 - folded) as usize
        };
        for (index, &value) in (0..).zip(&picture.planes[1]) {
            let mut sum = 0.0;
            for within in 0..step * step {
                let x = mirrored(
                    corner[0] + index % pixels[0] * step + within % step,
                    size[0],
                );
                let y = mirrored(
                    corner[1] + index / pixels[0] * step + within / step,
                    size[1],
                );
                sum += f64::from(grey.bytes[grey.layout.planes[0].row_start(y as u32) + x]);
            }
            let expected = sum / f64::from(step * step);
            assert!(
                (f64::from(value) - expected).abs() < 0.501,
                "{size:?} {step}"
            );
        }
    }
}

#[test]
fn every_face_is_nearly_whole_in_a_tile_at_a_size_that_the_networks_know() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let size = [random.u32(20..16384), random.u32(20..4096)];
        let side = 20 + random.u32(..=size[0].min(size[1]) - 20) / random.u32(1..50);
        let corner = size.map(|length| f64::from(random.u32(..=length - side)));
        let face = Edges::new(corner, [f64::from(side); 2]);
        let tiles = tiles::cover(size, [1.0; 2]);
        // In a video, the second scale is searched only in turned pictures.
        let shows = |tile: &Tile| {
            let [width, height] = tile.part.intersection(face).size();
            let share = if side < 192 { 0.75 } else { 1.0 };
            let seen = face.scaled(tile.part.size(), tile.size.map(|side| side as f64));
            tile.level != 1
                && !tile.is_too_small(seen)
                && (20.0..=400.0).contains(&seen.size()[1].round())
                && width.min(height) >= share * f64::from(side)
        };
        assert!(tiles.iter().any(shows), "{size:?} {face:?}");
        let mut sides = tiles.iter().flat_map(|tile| tile.size);
        assert!(sides.all(|side| side <= 1344 && side % 32 == 0));
    }
}

#[test]
fn a_box_in_a_turned_picture_is_found_in_the_stored_frame() {
    let white = Edges::new([20.0, 12.0], [12.0, 6.0]);
    let is_white = |x, y| white.overlaps(Edges::new([x, y], [1.0; 2]));
    let grey = Grey::new([64, 40], |x, y| if is_white(x, y) { 255.0 } else { 0.0 });
    let tile = Tile {
        level: 1,
        part: Edges::new([8.0, -4.0], [52.0, 36.0]),
        size: [26, 18],
    };
    let mut turns = Vec::new();
    for orientation in (1..=8).map(Orientation::from_exif) {
        let picture = grey
            .frame()
            .sample(tile.part, tile.size)
            .oriented(orientation);
        let [width, height] = picture.size;
        let bright = (0..width * height).filter(|&at| picture.planes[0][at] > 128);
        let pixel = |at: usize| Edges::new([at % width, at / width].map(|n| n as f64), [1.0; 2]);
        let shown = bright.map(pixel).reduce(Edges::union).unwrap();
        assert_eq!(tile.to_frame(shown, orientation), white, "{orientation:?}");
        turns.push(orientation.turned().to_exif());
    }
    assert_eq!(turns, [6, 7, 8, 5, 2, 3, 4, 1]);
}

#[test]
fn a_doubtful_box_counts_in_a_photo_only_beside_a_face_of_its_size() {
    let face = |x: f64, side: f64, confidence| Face {
        edges: Edges::around([x, 300.0], [side; 2]),
        confidence,
    };
    let trusts = |faces: &[Face]| {
        let judged = candidates::judge(faces, FACE_MODELS[0].thresholds, [1000; 2], 20);
        Vec::from_iter(judged.iter().map(|candidate| candidate.trust))
    };
    let doubtful = face(100.0, 30.0, 0.15);
    assert_eq!(trusts(&[doubtful]), [Trust::Doubtful]);
    assert_eq!(
        trusts(&[doubtful, face(200.0, 40.0, 0.9)]),
        [Trust::InVideo, Trust::InPhoto]
    );
    assert_eq!(
        trusts(&[doubtful, face(500.0, 200.0, 0.9)]),
        [Trust::InVideo, Trust::Doubtful]
    );
    assert!(FACE_MODELS[0].thresholds.passes_in_tile(&doubtful));
    assert!(
        !FACE_MODELS[0]
            .thresholds
            .passes_in_tile(&face(500.0, 200.0, 0.45))
    );
    // A large box needs more, and a face in the mirror image is none.
    assert_eq!(trusts(&[face(100.0, 30.0, 0.45)]), [Trust::InVideo]);
    assert_eq!(
        trusts(&[face(500.0, 600.0, 0.45), face(-15.0, 30.0, 0.9)]),
        []
    );
}

/// Blotches of about 30 pixels, which are different for each `scene`.
fn blotches(scene: f64, x: f64, y: f64) -> f64 {
    let wave = |a: f64, b: f64| (x * (a + scene).sin() / 9.0 + y * (b * scene).cos() / 9.0).sin();
    80.0 + 25.0 * (wave(1.0, 2.0) + wave(3.0, 5.0) + wave(8.0, 13.0))
}

fn plans(frames: usize, value: impl Fn(usize, f64, f64) -> f64) -> Vec<Plan> {
    let mut schedule = Schedule::default();
    let plan = |index| {
        let grey = Grey::new([320, 180], |x, y| value(index, x, y));
        schedule.plan(&grey.frame(), index as f64 / 25.0)
    };
    (0..frames).map(plan).collect()
}

fn shot_starts(value: impl Fn(usize, f64, f64) -> f64) -> Vec<usize> {
    let plans = plans(12, value);
    (0..12).filter(|&index| plans[index].starts_shot).collect()
}

#[test]
fn a_cut_starts_a_shot_and_a_pan_a_flash_a_fade_or_an_entrance_does_not() {
    let scenes = [1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 2.0, 3.0, 1.0, 1.0, 1.0, 1.0];
    for gain in [1.0, 0.4] {
        let cuts = shot_starts(|frame, x, y| gain * blotches(scenes[frame], x, y));
        assert_eq!(cuts, [0, 3, 7, 8], "{gain}");
    }
    assert_eq!(
        shot_starts(|frame, x, y| blotches(1.0, x + 15.0 * frame as f64, y)),
        [0]
    );
    let flash = |frame| if frame == 5 { 1.6 } else { 1.0 };
    assert_eq!(
        shot_starts(|frame, x, y| flash(frame) * blotches(1.0, x, y)),
        [0]
    );
    assert_eq!(
        shot_starts(|frame, x, y| (1.0 - frame as f64 / 12.0) * blotches(1.0, x, y)),
        [0]
    );
    let enters = |frame, x: f64| frame > 5 && x < 90.0;
    assert_eq!(
        shot_starts(|frame, x, y| if enters(frame, x) {
            blotches(1.0, x, y)
        } else {
            200.0
        }),
        [0]
    );
}

#[test]
fn a_shot_starts_with_all_turns_and_then_has_each_within_three_frames() {
    let plans = plans(8, |_, x, y| blotches(1.0, x, y));
    let turns = Vec::from_iter(plans.iter().map(|plan| plan.only_turn));
    assert_eq!(turns[0], None);
    for three in turns[1..].windows(3) {
        assert!((1..=3).all(|turn| three.contains(&Some(turn))));
    }
}
