//! Frames travel without a copy where they can, and are always really read.

use gst::prelude::*;

use crate::support::{Picture, Rig, Stats, assert_matches, run};

fn stats_of(before: &str, settings: &str) -> Stats {
    let video = run(&format!(
        "videotestsrc pattern=snow num-buffers=12 ! video/x-raw,format=NV12,width=130,height=70 \
         ! {before} ! rustpostfx name=fx {settings} ! queue ! fakesink"
    ))
    .unwrap();
    assert_eq!(video.outputs.len(), 12);
    for (input, output) in video.inputs.iter().zip(&video.outputs) {
        assert_matches(settings, input, output);
    }
    video.stats
}

#[test]
fn frames_from_the_offered_pool_are_never_copied() {
    let stats = stats_of("queue", "mode=sobel");
    assert_eq!(
        (stats.frames, stats.zero_copy_in, stats.zero_copy_out),
        (12, 12, 12)
    );
}

#[test]
fn frames_from_upstreams_own_pool_are_never_copied() {
    let stats = stats_of("identity drop-allocation=true", "mode=box");
    assert_eq!((stats.zero_copy_in, stats.zero_copy_out), (12, 12));
}

#[test]
fn zero_copy_can_be_turned_off() {
    let stats = stats_of("queue", "zero-copy=false");
    assert_eq!(
        (stats.frames, stats.zero_copy_in, stats.zero_copy_out),
        (12, 0, 0)
    );
}

#[test]
fn memory_that_comes_once_is_copied_even_at_a_known_address() {
    let caps = Picture::scene("I420", (64, 48), 0).caps;
    let mut rig = Rig::new("", &caps);
    for seed in 0..20 {
        let picture = Picture::scene("I420", (64, 48), seed);
        assert_matches("", &picture, &rig.filter(&picture));
    }
    assert_eq!(Stats::of(&rig.element).zero_copy_in, 0);
}

#[test]
fn new_pixels_in_imported_memory_are_seen() {
    let first = Picture::scene("RGBA", (64, 48), 0);
    let mut buffer = first.to_buffer();
    let mut rig = Rig::new("", &first.caps);
    for seed in 0..6 {
        let picture = Picture::scene("RGBA", (64, 48), seed);
        let pixels = picture.to_buffer().into_mapped_buffer_readable().unwrap();
        let reused = buffer.get_mut().expect("the element has let go of it");
        reused.copy_from_slice(0, &pixels).unwrap();
        let output = rig.push(buffer.clone());
        assert_matches("", &picture, &Picture::from_buffer(&first.caps, &output));
    }
    assert_eq!(Stats::of(&rig.element).zero_copy_in, 5);
}

#[test]
fn imported_memory_may_be_resized_past_its_import() {
    let pictures = [1, 2].map(|seed| Picture::scene("GRAY8", (128, 128), seed));
    let both = (pictures.iter()).flat_map(|p| p.to_buffer().map_readable().unwrap().to_vec());
    let mut buffer = gst::Buffer::from_mut_slice(both.collect::<Vec<u8>>());
    let mut rig = Rig::new("", &pictures[0].caps);
    for index in [0, 0, 1, 0] {
        let memory = buffer.get_mut().unwrap().peek_memory_mut(0).unwrap();
        memory.resize_maxsize(index * 16384..(index + 1) * 16384);
        let output = Picture::from_buffer(&pictures[0].caps, &rig.push(buffer.clone()));
        assert_matches("", &pictures[index], &output);
    }
}

#[test]
fn frames_outlive_the_element() {
    let picture = Picture::scene("NV12", (64, 48), 1);
    let input = picture.to_buffer();
    let mut rig = Rig::new("", &picture.caps);
    let outputs = [(); 3].map(|()| rig.push(input.clone()));
    drop(rig);
    for output in outputs {
        assert_matches("", &picture, &Picture::from_buffer(&picture.caps, &output));
    }
}

#[test]
fn upstream_is_offered_a_pool_and_video_meta() {
    let caps = Picture::scene("NV12", (64, 48), 1).caps;
    let mut rig = Rig::new("", &caps);
    rig.push(gst::Buffer::from_slice([0; 4608]));
    let mut query = gst::query::Allocation::new(Some(&caps), true);
    assert!(rig.harness.srcpad().unwrap().peer_query(&mut query));
    assert!(
        query
            .find_allocation_meta::<gst_video::VideoMeta>()
            .is_some()
    );

    let pool = query.allocation_pools().next().unwrap().0.unwrap();
    pool.set_active(true).unwrap();
    let buffer = pool.acquire_buffer(None).unwrap();
    assert_eq!(buffer.map_readable().unwrap().as_ptr().addr() % 4096, 0);
    pool.set_active(false).unwrap();
}

#[test]
fn streams_that_share_a_device_do_not_disturb_each_other() {
    std::thread::scope(|threads| {
        for (seed, effect) in (0..).zip(crate::support::EFFECTS) {
            threads.spawn(move || {
                let picture = Picture::scene("NV12", (90, 50), seed);
                let mut rig = Rig::new(effect, &picture.caps);
                let first = rig.filter(&picture);
                assert_matches(effect, &picture, &first);
                for _ in 0..20 {
                    assert_eq!(rig.filter(&picture).components, first.components);
                }
            });
        }
    });
}
