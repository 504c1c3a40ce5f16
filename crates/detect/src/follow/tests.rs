//! Each scene is drawn with a known box in every frame, with noise, at 30 frames a second.

use fastrand::Rng;
use frame::PerAxis;

use super::*;

const SIZE: Size = [480, 270];
const WALL: f64 = 225.0;

/// A line of letters, each of which is 3 by 5 random dots.
struct Line {
    letters: Vec<u16>,
    edges: Edges,
}

impl Line {
    fn new(text: &str, centre: PerAxis<f64>, height: f64) -> Self {
        let dots = |letter: u8| Rng::with_seed(letter.into()).u16(..);
        let width = (4 * text.len() + 1) as f64 * height / 7.0;
        Self {
            letters: text.bytes().map(dots).collect(),
            edges: Edges::around(centre, [width, height]),
        }
    }

    fn is_inked(&self, [x, y]: PerAxis<f64>) -> bool {
        let dot = self.edges.size()[1] / 7.0;
        let [x, y] =
            [x - self.edges.left, y - self.edges.top].map(|at| (at / dot).floor() as isize - 1);
        let letter = self.letters.get(x.div_euclid(4) as usize);
        letter.is_some_and(|dots| {
            x % 4 < 3 && (0..5).contains(&y) && dots >> (3 * y + x % 4) & 1 == 1
        })
    }
}

#[derive(Default)]
struct Scene {
    /// The first is the subject.
    lines: Vec<Line>,
    /// It is dark, and in front.
    screen: Option<Edges>,
}

impl Scene {
    fn of(subject: Line) -> Self {
        Self {
            lines: vec![subject],
            screen: None,
        }
    }

    fn behind(self, left: f64, right: f64) -> Self {
        let screen = Some(Edges::new([left, 0.0], [right - left, 270.0]));
        Self { screen, ..self }
    }

    fn draw(&self, index: usize) -> Arc<Pyramid> {
        let mut values = vec![WALL; (SIZE[0] * SIZE[1]) as usize];
        let mut paint = |edges: Edges, value: &dyn Fn(f64, f64) -> f64| {
            let (left, top, width, height) = edges
                .pixels_within(SIZE)
                .map_or((0, 0, 0, 0), Edges::to_rect);
            for y in top..top + height {
                for x in left..left + width {
                    values[(y * SIZE[0] + x) as usize] = value(x.into(), y.into());
                }
            }
        };
        for line in &self.lines {
            paint(line.edges, &|x, y| {
                let points = (0..9).map(|at| {
                    [
                        x + f64::from(at % 3) / 3.0 + 0.17,
                        y + f64::from(at / 3) / 3.0 + 0.17,
                    ]
                });
                WALL - 22.0 * points.filter(|&point| line.is_inked(point)).count() as f64
            });
        }
        if let Some(screen) = self.screen {
            paint(screen, &|_, _| 60.0);
        }
        let mut random = Rng::with_seed(index as u64);
        let noisy = |value: &f64| (value + 8.0 * random.f64()) as u8;
        Pyramid::new(
            SIZE,
            values.iter().map(noisy).collect(),
            index as f64 / 30.0,
        )
        .into()
    }
}

/// Follows the subject both ways from the frame `anchor`.
fn follow(scenes: &[Scene], anchor: usize) -> Vec<Cover> {
    let first = scenes[anchor].draw(anchor);
    let mut trail = Trail::default();
    let follower = Follower::new(first.clone(), scenes[anchor].lines[0].edges, &mut trail).unwrap();
    for order in [
        Vec::from_iter(anchor + 1..scenes.len()),
        Vec::from_iter((0..anchor).rev()),
    ] {
        let mut follower = follower.clone();
        let mut transitions = Transitions::default();
        transitions.to(&first);
        for index in order {
            let frame = scenes[index].draw(index);
            assert!(follower.advance(&frame, transitions.to(&frame), &mut trail));
        }
    }
    trail.covers().into_iter().map(|(_, cover)| cover).collect()
}

