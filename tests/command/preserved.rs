//! Everything but the pixels is preserved.

use crate::support::{AUDIO, TestDir, VIDEO, assert_only_pixels_changed, find, psnr};

const GAPS: &str = r"-vf select=not(between(n\,5\,11)+eq(n\,20)) -fps_mode passthrough";
const X265: &str = "-c:v libx265 -x265-params log-level=none";

/// `videos` pairs FFmpeg's arguments with a file name. Under `--mode none`, each output must also
/// look like its input.
fn assert_all_preserved(dir: &TestDir, videos: &[(&str, &str)]) {
    for (arguments, name) in videos {
        dir.ffmpeg(&format!("{arguments} in/{name}"));
    }
    dir.batch("--mode none").without_warnings();
    for (_, name) in videos {
        assert_only_pixels_changed(dir, name);
        let [old, new] =
            ["in", "out"].map(|folder| dir.pixels(&format!("{folder}/{name}"), "yuv444p"));
        assert!(
            psnr(&old, &new) > 38.0,
            "{name}: {:.1} dB",
            psnr(&old, &new)
        );
    }
}

fn dir_with_subtitles() -> TestDir {
    let dir = TestDir::new();
    dir.write("s.srt", "1\n00:00:00,100 --> 00:00:00,400\n<i>Hé</i> & you\n\n2\n00:00:00,600 --> 00:00:00,900\nBye\n");
    let chapter = |start, title| {
        format!(
            "[CHAPTER]\nTIMEBASE=1/10\nSTART={start}\nEND={}\ntitle={title}\n",
            start + 5
        )
    };
    dir.write(
        "c.txt",
        format!(
            ";FFMETADATA1\ntitle=Été\n{}{}",
            chapter(0, "One"),
            chapter(5, "Two")
        ),
    );
    dir
}

#[test]
fn tracks_chapters_languages_and_flags() {
    let dir = dir_with_subtitles();
    dir.write("font.ttf", [&b"\0\x01\0\0"[..], &[0xfe; 4000]].concat());
    let rich = format!(
        "{VIDEO} {AUDIO} -i s.srt -i c.txt -map 0 -map 1 -map 1 -map 2 -map 2 -map_metadata 3 -map_chapters 3 \
         -metadata:s:a:1 language=ger -metadata:s:s:0 language=fre -metadata:s:v language=jpn \
         -disposition:a:0 0 -disposition:a:1 default -disposition:s:1 forced"
    );
    let font = "-attach font.ttf -metadata:s:t mimetype=font/ttf";
    assert_all_preserved(
        &dir,
        &[
            (
                &format!("{rich} -c:a:0 aac -c:a:1 eac3 -c:s mov_text"),
                "a.mp4",
            ),
            (
                &format!("{rich} -c:a:0 pcm_s24le -c:a:1 alac -c:s mov_text -timecode 01:00:00:00"),
                "a.mov",
            ),
            (
                &format!("{rich} -c:a:0 flac -c:a:1 libopus -c:s:0 ass -c:s:1 srt {font}"),
                "a.mkv",
            ),
            (
                &format!("{rich} -c:a:0 libopus -c:a:1 libvorbis -c:s webvtt"),
                "a.webm",
            ),
            (
                &format!(
                    "{VIDEO} {AUDIO} -map 0 -map 1 -map 1 -c:a:0 libmp3lame -c:a:1 pcm_s16le -metadata title=T"
                ),
                "a.avi",
            ),
        ],
    );
}

#[test]
fn old_quicktime_audio_that_is_smaller_than_its_sample_size_says() {
    let dir = TestDir::new();
    // 960 samples make whole packets of each codec in every chunk.
    dir.ffmpeg(&format!(
        "{VIDEO} {AUDIO} -af asetnsamples=960 -c:a pcm_u8 plain.mov"
    ));
    // FFmpeg cannot write these, but it decodes any bytes as them.
    for codec in ["MAC3", "MAC6", "agsm"] {
        let mut data = dir.read("plain.mov");
        let entry = find(&data, b"raw ").unwrap();
        data[entry..][..4].copy_from_slice(codec.as_bytes());
        let bits_per_sample = entry + 23;
        data[bits_per_sample] = 16;
        dir.write(format!("in/{codec}.mov"), data);
    }
    dir.batch("").without_warnings();
    for name in dir.files("in") {
        assert_only_pixels_changed(&dir, &name);
    }
}

