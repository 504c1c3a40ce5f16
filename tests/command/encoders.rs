//! `--encoder`, `--quality`, and missing codecs.

use std::process::Command;

use crate::support::{AUDIO, Running, TestDir, VIDEO, psnr};

#[test]
fn a_higher_quality_gives_a_higher_psnr_in_every_codec() {
    let dir = TestDir::new();
    for (codec, name) in [
        ("libx264", "h264.mp4"),
        ("libx265", "h265.mkv"),
        ("libvpx", "vp8.webm"),
        ("libvpx-vp9", "vp9.webm"),
        ("libaom-av1 -cpu-used 8", "av1.mkv"),
        ("mpeg4", "mpeg4.avi"),
        ("mjpeg", "mjpeg.avi"),
        ("mjpeg -frames:v 1", "still.jpg"),
    ] {
        dir.ffmpeg(&format!("{VIDEO} -c:v {codec} in/{name}"));
    }
    let qualities = [1, 50, 100];
    for quality in qualities {
        dir.run(&format!(
            "batch in -o {quality} --mode none --quality {quality}"
        ))
        .without_warnings();
    }
    for name in dir.files("in") {
        let pixels = |folder: &str| dir.pixels(&format!("{folder}/{name}"), "gray");
        let results = qualities.map(|quality| psnr(&pixels("in"), &pixels(&quality.to_string())));
        assert!(
            results.is_sorted_by(|a, b| a + 2.0 < *b),
            "{name}: {results:?}"
        );
    }
}

#[test]
fn another_codec_is_written_in_every_container_that_takes_it() {
    let dir = TestDir::new();
    for name in ["a.mp4", "a.mov", "a.mkv", "a.avi", "a.webm"] {
        dir.ffmpeg(&format!("{VIDEO} {AUDIO} in/{name}"));
    }
    let cases = [
        ("H.265", "hevc", "mkv mov mp4"),
        ("libx264", "h264", "avi mkv mov mp4"),
        ("openh264enc", "h264", "avi mkv mov mp4"),
        ("vp9", "vp9", "mkv mp4 webm"),
        ("av1", "av1", "mkv mp4 webm"),
        ("mpeg4", "mpeg4", "avi mkv mov mp4"),
        ("mjpeg", "mjpeg", "avi mkv mov mp4"),
        ("ffv1", "ffv1", "avi mkv"),
        ("prores", "prores", "mkv mov"),
    ];
    for (encoder, codec, extensions) in cases {
        dir.run(&format!("batch in -o {encoder} --mode none -e {encoder}"))
            .exited(1)
            .logged(&["failed", "does not take", "--encoder"]);
        let names = Vec::from_iter(
            extensions
                .split(' ')
                .map(|extension| format!("a.{extension}")),
        );
        assert_eq!(dir.files(encoder), names);
        for name in names {
            let (old, new) = (format!("in/{name}"), format!("{encoder}/{name}"));
            assert_eq!(dir.probe(&new).video("codec_name"), codec);
            let quality = psnr(&dir.pixels(&old, "gray"), &dir.pixels(&new, "gray"));
            assert!(quality > 37.0, "{new}: {quality:.1} dB");
        }
    }
}

#[test]
fn a_bit_rate_overrides_the_quality() {
    let dir = TestDir::new();
    dir.ffmpeg("-f lavfi -i testsrc2=s=160x120:d=4,noise=alls=40:allf=t -crf 10 in/a.mkv");
    for encoder in ["x264enc,bitrate=200", "vp9enc,target-bitrate=200000"] {
        dir.batch(&format!("--mode none --overwrite --encoder {encoder}"))
            .succeeded();
        let kilobits_a_second = dir.read("out/a.mkv").len() * 8 / 4000;
        assert!(
            (100..400).contains(&kilobits_a_second),
            "{encoder}: {kilobits_a_second}"
        );
    }
}