/// All of the subject that shows must be covered, with a box of at most this `growth` in area.
#[track_caller]
fn assert_covered(
    scenes: &[Scene],
    covers: &[Cover],
    frames: impl Iterator<Item = usize>,
    growth: f64,
) {
    for index in frames {
        let subject = scenes[index].lines[0].edges;
        let mut shown = subject.intersection(Edges::of_frame(SIZE));
        match scenes[index].screen {
            Some(screen) if shown.left < screen.left => shown.right = shown.right.min(screen.left),
            Some(screen) => shown.left = shown.left.max(screen.right),
            None => {}
        }
        if shown.area() == 0.0 {
            continue;
        }
        let Cover::Box(edges) = covers[index] else {
            panic!("frame {index} has no box");
        };
        assert!(
            edges.intersection(shown).area() > 0.99 * shown.area(),
            "frame {index}"
        );
        assert!(
            edges.area() < growth * subject.area(),
            "frame {index}: {edges:?}"
        );
    }
}

/// Addresses that differ in one or two letters. The subject is the twelfth.
fn list(scrolled: f64) -> Scene {
    let line = |row: usize| {
        Line::new(
            &format!("user{row:02}@example"),
            [150.0, 18.0 * row as f64 - scrolled],
            14.0,
        )
    };
    let rows = [12].into_iter().chain((0..60).filter(|&row| row != 12));
    Scene {
        lines: rows.map(line).collect(),
        screen: None,
    }
}

#[test]
fn a_plate_is_followed_as_it_grows_sixfold() {
    let scene = |index: i32| {
        Scene::of(Line::new(
            "KX4821",
            [100.0 + 2.3 * f64::from(index), 120.0],
            10.0 * 1.03f64.powi(index),
        ))
    };
    let scenes = Vec::from_iter((0..61).map(scene));
    for anchor in [5, 30, 60] {
        assert_covered(&scenes, &follow(&scenes, anchor), 0..61, 1.9);
    }
}

#[test]
fn a_plate_is_covered_as_it_enters_and_leaves_and_is_not_lost_outside() {
    let scene = |index: i32| {
        Scene::of(Line::new(
            "KX4821",
            [9.0 * f64::from(index) - 230.0, 120.0],
            21.0,
        ))
    };
    let scenes = Vec::from_iter((0..104).map(scene));
    let covers = follow(&scenes, 50);
    assert_covered(&scenes, &covers, 0..104, 3.0);
    assert_eq!([covers[0], covers[103]], [Cover::Outside; 2]);
}

#[test]
fn a_still_line_that_vanishes_at_the_edge_is_lost() {
    let scene = |index| {
        Scene::of(Line::new("KX4821", [200.0, 7.0], 14.0))
            .behind(170.0, if index < 5 { 171.0 } else { 230.0 })
    };
    let scenes = Vec::from_iter((0..30).map(scene));
    assert_eq!(follow(&scenes, 0)[29], Cover::Lost);
}

#[test]
fn a_half_hidden_plate_is_kept_although_a_similar_one_shows_whole() {
    let scene = |index: i32| {
        let mut scene = Scene::of(Line::new(
            "KX4821",
            [200.0 + f64::from(3 * index.min(30)), 120.0],
            28.0,
        ));
        scene.lines.push(Line::new("KX4827", [100.0, 200.0], 28.0));
        scene.behind(290.0, 400.0)
    };
    let scenes = Vec::from_iter((0..80).map(scene));
    assert_covered(&scenes, &follow(&scenes, 0), 0..80, 1.9);
}

#[test]
fn a_short_loss_is_bridged_and_a_long_one_is_reported() {
    let pass = |speed: f64| {
        let scene = |index| {
            Line::new(
                "KX4821",
                [60.0 + speed * f64::from(index), 120.0],
                14.0 + 0.01 * speed * f64::from(index),
            )
        };
        Vec::from_iter(
            (0..(360.0 / speed) as u32).map(|index| Scene::of(scene(index)).behind(130.0, 350.0)),
        )
    };
    let scenes = pass(8.0);
    let covers = follow(&scenes, 0);
    assert_covered(&scenes, &covers, 0..45, 20.0);
    let way = scenes[12].lines[0].edges.union(scenes[33].lines[0].edges);
    assert!(matches!(covers[22], Cover::Box(edges) if edges.union(way) == edges));

    let scenes = pass(3.0);
    let covers = follow(&scenes, 119);
    assert_covered(&scenes, &covers, 0..120, 4.0);
    assert_eq!(covers[60], Cover::Lost);
}

