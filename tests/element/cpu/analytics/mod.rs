//! Boxes that arrive as GstAnalytics metas. The tests use GStreamer's own library from 1.26 on,
//! where it has oriented boxes, and otherwise compile a stub.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_6};
use std::ffi::c_void;
use std::process::Command;
use std::sync::LazyLock;

use glib::translate::IntoGlib;
use libloading::Library;

use crate::both::roi_meta::RoiTest;
use crate::support::{Fixture, Frame, in_subprocess, init, run_command};

/// An object's type, its box, and the box's angle in radians.
type Object<'a> = (&'a str, [i32; 4], f32);

const FACE: Object = ("Face", [10, 20, 30, 15], 0.0);
const CAR: Object = ("car", [60, 40, 20, 6], 0.0);

fn stub(flags: &str) -> Library {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.c"), include_str!("stub.c")).unwrap();
    let line =
        format!("cc -shared -fPIC {flags} a.c -o a.so $(pkg-config --cflags --libs gstreamer-1.0)");
    let mut command = Command::new("sh");
    command.args(["-c", &line]).current_dir(&folder);
    let (code, log) = run_command(command);
    assert_eq!(code, Some(0), "{log}");
    // SAFETY: it runs no code as it loads.
    unsafe { Library::new(folder.path().join("a.so")) }.unwrap()
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    init();
    // SAFETY: it runs no code of its own as it loads.
    let real = (gst::version() >= (1, 26, 0, 0))
        .then(|| unsafe { Library::new("libgstanalytics-1.0.so.0") });
    real.and_then(Result::ok).unwrap_or_else(|| stub(""))
});

fn attach(library: &Library, mut buffer: gst::Buffer, objects: &[Object]) -> gst::Buffer {
    type AddMeta = unsafe extern "C" fn(*mut gst::ffi::GstBuffer) -> *mut c_void;
    type AddObject = unsafe extern "C" fn(
        *mut c_void,
        u32,
        i32,
        i32,
        i32,
        i32,
        f32,
        f32,
        *mut [usize; 2],
    ) -> i32;
    // SAFETY: the types are those of the library's headers, and the buffer is writable.
    unsafe {
        let add_meta = library.get::<AddMeta>(b"gst_buffer_add_analytics_relation_meta");
        let add = library.get::<AddObject>(b"gst_analytics_relation_meta_add_oriented_od_mtd");
        let (meta, add) = (
            add_meta.unwrap()(buffer.make_mut().as_mut_ptr()),
            add.unwrap(),
        );
        for &(label, [x, y, width, height], angle) in objects {
            let label = glib::Quark::from_str(label).into_glib();
            assert_ne!(
                add(meta, label, x, y, width, height, angle, 0.9, &mut [0; 2]),
                0
            );
        }
    }
    buffer
}

fn with_objects(test: &RoiTest, milliseconds: u64, objects: &[Object]) -> gst::Buffer {
    attach(&LIBRARY, test.buffer(milliseconds, &[]), objects)
}

#[test]
fn objects_are_matched_grown_and_held_like_roi_metas() {
    let mut test = RoiTest::new("roi-margin=0.1");
    let (face, region) = (("", (7, 18, 36, 19)), ("", (89, 9, 12, 12)));
    let both = test.buffer(0, &[("face", (90, 10, 10, 10))]);
    test.assert_filters(attach(&LIBRARY, both, &[CAR, FACE]), &[face, region]);
    test.assert_filters(with_objects(&test, 200, &[]), &[face, region]);
    test.assert_filters(with_objects(&test, 201, &[CAR]), &[]);

    test.fixture.set("roi-type=* roi-margin=0 roi-hold=0");
    let invalid = [
        ("a", [-5, -2, 12, 6], 0.0),
        ("b", [30, 30, -9, 9], 1.0),
        ("c", [30, 30, 9, 0], 1.0),
    ];
    test.assert_filters(with_objects(&test, 300, &invalid), &[("", (0, 0, 7, 4))]);
}

#[test]
fn a_rotated_box_is_covered_by_its_bounding_box() {
    let mut test = RoiTest::new("roi-hold=0");
    for (angle, filtered) in [
        (FRAC_PI_2, (55, 10, 10, 40)),
        // The bounding box is 40·cos 30° + 10·sin 30° = 39.6 wide, and 28.7 high.
        (FRAC_PI_6, (40, 15, 40, 30)),
        (-FRAC_PI_6, (40, 15, 40, 30)),
        // With no valid angle, the box's diagonal of 41.2 is covered in both directions.
        (f32::NAN, (39, 9, 42, 42)),
    ] {
        let input = with_objects(&test, 0, &[("face", [40, 25, 40, 10], angle)]);
        test.assert_filters(input, &[("", filtered)]);
    }
}

#[test]
fn the_types_of_objects_that_never_matched_are_named() {
    let mut test = RoiTest::new("");
    test.assert_filters(with_objects(&test, 0, &[CAR]), &[]);
    test.event(gst::event::Eos::new());
    assert!(test.fixture.warnings()[0].contains("\"car\""));
}

#[test]
fn the_objects_stay_on_filtered_and_converted_frames() {
    let frame = Frame::pattern("YUY2", (128, 64), 1);
    for settings in ["roi-type=face", "mode=none"] {
        let mut fixture =
            Fixture::with_output_caps(settings, &frame.caps, "video/x-raw,format=GRAY8");
        let mut output = fixture
            .push(attach(&LIBRARY, frame.to_buffer(), &[FACE]))
            .copy_deep()
            .unwrap();
        output.make_mut().map_writable().unwrap().fill(0);
        RoiTest::new("").assert_filters(output, &[("", (10, 20, 30, 15))]);
    }
}

#[test]
fn a_library_without_oriented_boxes_is_supported() {
    in_subprocess(vec![], || {
        let (library, mut test) = (stub("-DAXIS_ALIGNED_ONLY"), RoiTest::new(""));
        let input = attach(&library, test.buffer(0, &[]), &[FACE]);
        test.assert_filters(input, &[("", (10, 20, 30, 15))]);
    });
}

#[test]
fn boxes_that_cannot_be_read_are_an_error_if_they_are_asked_for() {
    in_subprocess(vec![], || {
        let (library, mut test) = (stub("-DUNREADABLE"), RoiTest::new(""));
        let input = attach(&library, test.buffer(0, &[]), &[FACE]);
        let error = test.fixture.expect_error(input.clone());
        assert!(
            error.contains("GstAnalytics boxes, which this build cannot read"),
            "{error}"
        );
        test.fixture.set("roi-type=");
        test.assert_filters(input, &[("", (0, 0, 128, 64))]);
    });
}