#[test]
fn a_codec_with_no_encoder_falls_back_to_one_that_keeps_the_pixel_format() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} -c:v wmv2 in/old.avi"));
    dir.ffmpeg(&format!("{VIDEO} -c:v qtrle in/rgb.mov"));
    dir.ffmpeg("-f lavfi -i testsrc=s=65x33:d=0.2 -c:v flv in/odd.avi");
    dir.batch("")
        .succeeded()
        .logged(&["old.avi", "warning", "now h264"])
        .logged(&["rgb.mov", "now png"]);
    assert_eq!(dir.probe("out/rgb.mov").video("pix_fmt"), "rgb24");
    assert_eq!(
        dir.probe("out/odd.avi").each("frame", 0, "width height")[0],
        [65, 33]
    );
}

#[test]
fn a_new_pixel_format_keeps_the_colour_tags_but_not_the_chroma_location() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{VIDEO} -vf setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc=smpte2084 \
         -pix_fmt yuv422p10le -chroma_sample_location topleft -c:v ffv1 in/a.mkv"
    ));
    dir.batch("--encoder vp8enc")
        .succeeded()
        .logged(&["a.mkv", "warning", "now I420"]);
    let [old, new] = ["in/a.mkv", "out/a.mkv"].map(|file| dir.probe(file));
    assert_eq!(new.video("pix_fmt"), "yuv420p");
    assert_eq!(new.video("color_primaries"), "bt2020");
    assert_eq!(new.video("color_transfer"), "smpte2084");
    assert_eq!(old.video("chroma_location"), "topleft");
    assert_eq!(new.video("chroma_location"), "");
}

/// The command, on a GStreamer that has only these plugins.
fn with_plugins(dir: &TestDir, names: &str, arguments: &str) -> Command {
    let query = dir.tool("pkg-config", "--variable=pluginsdir gstreamer-1.0");
    let system = Running::start(query).wait().succeeded().text();
    let folder = dir.path(names);
    std::fs::create_dir_all(&folder).unwrap();
    for name in
        "coreelements app playback typefindfunctions videoconvertscale isomp4 videoparsersbad"
            .split(' ')
            .chain(names.split(' '))
    {
        let file = format!("libgst{name}.so");
        let _ = std::os::unix::fs::symlink(format!("{}/{file}", system.trim()), folder.join(file));
    }
    let mut command = dir.command(arguments);
    command
        .env("GST_PLUGIN_SYSTEM_PATH_1_0", &folder)
        .env("GST_REGISTRY_1_0", folder.join("registry.bin"));
    command
}

#[test]
fn a_missing_codec_is_reported_with_its_package() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} in/a.mp4"));
    let run = |plugins, flags| {
        Running::start(with_plugins(
            &dir,
            plugins,
            &format!("batch in -o out {flags}"),
        ))
        .wait()
    };
    run("x264", "")
        .exited(1)
        .logged(&["a.mp4", "No decoder", "H.264", "gstreamer1.0-libav"]);
    run("libav", "-e h264")
        .exited(2)
        .logged(&["x264enc", "gstreamer1.0-plugins-ugly"]);
    run("libav", "").succeeded().logged(&[
        "a.mp4",
        "warning",
        "now mpeg4",
        "x264enc",
        "gstreamer1.0-plugins-ugly",
    ]);

    dir.ffmpeg(&format!("{VIDEO} -c:v libx265 in/a.mp4"));
    run("de265", "--overwrite")
        .exited(1)
        .logged(&["a.mp4", "x265enc", "gstreamer1.0-plugins-bad"]);
}

#[test]
fn bit_depth_is_reduced_before_colour_is_dropped() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} -frames:v 2 -c:v v210 in/a.mov"));
    dir.batch("--mode none --encoder png").succeeded();
    assert!(dir.probe("out/a.mov").video("pix_fmt").starts_with("rgb"));
}

#[test]
fn a_wrong_encoder_is_refused_before_any_work() {
    let dir = TestDir::new();
    let cases = [
        ("nonesuch", "h264, h265"),
        ("filesink", "video encoder"),
        ("x264enc,colour=red", "no property colour"),
        ("x264enc,speed-preset=warp", "\"warp\""),
        ("x264enc,quantizer=99", "\"99\""),
        ("x264enc,!,fakesink", "name=value"),
    ];
    for (encoder, message) in cases {
        dir.batch(&format!("--encoder {encoder}"))
            .exited(2)
            .logged(&["--encoder", message]);
    }
    dir.batch("--encoder ffv1 --quality 30")
        .exited(1)
        .logged(&["--quality does not apply"]);
}
