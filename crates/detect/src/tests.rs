use frame::{Edges, Layout, Orientation};

use crate::sample::NetworkInput;
use crate::{Face, FaceTrack, SearchedFrame, TrackBuilder, tiles};

const RATE: f64 = 25.0;

fn face(x: f64, size: f64, confidence: f32) -> Face {
    Face {
        edges: Edges::around([x, 100.0], [size; 2]),
        confidence,
    }
}

fn tracks_of(frames: usize, mut faces: impl FnMut(usize) -> Vec<Face>) -> Vec<FaceTrack> {
    let mut builder = TrackBuilder::default();
    for frame in 0..frames {
        builder.add_frame(frame as f64 / RATE, &faces(frame), 0.5);
    }
    builder.finish()
}

fn contains(outer: Edges, inner: Edges) -> bool {
    outer.union(inner) == outer
}

fn spans(tracks: &[FaceTrack]) -> Vec<[usize; 2]> {
    let span = |track: &FaceTrack| [0, track.boxes.len() - 1].map(|index| track.boxes[index].frame);
    tracks.iter().map(span).collect()
}

#[test]
fn a_face_that_moves_evenly_is_covered_whichever_frames_are_missed() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        let size = 20.0 + 200.0 * random.f64();
        let speed = 1.6 * random.f64() - 0.8;
        let truth = |frame: usize| face(speed * size * frame as f64, size, 0.9);
        let gap = random.usize(24..40);
        let gap = gap..gap + random.usize(..=25);
        let is_seen = |frame| (20..70).contains(&frame) && !gap.contains(&frame);
        let tracks = tracks_of(100, |frame| {
            Vec::from_iter(is_seen(frame).then(|| truth(frame)))
        });
        assert_eq!(spans(&tracks), [[8, 81]], "{speed} {gap:?}");
        assert_eq!(tracks[0].boxes.len(), 74);
        for each in &tracks[0].boxes {
            assert!(contains(each.edges, truth(each.frame).edges));
            assert_eq!(each.confidence.is_some(), is_seen(each.frame));
        }
    }
}

#[test]
fn steadying_halves_the_jitter_and_never_shrinks_a_box_below_its_detection() {
    let mut random = fastrand::Rng::with_seed(6);
    let faces = Vec::from_iter(
        (0..200).map(|_| face(20.0 * random.f64(), 50.0 + 45.0 * random.f64(), 0.9)),
    );
    let boxes = tracks_of(200, |frame| vec![faces[frame]]).remove(0).boxes;
    for (each, face) in boxes.iter().zip(&faces) {
        assert!(contains(each.edges, face.edges));
    }
    let jitter = |left: Vec<f64>| {
        left.windows(2)
            .map(|pair| (pair[1] - pair[0]).abs())
            .sum::<f64>()
    };
    let before = jitter(faces.iter().map(|face| face.edges.left).collect());
    assert!(jitter(boxes.iter().map(|each| each.edges.left).collect()) < before / 2.0);
}

#[test]
fn doubtful_candidates_count_only_in_a_track_that_reaches_the_threshold() {
    let faces = |frame| {
        vec![
            face(0.0, 40.0, if frame == 50 { 0.5 } else { 0.4 }),
            face(200.0, 40.0, 0.49),
        ]
    };
    assert_eq!(spans(&tracks_of(100, faces)), [[0, 99]]);
}

#[test]
fn faces_that_cross_keep_their_ids_and_a_long_gap_ends_a_track() {
    let crossing = |frame| {
        [1.0, -1.0]
            .map(|side| face(side * (9.0 * frame as f64 - 140.0), 40.0, 0.9))
            .into()
    };
    let [right, left] = &tracks_of(30, crossing)[..] else {
        panic!("there are not two")
    };
    assert!(right.boxes[29].edges.centre()[0] > 100.0 && left.boxes[29].edges.centre()[0] < -100.0);

    let twice = |frame| Vec::from_iter([20, 60].contains(&frame).then(|| face(0.0, 40.0, 0.9)));
    assert_eq!(spans(&tracks_of(100, twice)), [[8, 32], [48, 72]]);
}

#[test]
fn every_face_is_whole_in_a_tile_at_a_size_that_the_networks_know() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let size = [random.u32(20..16384), random.u32(20..4096)];
        let face = 20 + random.u32(..=size[0].min(size[1]) - 20) / random.u32(1..50);
        let corner = size.map(|side| random.u32(..=side - face));
        let tiles = tiles::cover(size, [1.0; 2], None);
        let shows = |tile: &tiles::Tile| {
            let holds = |axis: usize| {
                let [start, end] =
                    [corner[axis], corner[axis] + face].map(|edge| edge as f32 * tile.scale[0]);
                tile.spans[axis].start as f32 <= start && end <= tile.spans[axis].end as f32 + 1.0
            };
            (tile.min_face.max(20.0)..=300.0).contains(&f64::from(face as f32 * tile.scale[0]))
                && holds(0)
                && holds(1)
        };
        assert!(tiles.iter().any(shows), "{size:?} {face} {corner:?}");
        let mut spans = tiles.iter().flat_map(|tile| &tile.spans);
        assert!(spans.all(|span| span.len() <= 1280));
    }
}

#[test]
fn a_box_in_the_upright_image_is_found_in_the_stored_frame() {
    let layout = Layout::named("GRAY8", [64, 40]);
    let white = Edges::new([20.0, 12.0], [12.0, 6.0]);
    let mut bytes = vec![0; layout.bytes];
    for row in 12..18 {
        bytes[64 * row..][20..32].fill(255);
    }
    let tile = tiles::Tile {
        scale: [0.5; 2],
        spans: [4..30, 2..20],
        min_face: 0.0,
    };
    for orientation in (1..=8).map(Orientation::from_exif) {
        let frame = SearchedFrame {
            layout: &layout,
            planes: &layout.planes,
            bytes: &bytes,
            orientation,
            pixel_aspect: 1.0,
            windows: None,
        };
        let image = NetworkInput::of(&frame, &tile, false);
        let [width, height] = image.size;
        let bright = (0..width * height).filter(|&at| image.planes[at] > 128.0);
        let pixels =
            bright.map(|at| Edges::new([at % width, at / width].map(|n| n as f64), [1.0; 2]));
        let upright = pixels.reduce(Edges::union).unwrap();
        assert_eq!(
            tile.to_frame(upright, orientation),
            white,
            "{orientation:?}"
        );
    }
}
