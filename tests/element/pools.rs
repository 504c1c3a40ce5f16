//! What upstream is asked to allocate.

use gst::prelude::*;

use crate::support::{Picture, Rig, Stats, assert_matches, launch, numbered, play_to_end};

const DOWNSTREAM_HOLDS: u32 = 7;

/// With a downstream that says how many buffers it holds, as an encoder does.
fn before_an_encoder(settings: &str, accepted: &str) -> Rig {
    let rig = Rig::into_caps(
        &format!("frames-in-flight=3 {settings}"),
        &numbered(0).0.caps,
        accepted,
    );
    let answered = gst::PadProbeType::QUERY_DOWNSTREAM | gst::PadProbeType::PULL;
    rig.src_pad().add_probe(answered, |_, probe| {
        if let gst::QueryViewMut::Allocation(query) = probe.query_mut().unwrap().view_mut() {
            query.add_allocation_pool(gst::BufferPool::NONE, 0, DOWNSTREAM_HOLDS, 0);
        }
        gst::PadProbeReturn::Ok
    });
    rig.src_pad().mark_reconfigure();
    rig
}

fn least_buffers(rig: &mut Rig, picture: &Picture) -> u32 {
    rig.harness.set_src_caps(picture.caps.clone());
    let mut query = gst::query::Allocation::new(Some(&picture.caps), true);
    assert!(rig.harness.srcpad().unwrap().peer_query(&mut query));
    query.allocation_pools().next().unwrap().2
}

#[test]
fn downstreams_need_is_passed_on_if_buffers_may_reach_it() {
    let picture = Picture::scene("NV12", (32, 16), 1);
    for (settings, accepted, may_pass) in [
        ("mode=none", "video/x-raw", true),
        ("sigma=0", "video/x-raw", true),
        ("roi-type=face", "video/x-raw", true),
        ("regions=<<99,0,9,9>>", "video/x-raw", true),
        ("sigma=2", "video/x-raw", false),
        ("roi-type=face invert-regions=true", "video/x-raw", false),
        ("mode=none disable-passthrough=true", "video/x-raw", false),
        ("mode=none", "video/x-raw,format=I420", false),
    ] {
        let mut rig = before_an_encoder(settings, accepted);
        let expected = 2 + if may_pass { DOWNSTREAM_HOLDS } else { 0 };
        assert_eq!(least_buffers(&mut rig, &picture), expected, "{settings}");
        let input = picture.to_buffer();
        assert_eq!(rig.push(input.clone()).as_ptr() == input.as_ptr(), may_pass);
    }
}

#[test]
fn frames_are_copied_if_upstream_has_none_to_spare_when_filtering_ends() {
    let [picture, larger] = [32, 48].map(|width| Picture::scene("NV12", (width, 16), 1));
    let mut rig = before_an_encoder("sigma=2", "video/x-raw");
    least_buffers(&mut rig, &picture);
    rig.set("mode=none");
    for _ in 0..2 {
        let input = picture.to_buffer();
        let output = rig.push(input.clone());
        assert!(input.is_writable(), "downstream holds the input");
        assert_matches(
            "mode=none",
            &picture,
            &Picture::from_buffer(&picture.caps, &output),
        );
        // Its pool is in use by now, so to ask again changes nothing.
        assert_eq!(least_buffers(&mut rig, &picture), 2 + DOWNSTREAM_HOLDS);
    }
    least_buffers(&mut rig, &larger);
    let input = larger.to_buffer();
    assert_eq!(rig.push(input.clone()).as_ptr(), input.as_ptr());
}

#[test]
fn decoders_keep_their_strides_and_their_frames_are_not_copied() {
    // The last two may send their frames in memory of their own.
    for (codec, uses_the_pool) in [
        ("x264enc speed-preset=ultrafast ! avdec_h264", true),
        ("theoraenc ! theoradec", true),
        ("jpegenc ! jpegdec", true),
        ("avenc_mpeg4 ! avdec_mpeg4", false),
        ("vp8enc deadline=1 ! vp8dec", false),
    ] {
        let pipeline = launch(&format!(
            "videotestsrc num-buffers=12 ! video/x-raw,format=I420,width=640,height=360 \
             ! {codec} ! rustpostfx name=fx sigma=1 ! fakesink"
        ));
        let element = pipeline.by_name("fx").unwrap();
        let (sizes, seen) = std::sync::mpsc::channel();
        let pad = element.static_pad("sink").unwrap();
        pad.add_probe(gst::PadProbeType::BUFFER, move |_, probe| {
            sizes.send(probe.buffer().unwrap().size()).unwrap();
            gst::PadProbeReturn::Ok
        });
        play_to_end(&pipeline).unwrap();
        let (largest, tight) = (seen.try_iter().max().unwrap(), 640 * 360 * 3 / 2);
        assert!(largest < tight * 13 / 10, "{codec}: {largest}");
        let in_place = Stats::of(&element).zero_copy_in;
        assert!(in_place == 12 || !uses_the_pool, "{codec}: {in_place}");
    }
}
