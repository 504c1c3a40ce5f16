//! Only the picture changes.

use crate::support::{Desk, SOUND, VIDEO, assert_only_the_picture_changed, find, psnr};

const GAPS: &str = r"-vf select=not(between(n\,5\,11)+eq(n\,20)) -fps_mode passthrough";
const X265: &str = "-c:v libx265 -x265-params log-level=none";

/// Each film is made by the arguments before its name. Unfiltered, it must also look as before.
fn assert_all_kept(desk: &Desk, films: &[(&str, &str)]) {
    for (arguments, name) in films {
        desk.ffmpeg(&format!("{arguments} in/{name}"));
    }
    desk.batch("--mode none").without_warnings();
    for (_, name) in films {
        assert_only_the_picture_changed(desk, name);
        let [old, new] =
            ["in", "out"].map(|folder| desk.pixels(&format!("{folder}/{name}"), "yuv444p"));
        assert!(
            psnr(&old, &new) > 38.0,
            "{name}: {:.1} dB",
            psnr(&old, &new)
        );
    }
}

fn desk_with_texts() -> Desk {
    let desk = Desk::new();
    desk.write("s.srt", "1\n00:00:00,100 --> 00:00:00,400\n<i>Hé</i> & you\n\n2\n00:00:00,600 --> 00:00:00,900\nBye\n");
    let chapter = |start, title| {
        format!(
            "[CHAPTER]\nTIMEBASE=1/10\nSTART={start}\nEND={}\ntitle={title}\n",
            start + 5
        )
    };
    desk.write(
        "c.txt",
        format!(
            ";FFMETADATA1\ntitle=Été\n{}{}",
            chapter(0, "One"),
            chapter(5, "Two")
        ),
    );
    desk
}

#[test]
fn tracks_chapters_languages_and_flags() {
    let desk = desk_with_texts();
    desk.write("font.ttf", [&b"\0\x01\0\0"[..], &[0xfe; 4000]].concat());
    let rich = format!(
        "{VIDEO} {SOUND} -i s.srt -i c.txt -map 0 -map 1 -map 1 -map 2 -map 2 -map_metadata 3 -map_chapters 3 \
         -metadata:s:a:1 language=ger -metadata:s:s:0 language=fre -metadata:s:v language=jpn \
         -disposition:a:0 0 -disposition:a:1 default -disposition:s:1 forced"
    );
    let font = "-attach font.ttf -metadata:s:t mimetype=font/ttf";
    assert_all_kept(
        &desk,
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
                    "{VIDEO} {SOUND} -map 0 -map 1 -map 1 -c:a:0 libmp3lame -c:a:1 pcm_s16le -metadata title=T"
                ),
                "a.avi",
            ),
        ],
    );
}

#[test]
fn old_quicktime_sound_that_is_smaller_than_its_sample_size_says() {
    let desk = Desk::new();
    // Whole packets of each codec in every chunk.
    desk.ffmpeg(&format!(
        "{VIDEO} {SOUND} -af asetnsamples=960 -c:a pcm_u8 plain.mov"
    ));
    // FFmpeg cannot write these, but it decodes any bytes as them.
    for codec in ["MAC3", "MAC6", "agsm"] {
        let mut data = desk.read("plain.mov");
        let entry = find(&data, b"raw ").unwrap();
        data[entry..][..4].copy_from_slice(codec.as_bytes());
        let bits_per_sample = entry + 23;
        data[bits_per_sample] = 16;
        desk.write(format!("in/{codec}.mov"), data);
    }
    desk.batch("").without_warnings();
    for name in desk.files("in") {
        assert_only_the_picture_changed(&desk, &name);
    }
}

