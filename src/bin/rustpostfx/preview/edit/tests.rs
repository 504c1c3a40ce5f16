use frame::time::SECOND;
use frame::{Edges, PerAxis, Size};

use super::*;
use crate::effect::boxes::{self as box_files, Position};
use crate::effect::properties::PropertyValue;
use crate::effect::{FilterBin, Stack};
use crate::pipeline;

const SIZE: Size = [640, 360];
const FRAME_TIME: Time = SECOND * 1001 / 30000;
const FRAMES: i64 = 12;

fn editor_of(effect: Effect) -> Editor {
    pipeline::init_for_tests();
    let stack = Stack::on_cpu("gaussian");
    let stages = FilterBin::new(&stack, Default::default()).unwrap().stages;
    let shared_flags = SharedFlags {
        search: Vec::new(),
        processor: Default::default(),
    };
    Editor::new(vec![effect], stages, shared_flags, None)
}

fn frame(number: i64) -> SourceFrame {
    SourceFrame {
        buffer: gst::Buffer::new(),
        caps: gst::Caps::new_any(),
        position: Position::new(number as u64, number * FRAME_TIME, FRAME_TIME),
        uncertainty: 0,
        size: SIZE,
        aspect: 1.0,
    }
}

fn drag(editor: &mut Editor, from: PerAxis<f64>, to: PerAxis<f64>, has_shift: bool, number: i64) {
    editor.start_drag(from, [6.0; 2], has_shift, &frame(number));
    editor.drag_to(to, &frame(number));
    editor.end_drag();
}

/// The boxes that `filter` would give each frame.
fn boxes_by_frame(effect: &Effect) -> Vec<Vec<(u32, u32, u32, u32)>> {
    let boxes_at = |position: Position| {
        let regions = effect
            .regions
            .iter()
            .filter(|each| each.exists_at(&position));
        let mut all = Vec::from_iter(regions.map(|region| region.edges(SIZE)));
        let tracks = effect.tracks.iter().flat_map(|all| all.boxes_at(&position));
        all.extend(tracks.map(|each| each.edges));
        let mut rectangles = Vec::from_iter(all.into_iter().map(Edges::to_rect));
        rectangles.sort_unstable();
        rectangles
    };
    Vec::from_iter((0..FRAMES).map(|number| boxes_at(frame(number).position)))
}

#[test]
fn after_any_edits_the_saved_file_has_the_boxes_that_were_shown() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("boxes.csv");
    let mut random = fastrand::Rng::with_seed(31);
    let mut editor = editor_of(Effect::default());
    let mut comparisons = 0;
    for _ in 0..600 {
        let number = random.i64(0..FRAMES);
        let mut point = || [random.u32(..100), random.u32(..100)].map(f64::from);
        let from = point();
        let to = point();
        let edits = [Edit::StartBox, Edit::EndBox, Edit::RemoveBox, Edit::Undo];
        match edits.get(random.usize(..8)) {
            Some(&edit) => drop(editor.try_to_apply(edit, &frame(number), SourceKind::Video)),
            None => drag(&mut editor, from, to, random.u8(..4) == 0, number),
        }
        if random.u8(..10) > 0 || editor.filters_whole_frame() {
            continue;
        }
        let shown = boxes_by_frame(editor.effect());
        let selected = editor.selected;
        editor.selected =
            editor.change_boxes(|effect| boxes::turn_into_tracks(effect, SIZE, selected));
        let tracks = editor.effect().tracks.as_ref().unwrap();
        std::fs::write(&path, saving::box_file(tracks)).unwrap();
        let saved = Effect {
            tracks: Some(box_files::read(&path).unwrap().into()),
            ..Effect::default()
        };
        assert_eq!(boxes_by_frame(&saved), shown);
        comparisons += 1;
    }
    assert!(comparisons > 30);
}

#[test]
fn a_box_that_would_uncover_the_picture_needs_consent() {
    let boxes_after_drag = |editor: &mut Editor, corner: f64, has_shift| {
        drag(editor, [corner; 2], [corner + 20.0; 2], has_shift, 0);
        editor.effect().regions.len()
    };
    let mut editor = editor_of(Effect::default());
    editor.feeds_camera = true;
    assert_eq!(boxes_after_drag(&mut editor, 0.0, false), 0);
    assert_eq!(boxes_after_drag(&mut editor, 0.0, true), 1);
    assert_eq!(boxes_after_drag(&mut editor, 100.0, false), 2);

    let mut background = Effect {
        person_model: Some("person.onnx".into()),
        ..Effect::default()
    };
    assert_eq!(
        boxes_after_drag(&mut editor_of(background.clone()), 0.0, true),
        0
    );
    background
        .properties
        .insert("invert-regions", PropertyValue::Switch(true));
    assert_eq!(boxes_after_drag(&mut editor_of(background), 0.0, false), 1);
}

#[test]
fn a_drag_over_a_box_that_has_ended_draws_another_and_each_change_can_be_undone() {
    let mut editor = editor_of(Effect::default());
    let mut history = vec![boxes_by_frame(editor.effect())];
    drag(&mut editor, [10.0; 2], [90.0; 2], false, 0);
    history.push(boxes_by_frame(editor.effect()));
    editor.apply(Edit::EndBox, &frame(3), SourceKind::Video);
    history.push(boxes_by_frame(editor.effect()));
    drag(&mut editor, [40.0; 2], [60.0; 2], false, 8);
    let boxes = boxes_by_frame(editor.effect());
    assert_eq!(boxes[3], [(10, 10, 80, 80), (40, 40, 20, 20)]);
    assert_eq!(boxes[4], [(40, 40, 20, 20)]);
    while let Some(before) = history.pop() {
        editor.apply(Edit::Undo, &frame(0), SourceKind::Video);
        assert_eq!(boxes_by_frame(editor.effect()), before);
    }
}
