use super::*;
use crate::picture::Picture;
use crate::search::{Candidate, Plan};

const RATE: f64 = 25.0;

fn candidate(x: f64, size: f64, trust: Trust) -> (Candidate, Option<Picture>) {
    let candidate = Candidate {
        edges: Edges::around([x, 100.0], [size; 2]),
        confidence: 0.5,
        trust,
    };
    (candidate, None)
}

fn face(x: f64, size: f64) -> (Candidate, Option<Picture>) {
    candidate(x, size, Trust::InVideo)
}

#[derive(Clone, Copy)]
enum Wait {
    Never,
    UntilSettled,
    UntilEnd,
}

/// The faces of each frame. Shots start at the frames in `cuts`.
fn track(
    frames: usize,
    cuts: &[usize],
    wait: Wait,
    candidates: impl Fn(usize) -> Vec<(Candidate, Option<Picture>)>,
) -> Vec<Vec<TrackedFace>> {
    let mut tracker = Tracker::default();
    let mut faces = Vec::new();
    for frame in 0..frames {
        tracker.push(Findings {
            plan: Plan::at(frame as f64 / RATE, frame == 0 || cuts.contains(&frame)),
            candidates: candidates(frame),
        });
        match wait {
            Wait::Never => faces.extend(tracker.pop()),
            Wait::UntilSettled => {
                while tracker.is_settled() {
                    faces.extend(tracker.pop());
                }
            }
            Wait::UntilEnd => {}
        }
    }
    tracker.end_shot();
    faces.extend(std::iter::from_fn(|| tracker.pop()));
    assert_eq!(faces.len(), frames);
    faces
}

fn contains(outer: Edges, inner: Edges) -> bool {
    outer.grown(1e-9).union(inner) == outer.grown(1e-9)
}

/// The first and the last frame of each id.
fn spans(frames: &[Vec<TrackedFace>]) -> Vec<[usize; 2]> {
    let mut spans = BTreeMap::new();
    for (frame, faces) in frames.iter().enumerate() {
        for face in faces {
            spans.entry(face.id).or_insert([frame; 2])[1] = frame;
        }
    }
    spans.into_values().collect()
}

#[test]
fn a_face_that_moves_evenly_is_covered_whichever_frames_are_missed() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..300 {
        let size = 20.0 + 200.0 * random.f64();
        let speed = 1.6 * random.f64() - 0.8;
        let truth = |frame: usize| face(speed * size * frame as f64, size);
        let gap = random.usize(24..40);
        let gap = gap..gap + random.usize(..=25);
        let is_seen = |frame| (20..70).contains(&frame) && !gap.contains(&frame);
        let frames = track(100, &[], Wait::UntilSettled, |frame| {
            Vec::from_iter(is_seen(frame).then(|| truth(frame)))
        });
        assert_eq!(spans(&frames), [[8, 81]], "{speed} {gap:?}");
        for (frame, faces) in frames.iter().enumerate().take(82).skip(8) {
            assert!(contains(faces[0].edges, truth(frame).0.edges));
            assert_eq!(faces[0].is_seen, is_seen(frame));
        }
    }
}

#[test]
fn across_a_gap_the_box_covers_both_places_and_does_not_slide() {
    let places = [face(0.0, 40.0), face(38.0, 40.0)];
    let frames = track(30, &[], Wait::UntilSettled, |frame| match frame {
        ..5 => vec![places[0].clone()],
        25.. => vec![places[1].clone()],
        _ => Vec::new(),
    });
    for faces in &frames[5..25] {
        assert!(
            places
                .iter()
                .all(|(place, _)| contains(faces[0].edges, place.edges))
        );
    }
}

