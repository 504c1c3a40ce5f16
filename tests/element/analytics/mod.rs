//! Boxes that arrive as GstAnalytics metas: from GStreamer's own library if it has turned boxes,
//! which is from 1.26 on, and otherwise from a stand-in.

use std::f32::consts::{FRAC_PI_2, FRAC_PI_6};
use std::ffi::c_void;
use std::process::Command;
use std::sync::LazyLock;

use glib::translate::IntoGlib;
use libloading::Library;

use crate::detector::Scene;
use crate::support::{Picture, Rig, alone, finish, init};

/// A type, a box, and its angle.
type Object<'a> = (&'a str, [i32; 4], f32);

const FACE: Object = ("Face", [10, 20, 30, 15], 0.0);
const CAR: Object = ("car", [60, 40, 20, 6], 0.0);

fn stand_in(flags: &str) -> Library {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.c"), include_str!("stand_in.c")).unwrap();
    let line =
        format!("cc -shared -fPIC {flags} a.c -o a.so $(pkg-config --cflags --libs gstreamer-1.0)");
    let mut command = Command::new("sh");
    command.args(["-c", &line]).current_dir(&folder);
    let (code, log) = finish(command);
    assert_eq!(code, Some(0), "{log}");
    // SAFETY: it runs no code as it loads.
    unsafe { Library::new(folder.path().join("a.so")) }.unwrap()
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    init();
    // SAFETY: it runs no code of its own as it loads.
    let real = (gst::version() >= (1, 26, 0, 0))
        .then(|| unsafe { Library::new("libgstanalytics-1.0.so.0") });
    real.and_then(Result::ok).unwrap_or_else(|| stand_in(""))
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

fn frame(scene: &Scene, milliseconds: u64, objects: &[Object]) -> gst::Buffer {
    attach(&LIBRARY, scene.frame(milliseconds, &[]), objects)
}

#[test]
fn objects_are_matched_grown_and_held_beside_regions_of_interest() {
    let mut scene = Scene::new("roi-margin=0.1");
    let (face, region) = (("", (7, 18, 36, 19)), ("", (89, 9, 12, 12)));
    let both = scene.frame(0, &[("face", (90, 10, 10, 10))]);
    scene.hides(attach(&LIBRARY, both, &[CAR, FACE]), &[face, region]);
    scene.hides(frame(&scene, 200, &[]), &[face, region]);
    scene.hides(frame(&scene, 201, &[CAR]), &[]);

    scene.rig.set("roi-type=* roi-margin=0 roi-hold=0");
    let careless = [
        ("a", [-5, -2, 12, 6], 0.0),
        ("b", [30, 30, -9, 9], 1.0),
        ("c", [30, 30, 9, 0], 1.0),
    ];
    scene.hides(frame(&scene, 300, &careless), &[("", (0, 0, 7, 4))]);
}

#[test]
fn a_turned_box_is_covered_whole() {
    let mut scene = Scene::new("roi-hold=0");
    for (angle, hidden) in [
        (FRAC_PI_2, (55, 10, 10, 40)),
        // 40·cos 30° + 10·sin 30° is 39.6, and the other way round 28.7.
        (FRAC_PI_6, (40, 15, 40, 30)),
        (-FRAC_PI_6, (40, 15, 40, 30)),
        // The diagonal is 41.2.
        (f32::NAN, (39, 9, 42, 42)),
    ] {
        let input = frame(&scene, 0, &[("face", [40, 25, 40, 10], angle)]);
        scene.hides(input, &[("", hidden)]);
    }
}

#[test]
fn the_types_of_objects_that_never_matched_are_named() {
    let mut scene = Scene::new("");
    scene.hides(frame(&scene, 0, &[CAR]), &[]);
    scene.event(gst::event::Eos::new());
    assert!(scene.rig.warnings()[0].contains("\"car\""));
}

#[test]
fn the_objects_stay_on_filtered_and_converted_frames() {
    let picture = Picture::scene("YUY2", (128, 64), 1);
    for settings in ["roi-type=face", "mode=none"] {
        let mut rig = Rig::into_caps(settings, &picture.caps, "video/x-raw,format=GRAY8");
        let mut output = rig
            .push(attach(&LIBRARY, picture.to_buffer(), &[FACE]))
            .copy_deep()
            .unwrap();
        output.make_mut().map_writable().unwrap().fill(0);
        Scene::new("").hides(output, &[("", (10, 20, 30, 15))]);
    }
}

#[test]
fn a_library_from_before_turned_boxes_is_read() {
    alone(vec![], || {
        let (library, mut scene) = (stand_in("-DUPRIGHT_ONLY"), Scene::new(""));
        let input = attach(&library, scene.frame(0, &[]), &[FACE]);
        scene.hides(input, &[("", (10, 20, 30, 15))]);
    });
}

#[test]
fn boxes_that_cannot_be_read_are_an_error_if_they_are_asked_for() {
    alone(vec![], || {
        let (library, mut scene) = (stand_in("-DUNREADABLE"), Scene::new(""));
        let input = attach(&library, scene.frame(0, &[]), &[FACE]);
        let error = scene.rig.refusal(input.clone());
        assert!(
            error.contains("GstAnalytics boxes, which this build cannot read"),
            "{error}"
        );
        scene.rig.set("roi-type=");
        scene.hides(input, &[("", (0, 0, 128, 64))]);
    });
}