#[test]
fn variable_frame_rates_with_no_audio() {
    let gaps = format!("{VIDEO} {GAPS}");
    let names = ["a.mp4", "a.mov", "a.mkv", "a.webm", "a.avi"];
    let dir = TestDir::new();
    assert_all_preserved(&dir, &names.map(|name| (&*gaps, name)));
    for name in names {
        let [old, new] = ["in", "out"].map(|folder| dir.probe(&format!("{folder}/{name}")));
        assert_eq!(new.each("frame", 0, "pts").len(), 17, "{name}");
        assert_eq!(
            old.0["format"]["duration"], new.0["format"]["duration"],
            "{name}"
        );
        assert_eq!(
            old.video("avg_frame_rate"),
            new.video("avg_frame_rate"),
            "{name}"
        );
    }
}

#[test]
fn edit_lists_fragments_and_late_starts() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} {AUDIO} whole.mp4"));
    let both = |flags| format!("{VIDEO} {AUDIO} -g 10 {flags}");
    assert_all_preserved(
        &dir,
        &[
            ("-ss 0.32 -i whole.mp4 -t 0.4 -c copy", "trimmed.mp4"),
            (
                &format!("-itsoffset 0.4 {VIDEO} {AUDIO} -fps_mode passthrough"),
                "late.mp4",
            ),
            (
                &format!("-itsoffset 0.4 {VIDEO} {AUDIO} -fps_mode passthrough"),
                "late.mkv",
            ),
            (&both("-bf 0"), "in_order.mp4"),
            (&both("-bf 0 -use_editlist 0"), "no_edits.mp4"),
            (&both(&format!("-bf 0 {GAPS}")), "in_order_with_gaps.mp4"),
            (&both("-movflags negative_cts_offsets"), "negative.mp4"),
            (&both("-movflags frag_keyframe"), "fragments.mp4"),
            (
                &both("-movflags frag_keyframe+empty_moov+default_base_moof"),
                "only_fragments.mp4",
            ),
            (
                &both("-movflags frag_keyframe+delay_moov"),
                "fragments_with_edits.mp4",
            ),
            (&both("-live 1"), "open_sizes.webm"),
        ],
    );
}

#[test]
fn depth_chroma_and_colour_tags() {
    let tags = |matrix, primaries, transfer| {
        format!(
            "-vf setparams=colorspace={matrix}:color_primaries={primaries}:color_trc={transfer}"
        )
    };
    let (hd, hdr) = (
        tags("bt709", "bt709", "bt709"),
        tags("bt2020nc", "bt2020", "smpte2084"),
    );
    let mastering = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,1):max-cll=1000,400";
    let videos = [
        ("-pix_fmt yuv420p".into(), "untagged.mp4"),
        (X265.into(), "untagged_h265.mp4"),
        ("-pix_fmt yuvj420p".into(), "full_range.mp4"),
        (hd.clone(), "hd.mp4"),
        (format!("{hd} -c:v libvpx-vp9"), "hd_vp9.mp4"),
        ("-pix_fmt yuv444p".into(), "444.mkv"),
        ("-pix_fmt yuv422p10le".into(), "422.mp4"),
        (
            format!("{hdr} -pix_fmt yuv420p10le {X265}:{mastering} -tag:v hvc1"),
            "hdr.mov",
        ),
        (
            format!("{hdr} -pix_fmt yuv420p10le -c:v libvpx-vp9"),
            "hdr.webm",
        ),
        (
            "-pix_fmt yuv444p10le -color_range pc -c:v ffv1".into(),
            "lossless.mkv",
        ),
        ("-pix_fmt yuvj422p -c:v mjpeg".into(), "422.avi"),
        ("-pix_fmt yuvj444p -c:v mjpeg".into(), "444_mjpeg.mkv"),
        (
            "-vf setfield=tff -flags +ildct+ilme".into(),
            "interlaced.mp4",
        ),
    ];
    let videos = videos.map(|(flags, name): (String, _)| (format!("{VIDEO} {flags}"), name));
    assert_all_preserved(
        &TestDir::new(),
        &videos.each_ref().map(|(flags, name)| (&**flags, *name)),
    );
}

#[test]
fn each_codec_is_preserved() {
    let videos = [
        ("libx264 -bf 0", "h264.avi"),
        ("libvpx", "vp8.webm"),
        ("libaom-av1 -cpu-used 8", "av1.mp4"),
        ("libaom-av1 -cpu-used 8", "av1.webm"),
        ("mpeg4", "mpeg4.mp4"),
        ("mpeg4", "mpeg4.mkv"),
        ("mpeg4 -vtag XVID", "xvid.avi"),
        ("msmpeg4", "div3.avi"),
        ("mjpeg", "mjpeg.mov"),
        ("mjpeg", "mjpeg.mp4"),
        ("huffyuv", "huffyuv.avi"),
        ("prores_ks -profile:v 1", "lt.mov"),
        ("prores_ks -profile:v 2", "standard.mkv"),
        ("png", "png.mov"),
    ];
    let videos = videos.map(|(codec, name)| (format!("{VIDEO} -c:v {codec}"), name));
    assert_all_preserved(
        &TestDir::new(),
        &videos.each_ref().map(|(flags, name)| (&**flags, *name)),
    );
}