#[test]
fn no_later_frame_changes_a_settled_one_and_a_face_is_covered_with_no_wait() {
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..40 {
        let cuts = [random.usize(..200), random.usize(..200)];
        let mut candidates = vec![Vec::new(); 200];
        for place in 0..4 {
            let chance = random.f64().powi(3);
            for (frame, found) in candidates.iter_mut().enumerate() {
                let trust = [Trust::Doubtful, Trust::InVideo][usize::from(random.f64() < 0.1)];
                let x = f64::from(100 * place) + frame as f64 + 9.0 * random.f64();
                found.extend((random.f64() < chance).then(|| candidate(x, 40.0, trust)));
            }
        }
        let [live, settled, whole] = [Wait::Never, Wait::UntilSettled, Wait::UntilEnd]
            .map(|wait| track(200, &cuts, wait, |frame| candidates[frame].clone()));
        assert_eq!(format!("{settled:?}"), format!("{whole:?}"));
        for (faces, found) in live.iter().zip(&candidates) {
            for (sure, _) in found
                .iter()
                .filter(|(each, _)| each.trust == Trust::InVideo)
            {
                assert!(faces.iter().any(|face| contains(face.edges, sure.edges)));
            }
        }
    }
}

#[test]
fn steadying_halves_the_jitter_and_never_shrinks_a_box_below_its_detection() {
    let mut random = fastrand::Rng::with_seed(6);
    let found =
        Vec::from_iter((0..200).map(|_| face(20.0 * random.f64(), 50.0 + 45.0 * random.f64())));
    let frames = track(200, &[], Wait::UntilSettled, |frame| {
        vec![found[frame].clone()]
    });
    let before = Vec::from_iter(found.iter().map(|(each, _)| each.edges));
    let after = Vec::from_iter(frames.iter().map(|faces| faces[0].edges));
    assert!(
        after
            .iter()
            .zip(&before)
            .all(|(&outer, &inner)| contains(outer, inner))
    );
    let jitter = |boxes: &[Edges]| {
        let steps = boxes
            .windows(2)
            .map(|pair| (pair[1].left - pair[0].left).abs());
        steps.sum::<f64>()
    };
    assert!(jitter(&after) < jitter(&before) / 2.0);
}

#[test]
fn doubtful_candidates_count_only_in_a_track_that_is_trusted_once_or_in_a_photo() {
    let candidates = |frame| {
        let trust = if frame == 90 {
            Trust::InVideo
        } else {
            Trust::Doubtful
        };
        vec![
            candidate(0.0, 40.0, trust),
            candidate(200.0, 40.0, Trust::InPhoto),
        ]
    };
    assert_eq!(
        spans(&track(100, &[], Wait::UntilSettled, candidates)),
        [[0, 99]]
    );
    assert_eq!(
        spans(&track(9, &[4, 5], Wait::UntilSettled, candidates)),
        [[4, 4]]
    );
}

#[test]
fn faces_that_cross_keep_their_ids_and_a_long_gap_ends_a_track() {
    let crossing = |frame| {
        [1.0, -1.0]
            .map(|side| face(side * (9.0 * frame as f64 - 140.0), 40.0))
            .into()
    };
    let frames = track(30, &[], Wait::UntilSettled, crossing);
    let ends = Vec::from_iter(
        frames[29]
            .iter()
            .map(|face| (face.id, face.edges.centre()[0] > 0.0)),
    );
    assert_eq!(ends, [(1, true), (2, false)]);

    let twice = |frame| Vec::from_iter([20, 60].contains(&frame).then(|| face(0.0, 40.0)));
    assert_eq!(
        spans(&track(100, &[], Wait::UntilSettled, twice)),
        [[8, 32], [48, 72]]
    );
}

#[test]
fn a_track_and_its_box_end_at_a_cut() {
    let in_place = |frame| Vec::from_iter((frame < 40).then(|| face(0.0, 40.0)));
    for wait in [Wait::Never, Wait::UntilSettled] {
        assert_eq!(
            spans(&track(60, &[20, 42], wait, in_place)),
            [[0, 19], [20, 41]]
        );
    }
}

#[test]
fn another_head_in_the_same_place_gets_another_id() {
    let head = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let planes = [(); 3].map(|()| (0..64).map(|_| random.u8(..)).collect());
        Picture {
            size: [8; 2],
            planes,
        }
    };
    let frames = track(40, &[], Wait::UntilSettled, |frame| {
        vec![(face(0.0, 40.0).0, Some(head(u64::from(frame >= 20))))]
    });
    for (frame, faces) in frames.iter().enumerate() {
        let seen = faces.iter().filter(|face| face.is_seen).map(|face| face.id);
        assert_eq!(Vec::from_iter(seen), [1 + u32::from(frame >= 20)]);
    }
}