#[test]
fn a_line_is_found_after_each_jump_of_its_page() {
    for seed in 0..8 {
        let mut random = Rng::with_seed(seed);
        // Whole lines put another address in its very place.
        let scroll = |_| {
            [
                18.0 * f64::from(random.i32(-2..11)),
                240.0 * random.f64() - 40.0,
            ][seed as usize % 2]
        };
        let scenes = Vec::from_iter((0..16).map(scroll).map(list));
        assert_covered(&scenes, &follow(&scenes, 8), 0..16, 1.9);
    }
}

#[test]
fn no_similar_line_is_taken_while_the_line_is_scrolled_away() {
    let smooth = |index: i32| f64::from(7 * (60 - (index - 60).abs()));
    let by_pages = |index: i32| [0.0, 270.0, 540.0, 288.0, 540.0, 36.0][index as usize / 20];
    for scroll in [&smooth as &dyn Fn(i32) -> f64, &by_pages] {
        let scenes = Vec::from_iter((0..120).map(scroll).map(list));
        for anchor in [0, 119] {
            let covers = follow(&scenes, anchor);
            assert_covered(&scenes, &covers, 0..120, 4.0);
            assert!(
                covers[50..70]
                    .iter()
                    .all(|cover| !matches!(cover, Cover::Box(_)))
            );
        }
    }
}

#[test]
fn the_surroundings_tell_a_line_from_its_copy() {
    let scene = |scrolled: f64| {
        let mut scene = list(scrolled);
        scene
            .lines
            .push(Line::new("user12@example", [370.0, 216.0 - scrolled], 14.0));
        scene
    };
    let scenes = [0.0, 101.0, 33.0, 180.0, 64.0, 150.0].map(scene);
    assert_covered(&scenes, &follow(&scenes, 0), 0..6, 1.9);
}

#[test]
fn noise_and_a_straight_edge_are_refused() {
    let frame = Scene::default().behind(100.0, 200.0).draw(0);
    for left in [10.0, 80.0] {
        let edges = Edges::new([left, 50.0], [60.0, 30.0]);
        let refusal = Follower::new(frame.clone(), edges, &mut Trail::default()).err();
        assert!(matches!(refusal, Some(Unfollowable::Plain)));
    }
}

#[test]
fn any_box_in_frames_of_any_size_gives_finite_boxes() {
    let mut random = Rng::with_seed(1);
    let mut followed = 0;
    for _ in 0..300 {
        let size = [random.u32(1..150), random.u32(1..150)];
        let mut any = || f64::from(random.i32(-20..160));
        let edges = Edges::new(
            [any() / 2.0, any() / 2.0],
            [any().abs() + 1.0, any().abs() + 1.0],
        );
        let seed = random.u64(..);
        let frame = |index: u32| {
            let shift = index * index;
            let code = |at: u32| {
                let block = (at % size[0] + shift) / 5 + at / size[0] / 5 * 1000;
                Rng::with_seed(seed ^ u64::from(block * (1 + index / 4))).u8(..)
            };
            let luma = (0..size[0] * size[1]).map(code).collect();
            Arc::new(Pyramid::new(size, luma, f64::from(index / 2) / 30.0))
        };
        let mut trail = Trail::default();
        let Ok(mut follower) = Follower::new(frame(0), edges, &mut trail) else {
            continue;
        };
        followed += 1;
        for index in 1..8 {
            follower.advance(&frame(index), Transition::Smooth, &mut trail);
        }
        for (_, cover) in trail.covers() {
            assert!(!matches!(cover, Cover::Box(edges) if !edges.area().is_finite()));
        }
    }
    assert!(followed > 100);
}