#[test]
fn key_frames_are_indexed_so_that_players_can_seek() {
    let dir = TestDir::new();
    let names = ["a.mp4", "a.mkv", "a.avi"];
    for name in names {
        dir.ffmpeg(&format!("{VIDEO} {AUDIO} -c:v libx264 in/{name}"));
    }
    dir.batch("--encoder x264enc,key-int-max=5").succeeded();
    for name in names {
        let all = dir.pixels(&format!("out/{name}"), "gray");
        // With B-frames, FFmpeg aims 0.13 s earlier than it is told.
        let rest = dir.ffmpeg(&format!("-noaccurate_seek -ss 0.78 -i out/{name} -fps_mode passthrough -pix_fmt gray -f rawvideo -"));
        assert!(
            (1..all.len() / 2).contains(&rest.len()) && all.ends_with(&rest),
            "{name}"
        );
    }
    let mp4 = dir.read("out/a.mp4");
    assert!(find(&mp4, b"moov") < find(&mp4, b"mdat"));
}

#[test]
fn cover_art_is_dropped_and_reported() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{VIDEO} -frames:v 1 cover.jpg"));
    dir.ffmpeg(&format!("{VIDEO} -i cover.jpg -map 0 -map 1 -c:v:1 copy -disposition:v:1 attached_pic -metadata title=T in/a.mp4"));
    dir.ffmpeg(&format!(
        "{VIDEO} -attach cover.jpg -metadata:s:t mimetype=image/jpeg in/a.mkv"
    ));
    dir.ffmpeg(&format!(
        "{VIDEO} -attach cover.jpg -metadata:s:t mimetype=application/octet-stream in/disguised.mkv"
    ));
    dir.ffmpeg(&format!("{VIDEO} plain.mp4"));
    let cover = dir.read("cover.jpg");
    let size = (cover.len() as u32 + 8).to_be_bytes();
    dir.write(
        "in/maker.mp4",
        [&dir.read("plain.mp4")[..], &size, b"uuid", &cover].concat(),
    );
    dir.write(
        "in/trailer.mp4",
        [&dir.read("plain.mp4")[..], &cover].concat(),
    );

    dir.ffmpeg(&format!("{VIDEO} plain.avi"));
    dir.write(
        "in/trailer.avi",
        [&dir.read("plain.avi")[..], &cover].concat(),
    );
    dir.write(
        "in/note.mp4",
        [&dir.read("plain.mp4")[..], b"Made with a camera", &cover].concat(),
    );
    let shifted = glib::base64_encode(&[&[0][..], &cover].concat());
    dir.ffmpeg(&format!(
        "{VIDEO} -metadata METADATA_BLOCK_PICTURE={shifted} in/base64.mkv"
    ));

    let mut finished = dir
        .batch("")
        .succeeded()
        .logged(&["a.mp4", "cover art"])
        .logged(&["a.mkv", "cover.jpg"]);
    for name in dir.files("in") {
        finished = finished.logged(&[&name, "warning", "unfiltered"]);
        assert_eq!(
            dir.probe(&format!("out/{name}")).streams().len(),
            1,
            "{name}"
        );
        assert_eq!(
            find(
                &dir.read(&format!("out/{name}")),
                &cover[cover.len() - 64..]
            ),
            None,
            "{name}"
        );
    }
    assert_eq!(dir.probe("out/a.mp4").0["format"]["tags"]["title"], "T");
}

#[test]
fn a_dropped_alpha_channel_is_reported() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{VIDEO} -pix_fmt yuva420p -c:v libvpx-vp9 in/a.webm"
    ));
    dir.batch("")
        .succeeded()
        .logged(&["a.webm", "warning", "alpha"]);
}

#[test]
fn hidden_frames_do_not_count_as_lost() {
    let dir = TestDir::new();
    let vp8 = "-f lavfi -i testsrc2=s=320x240:r=30:d=2 -c:v libvpx -auto-alt-ref 1";
    dir.ffmpeg(&format!("{vp8} -pass 1 -f null -"));
    assert_all_preserved(&dir, &[(&format!("{vp8} -pass 2"), "a.webm")]);
    assert!(dir.probe("in/a.webm").each("packet", 0, "pts").len() > 60);
}

#[test]
fn camera_metadata_in_an_avi_header_is_preserved() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{VIDEO} -c:v mjpeg -metadata:s:v title=AVIF_by_Zed a.avi"
    ));
    let mut file = dir.read("a.avi");
    let name = find(&file, b"strn").unwrap();
    file[name + 3] = b'd';
    dir.write("in/a.avi", file);
    dir.batch("").without_warnings();
    assert!(find(&dir.read("out/a.avi"), b"AVIF_by_Zed").is_some());
}
