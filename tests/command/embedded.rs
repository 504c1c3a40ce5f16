//! Images embedded in a file's other data are dropped, and the metadata beside them is preserved.

use crate::support::edit::*;
use crate::support::{AUDIO, TestDir, VIDEO, find};

fn dir_with_cover() -> (TestDir, Vec<u8>) {
    let dir = TestDir::new();
    dir.ffmpeg("-f lavfi -i testsrc=s=48x32 -frames:v 1 cover.jpg");
    let cover = dir.read("cover.jpg");
    (dir, cover)
}

/// Filters `in/`. Each output must get a warning, contain `kept`, and contain no part of `cover`.
#[track_caller]
fn assert_removed(dir: &TestDir, cover: &[u8], kept: &[u8]) {
    let piece = &cover[cover.len() - 62..cover.len() - 2];
    let base64 = (0..3).map(|shift| {
        glib::base64_encode(&piece[shift..][..48])
            .as_bytes()
            .to_vec()
    });
    let hexadecimal = String::from_iter(piece[..12].iter().map(|byte| format!("{byte:02x}")));
    let forms = Vec::from_iter(base64.chain([piece.into(), hexadecimal.into()]));
    let has_cover = |file: &[u8]| forms.iter().any(|form| find(file, form).is_some());
    let mut finished = dir.batch("").succeeded();
    for name in dir.files("in") {
        let [old, new] = ["in", "out"].map(|folder| dir.read(&format!("{folder}/{name}")));
        assert!(name.contains("zlib") || has_cover(&old), "{name}");
        assert!(!has_cover(&new), "{name}");
        assert!(find(&new, kept).is_some(), "{name}");
        finished = finished.logged(&[&name, "warning", "unfiltered"]);
        dir.probe(&format!("out/{name}"));
    }
}