#[test]
fn varying_rates_with_no_sound() {
    let gaps = format!("{VIDEO} {GAPS}");
    let names = ["a.mp4", "a.mov", "a.mkv", "a.webm", "a.avi"];
    let desk = Desk::new();
    assert_all_kept(&desk, &names.map(|name| (&*gaps, name)));
    for name in names {
        let [old, new] = ["in", "out"].map(|folder| desk.probe(&format!("{folder}/{name}")));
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
    let desk = Desk::new();
    desk.ffmpeg(&format!("{VIDEO} {SOUND} whole.mp4"));
    let both = |flags| format!("{VIDEO} {SOUND} -g 10 {flags}");
    assert_all_kept(
        &desk,
        &[
            ("-ss 0.32 -i whole.mp4 -t 0.4 -c copy", "trimmed.mp4"),
            (
                &format!("-itsoffset 0.4 {VIDEO} {SOUND} -fps_mode passthrough"),
                "late.mp4",
            ),
            (
                &format!("-itsoffset 0.4 {VIDEO} {SOUND} -fps_mode passthrough"),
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
    let films = [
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
    let films = films.map(|(flags, name): (String, _)| (format!("{VIDEO} {flags}"), name));
    assert_all_kept(
        &Desk::new(),
        &films.each_ref().map(|(flags, name)| (&**flags, *name)),
    );
}

#[test]
fn each_codec_stays_itself() {
    let films = [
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
    let films = films.map(|(codec, name)| (format!("{VIDEO} -c:v {codec}"), name));
    assert_all_kept(
        &Desk::new(),
        &films.each_ref().map(|(flags, name)| (&**flags, *name)),
    );
}

#[test]
fn key_frames_are_indexed_so_that_players_can_seek() {
    let desk = Desk::new();
    let names = ["a.mp4", "a.mkv", "a.avi"];
    for name in names {
        desk.ffmpeg(&format!("{VIDEO} {SOUND} -c:v libx264 in/{name}"));
    }
    desk.batch("--encoder x264enc,key-int-max=5").succeeded();
    for name in names {
        let all = desk.pixels(&format!("out/{name}"), "gray");
        // With B-frames, FFmpeg aims 0.13 s earlier than it is told.
        let rest = desk.ffmpeg(&format!("-noaccurate_seek -ss 0.78 -i out/{name} -fps_mode passthrough -pix_fmt gray -f rawvideo -"));
        assert!(
            (1..all.len() / 2).contains(&rest.len()) && all.ends_with(&rest),
            "{name}"
        );
    }
    let mp4 = desk.read("out/a.mp4");
    assert!(find(&mp4, b"moov") < find(&mp4, b"mdat"));
}

#[test]
fn cover_art_is_left_out_and_named() {
    let desk = Desk::new();
    desk.ffmpeg(&format!("{VIDEO} -frames:v 1 cover.jpg"));
    desk.ffmpeg(&format!("{VIDEO} -i cover.jpg -map 0 -map 1 -c:v:1 copy -disposition:v:1 attached_pic -metadata title=T in/a.mp4"));
    desk.ffmpeg(&format!(
        "{VIDEO} -attach cover.jpg -metadata:s:t mimetype=image/jpeg in/a.mkv"
    ));
    desk.ffmpeg(&format!(
        "{VIDEO} -attach cover.jpg -metadata:s:t mimetype=application/octet-stream in/disguised.mkv"
    ));
    desk.ffmpeg(&format!("{VIDEO} plain.mp4"));
    let cover = desk.read("cover.jpg");
    let size = (cover.len() as u32 + 8).to_be_bytes();
    desk.write(
        "in/maker.mp4",
        [&desk.read("plain.mp4")[..], &size, b"uuid", &cover].concat(),
    );
    desk.write(
        "in/trailer.mp4",
        [&desk.read("plain.mp4")[..], &cover].concat(),
    );

    desk.ffmpeg(&format!("{VIDEO} plain.avi"));
    desk.write(
        "in/trailer.avi",
        [&desk.read("plain.avi")[..], &cover].concat(),
    );
    desk.write(
        "in/note.mp4",
        [&desk.read("plain.mp4")[..], b"Made with a camera", &cover].concat(),
    );
    let shifted = glib::base64_encode(&[&[0][..], &cover].concat());
    desk.ffmpeg(&format!(
        "{VIDEO} -metadata METADATA_BLOCK_PICTURE={shifted} in/base64.mkv"
    ));

    let mut ended = desk
        .batch("")
        .succeeded()
        .said(&["a.mp4", "cover art"])
        .said(&["a.mkv", "cover.jpg"]);
    for name in desk.files("in") {
        ended = ended.said(&[&name, "warning", "unfiltered"]);
        assert_eq!(
            desk.probe(&format!("out/{name}")).streams().len(),
            1,
            "{name}"
        );
        assert_eq!(
            find(
                &desk.read(&format!("out/{name}")),
                &cover[cover.len() - 64..]
            ),
            None,
            "{name}"
        );
    }
    assert_eq!(desk.probe("out/a.mp4").0["format"]["tags"]["title"], "T");
}

#[test]
fn an_alpha_channel_that_is_lost_is_named() {
    let desk = Desk::new();
    desk.ffmpeg(&format!(
        "{VIDEO} -pix_fmt yuva420p -c:v libvpx-vp9 in/a.webm"
    ));
    desk.batch("")
        .succeeded()
        .said(&["a.webm", "warning", "alpha"]);
}

#[test]
fn packets_that_hold_no_picture_are_no_lost_frames() {
    let desk = Desk::new();
    let vp8 = "-f lavfi -i testsrc2=s=320x240:r=30:d=2 -c:v libvpx -auto-alt-ref 1";
    desk.ffmpeg(&format!("{vp8} -pass 1 -f null -"));
    assert_all_kept(&desk, &[(&format!("{vp8} -pass 2"), "a.webm")]);
    assert!(desk.probe("in/a.webm").each("packet", 0, "pts").len() > 60);
}

#[test]
fn a_cameras_notes_in_an_avi_header_stay() {
    let desk = Desk::new();
    desk.ffmpeg(&format!(
        "{VIDEO} -c:v mjpeg -metadata:s:v title=AVIF_by_Zed a.avi"
    ));
    let mut file = desk.read("a.avi");
    let name = find(&file, b"strn").unwrap();
    file[name + 3] = b'd';
    desk.write("in/a.avi", file);
    desk.batch("").without_warnings();
    assert!(find(&desk.read("out/a.avi"), b"AVIF_by_Zed").is_some());
}