fn comments(texts: &[String]) -> Vec<u8> {
    let counted = |text: &String| [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    let list = Vec::from_iter(texts.iter().flat_map(counted));
    [&[0; 4], &(texts.len() as u32).to_le_bytes(), &list[..]].concat()
}

#[test]
fn cover_art_in_audio_headers_is_dropped() {
    let (dir, cover) = dir_with_cover();
    let shifted = glib::base64_encode(&[&[0][..], &cover].concat());
    let comments = comments(&[
        "ARTIST=Zed".into(),
        format!("metadata_block_picture={shifted}"),
    ]);
    let block =
        |kind: u32, body: &[u8]| [&(kind << 24 | body.len() as u32).to_be_bytes(), body].concat();
    let flac = |header: &[u8]| {
        let rest = [block(4, &comments), block(1, &cover), block(0x86, &cover)].concat();
        [&header[..4], &block(0, &header[8..42]), &rest].concat()
    };
    let vorbis = |header: &[u8]| {
        let (old, new) = (
            usize::from(header[2]),
            [b"\x03vorbis", &comments[..], &[1]].concat(),
        );
        let size = [vec![255; new.len() / 255], vec![(new.len() % 255) as u8]].concat();
        [
            &header[..2],
            &size,
            &header[3..33],
            &new,
            &header[33 + old..],
        ]
        .concat()
    };
    let private = [&TRACK[..], &[0x63a2]].concat();
    dir.ffmpeg(&format!("{VIDEO} {AUDIO} -c:v libvpx -c:a flac flac.mkv"));
    dir.ffmpeg(&format!(
        "{VIDEO} {AUDIO} -c:v libvpx -c:a libvorbis vorbis.webm"
    ));
    dir.ffmpeg(&format!("{VIDEO} {AUDIO} -c:a flac -strict -2 flac.mp4"));
    dir.write(
        "in/flac.mkv",
        edit_matroska(&dir.read("flac.mkv"), &private, &flac),
    );
    dir.write(
        "in/vorbis.webm",
        edit_matroska(&dir.read("vorbis.webm"), &private, &vorbis),
    );
    dir.write(
        "in/flac.mp4",
        edit_mp4(
            &dir.read("flac.mp4"),
            &format!("{STBL}/stsd/fLaC/dfLa"),
            &flac,
        ),
    );
    assert_removed(&dir, &cover, b"ARTIST=Zed");
    for name in dir.files("in") {
        let audio = |folder| dir.ffmpeg(&format!("-i {folder}/{name} -f s16le -"));
        assert!(audio(".") == audio("out"), "{name}");
    }
}

#[test]
fn images_in_unknown_boxes_tags_and_samples_are_dropped() {
    let (dir, cover) = dir_with_cover();
    for name in ["a.mov", "a.mkv", "a.avi"] {
        dir.ffmpeg(&format!("{VIDEO} {AUDIO} -metadata title=Zed {name}"));
        // The samples of a track that is copied.
        dir.ffmpeg(&format!(
            "{VIDEO} -f u8 -i cover.jpg -c:a copy -metadata title=Zed in/samples_{name}"
        ));
    }
    for (index, path) in ["moov/trak/mdia", "moov/trak/mdia/minf", STBL]
        .iter()
        .enumerate()
    {
        let thumbnail = followed_by(mp4_box("thmb", &cover));
        dir.write(
            format!("in/{index}.mov"),
            edit_mp4(&dir.read("a.mov"), path, &thumbnail),
        );
    }
    for (index, path) in [&TRACK[..], &[SEGMENT, 0x1549_a966]].iter().enumerate() {
        let unknown = followed_by(element(0x4e4e, &cover));
        dir.write(
            format!("in/{index}.mkv"),
            edit_matroska(&dir.read("a.mkv"), path, &unknown),
        );
    }
    dir.ffmpeg(&format!(
        "{VIDEO} -metadata title=Zed -metadata comment={} in/tag.avi",
        glib::base64_encode(&cover)
    ));
    assert_removed(&dir, &cover, b"Zed");
}

#[test]
fn metadata_beside_a_dropped_thumbnail_is_preserved() {
    let (dir, cover) = dir_with_cover();
    let xmp = format!(
        "<rdf:RDF><dc:creator>Zed</dc:creator><xmpGImg:image>{0}</xmpGImg:image><a Data='{0}'/></rdf:RDF>",
        glib::base64_encode(&cover)
    );
    let iptc = |number: u8, text: &[u8]| {
        [
            &[0x1c, 2, number],
            &(text.len() as u16).to_be_bytes()[..],
            text,
        ]
        .concat()
    };
    let resource = |id: i32, data: &[u8]| {
        [
            b"8BIM",
            &words(&[id << 16, data.len() as i32])[..],
            data,
            &[0][..data.len() % 2],
        ]
        .concat()
    };
    let fields = [
        iptc(25, b"cl\xe9").repeat(200),
        iptc(202, &cover),
        iptc(80, b"Zed"),
    ]
    .concat();
    let resources = [resource(0x40c, &cover), resource(0x404, &fields)].concat();

    dir.ffmpeg(&format!("{VIDEO} -frames:v 1 a.jpg"));
    let photo = dir.read("a.jpg");
    let photoshop = |piece: &[u8]| jpeg_segment(0xed, &[b"Photoshop 3.0\0", piece].concat());
    for (name, segments) in [
        (
            "xmp",
            jpeg_segment(
                0xe1,
                format!("http://ns.adobe.com/xap/1.0/\0{xmp}").as_bytes(),
            ),
        ),
        ("iptc", photoshop(&resources)),
        ("split", resources.chunks(999).flat_map(photoshop).collect()),
    ] {
        dir.write(
            format!("in/{name}.jpg"),
            [&photo[..2], &segments, &photo[2..]].concat(),
        );
    }

    dir.ffmpeg(&format!("{VIDEO} -frames:v 1 a.png"));
    let with_chunk = |kind: &[u8; 4], contents: Vec<u8>| {
        let mut png = img_parts::png::Png::from_bytes(dir.read("a.png").into()).unwrap();
        png.chunks_mut()
            .insert(1, img_parts::png::PngChunk::new(*kind, contents.into()));
        png.encoder().bytes()
    };
    let compressed = miniz_oxide::deflate::compress_to_vec_zlib(xmp.as_bytes(), 6);
    dir.write(
        "in/zlib.png",
        with_chunk(
            b"iTXt",
            [b"XML:com.adobe.xmp\0\x01\0\0\0", &compressed[..]].concat(),
        ),
    );

    dir.ffmpeg(&format!("{VIDEO} a.mp4"));
    let uuid = mp4_box("uuid", &[&[0xbe; 16], xmp.as_bytes()].concat());
    dir.write("in/xmp.mp4", [dir.read("a.mp4"), uuid].concat());
    assert_removed(&dir, &cover, b"Zed");

    let digits = String::from_iter(resources.iter().map(|byte| format!("{byte:02x}")));
    let profile = format!(
        "Raw profile type 8bim\0\n8bim\n{:8}\n{digits}\n",
        resources.len()
    );
    std::fs::remove_dir_all(dir.path("in")).unwrap();
    dir.write("in/profile.png", with_chunk(b"tEXt", profile.into()));
    assert_removed(&dir, &cover, b"1c025000035a6564");
}

#[test]
fn quiet_audio_is_not_mistaken_for_an_image() {
    let dir = TestDir::new();
    let noise = "-f lavfi -i anoisesrc=d=20:a=0.002:seed=1";
    for (codec, name) in [
        ("pcm_s16le", "a.mov"),
        ("pcm_s16be", "b.mov"),
        ("pcm_s24le", "a.mkv"),
        ("pcm_s16le", "a.avi"),
    ] {
        dir.ffmpeg(&format!("{VIDEO} {noise} -c:a {codec} in/{name}"));
        assert!(find(&dir.read(&format!("in/{name}")), b"\xff\xd8\xff").is_some());
    }
    dir.batch("").without_warnings();
}
