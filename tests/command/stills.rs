//! Images other than HEIC and AVIF.

use img_parts::png::{Png, PngChunk};
use jpeg_encoder::SamplingFactor;

use crate::pixels::{assert_filled, fill};
use crate::support::edit::{jpeg_segment, words};
use crate::support::{TestDir, find, psnr};

const IMAGE: &str = "-f lavfi -i testsrc=s=67x45 -frames:v 1";

#[test]
fn depth_alpha_and_subsampling_are_kept() {
    let dir = TestDir::new();
    let formats = [
        (
            "png",
            &[
                "gray", "gray16be", "ya8", "ya16be", "rgb24", "rgba", "rgb48be", "rgba64be",
            ][..],
        ),
        ("jpg", &["yuvj420p", "yuvj422p", "yuvj444p"]),
    ];
    for (extension, formats) in formats {
        for format in formats {
            dir.ffmpeg(&format!(
                "{IMAGE} -vf format=rgba64le,gblur -pix_fmt {format} in/{format}.{extension}"
            ));
        }
    }
    dir.batch("--mode none").without_warnings();
    dir.run("batch in -o blurred --sigma 3").without_warnings();
    for name in dir.files("in") {
        let (format, extension) = name.split_once('.').unwrap();
        let [old, new, blurred] =
            ["in", "out", "blurred"].map(|folder| dir.pixels(&format!("{folder}/{name}"), format));
        assert_eq!(
            dir.probe(&format!("blurred/{name}")).video("pix_fmt"),
            format
        );
        if extension == "png" {
            assert!(old == new, "{name}");
        } else {
            // A way through RGB would clip and soften the saturated edges.
            assert!(psnr(&old, &new) > 45.0, "{name}: {}", psnr(&old, &new));
        }
        assert!(psnr(&old, &blurred) < 28.0, "{name}");
    }
}

#[test]
fn a_jpeg_is_painted_in_the_right_colour_and_place_whatever_its_subsampling() {
    const WIDTH: usize = 67;
    const GREEN: [u8; 3] = [0x20, 0xc0, 0x60];
    const RED: [u8; 3] = [0xc0, 0x40, 0x20];
    let dir = TestDir::new();
    for (name, sampling) in [
        ("444", SamplingFactor::F_1_1),
        ("422", SamplingFactor::F_2_1),
        ("420", SamplingFactor::F_2_2),
        ("440", SamplingFactor::F_1_2),
        ("411", SamplingFactor::F_4_1),
    ] {
        for is_progressive in [false, true] {
            let mut file = Vec::new();
            let mut encoder = jpeg_encoder::Encoder::new(&mut file, 95);
            encoder.set_sampling_factor(sampling);
            encoder.set_progressive(is_progressive);
            let pixels = GREEN.repeat(WIDTH * 45);
            encoder
                .encode(&pixels, WIDTH as u16, 45, jpeg_encoder::ColorType::Rgb)
                .unwrap();
            dir.write(format!("in/{name}_{is_progressive}.jpg"), file);
        }
    }
    dir.batch("--mode fill --fill-color #c04020 --region 32,16,35,29")
        .without_warnings();
    for name in dir.files("in") {
        let pixels = dir.pixels(&format!("out/{name}"), "rgb24");
        for (x, y, expected) in [
            (66, 44, RED),
            (40, 24, RED),
            (24, 44, GREEN),
            (66, 8, GREEN),
        ] {
            let found = &pixels[3 * (y * WIDTH + x)..][..3];
            let is_near = found.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 4);
            assert!(is_near, "{name} has {found:?} at {x},{y}");
        }
    }
}

#[test]
fn a_palette_is_expanded_with_a_warning_and_an_animation_is_refused() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{IMAGE} -pix_fmt pal8 in/palette.png"));
    dir.ffmpeg(&format!("{IMAGE} -frames:v 3 -f apng in/moving.png"));
    dir.batch("")
        .exited(1)
        .logged(&["palette.png", "warning", "palette"])
        .logged(&["moving.png", "Animated"]);
    assert_eq!(dir.files("out"), ["palette.png"]);
}

/// Builds an Exif segment with an artist, an orientation and a thumbnail.
pub fn exif(orientation: u32, thumbnail: &[u8]) -> Vec<u8> {
    let directory = |fields: [(u16, u16, u32, u32); 2], next: u32| {
        let fields = fields.map(|(tag, kind, count, value)| {
            [u32::from(tag) | u32::from(kind) << 16, count, value]
                .map(u32::to_le_bytes)
                .concat()
        });
        [&[2, 0], &fields.concat()[..], &next.to_le_bytes()].concat()
    };
    let main = directory(
        [
            (0x112, 3, 1, orientation),
            (0x13b, 2, 4, u32::from_le_bytes(*b"Zed\0")),
        ],
        38,
    );
    let small = directory(
        [(0x201, 4, 1, 68), (0x202, 4, 1, thumbnail.len() as u32)],
        0,
    );
    jpeg_segment(
        0xe1,
        &[&b"Exif\0\0II*\0\x08\0\0\0"[..], &main, &small, thumbnail].concat(),
    )
}

#[test]
fn a_photo_keeps_its_orientation_and_metadata_but_no_thumbnail() {
    let dir = TestDir::new();
    dir.ffmpeg("-f lavfi -i color=0x404040:s=96x64 -frames:v 1 photo.jpg");
    dir.ffmpeg(&format!("{IMAGE} small.jpg"));
    let photo = dir.read("photo.jpg");
    let small = dir.read("small.jpg");
    let profile = jpeg_segment(0xe2, b"ICC_PROFILE\0\x01\x01 some colours");
    let xmp = jpeg_segment(
        0xe1,
        b"http://ns.adobe.com/xap/1.0/\0<xmpGImg:image>/9j/4AAQ</xmpGImg:image>",
    );
    for orientation in 1..=8 {
        let parts: [&[u8]; 6] = [
            &photo[..2],
            &exif(orientation, &small),
            &profile,
            &xmp,
            &photo[2..],
            &small,
        ];
        dir.write(format!("in/{orientation}.jpg"), parts.concat());
    }
    fill(&dir);
    for orientation in 1..=8 {
        let name = format!("out/{orientation}.jpg");
        assert_filled(&dir, &name, if orientation > 4 { 64 } else { 96 });
        let new = dir.read(&name);
        assert!(find(&new, &profile).is_some() && find(&new, b"Zed\0").is_some());
        assert_eq!(
            find(&new, &small[small.len() - 64..]).or(find(&new, b"/9j/")),
            None
        );
    }
    dir.batch("--overwrite")
        .succeeded()
        .logged(&["1.jpg", "warning", "Exif thumbnail"])
        .logged(&["1.jpg", "warning", "ns.adobe.com"])
        .logged(&["1.jpg", "warning", "after the end"]);
}

#[test]
fn every_reader_finds_the_same_orientation_in_a_png() {
    let dir = TestDir::new();
    dir.ffmpeg("-f lavfi -i color=0x404040:s=96x64 -frames:v 1 plain.png");
    let signed = exif(6, b"thumbnail").split_off(4);
    let bare = &signed[6..];
    let profile = |kind: &str, data: &[u8]| {
        let digits: String = data.iter().map(|byte| format!("{byte:02x}")).collect();
        format!(
            "Raw profile type {kind}\0\n{kind}\n{}\n{digits}\n",
            data.len()
        )
        .into_bytes()
    };
    let chunks = [
        (b"eXIf", bare.to_vec()),
        (b"eXIf", signed.clone()),
        (b"tEXt", profile("exif", bare)),
        (b"tEXt", profile("exif", &signed)),
        (b"tEXt", profile("APP1", &signed)),
    ];
    for (index, (kind, contents)) in chunks.into_iter().enumerate() {
        let mut png = Png::from_bytes(dir.read("plain.png").into()).unwrap();
        png.chunks_mut()
            .insert(1, PngChunk::new(*kind, contents.into()));
        dir.write(format!("in/{index}.png"), png.encoder().bytes());
    }
    fill(&dir);
    // A conversion turns the pixels, as the search for faces does.
    dir.run("batch out -o upright --format bmp --mode none")
        .succeeded();
    for name in dir.files("upright") {
        assert_filled(&dir, &format!("upright/{name}"), 64);
    }
    assert_eq!(dir.files("upright").len(), 5);
}

#[test]
fn a_jpeg_that_stores_rgb_still_does() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{IMAGE} -vf gblur -pix_fmt yuvj444p plain.jpg"));
    let plain = dir.read("plain.jpg");
    let adobe = jpeg_segment(0xee, b"Adobe\0\x64\0\0\0\0\0");
    let mut file = [
        &plain[..2],
        &adobe,
        &plain[find(&plain, &[0xff, 0xdb]).unwrap()..],
    ]
    .concat();
    let frame_header = find(&file, &[0xff, 0xc0]).unwrap();
    let scan_header = find(&file, &[0xff, 0xda]).unwrap();
    for (index, &id) in b"RGB".iter().enumerate() {
        file[frame_header + 10 + 3 * index] = id;
        file[scan_header + 5 + 2 * index] = id;
    }
    dir.write("in/a.jpg", file);
    dir.batch("--mode none").without_warnings();
    assert_eq!(dir.probe("out/a.jpg").video("pix_fmt"), "gbrp");
    let [old, new] = ["in/a.jpg", "out/a.jpg"].map(|name| dir.pixels(name, "rgb24"));
    assert!(psnr(&old, &new) > 40.0);
}

#[test]
fn a_png_keeps_its_colour_tags_and_density() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!(
        "{IMAGE} -vf setparams=color_primaries=bt709:color_trc=iec61966-2-1 -dpi 300 in/a.png"
    ));
    dir.batch("").without_warnings();
    let old = dir.read("in/a.png");
    let new = dir.read("out/a.png");
    let headers = find(&old, b"IDAT").unwrap() - 4;
    assert!(find(&old[..headers], b"sRGB").is_some() && old[..headers] == new[..headers]);
}

#[test]
fn an_image_may_lack_its_end_marker_but_nothing_else() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{IMAGE} in/a.png"));
    let pixels = dir.pixels("in/a.png", "rgb24");
    for (name, is_progressive, restarts) in [
        ("plain", false, 0),
        ("progressive", true, 0),
        ("restarts", false, 2),
    ] {
        let mut file = Vec::new();
        let mut encoder = jpeg_encoder::Encoder::new(&mut file, 90);
        encoder.set_progressive(is_progressive);
        encoder.set_restart_interval(restarts);
        encoder
            .encode(&pixels, 67, 45, jpeg_encoder::ColorType::Rgb)
            .unwrap();
        dir.write(format!("in/{name}.jpg"), file);
    }
    let names = dir.files("in");
    for name in &names {
        let file = dir.read(&format!("in/{name}"));
        let marker = if name.ends_with("png") { 12 } else { 2 };
        // The start of the last scan or restart interval, where the data seems complete.
        let is_boundary = |bytes: &[u8]| matches!(bytes, [0xff, 0xd0..=0xd7 | 0xda]);
        let boundary = file
            .windows(2)
            .rposition(is_boundary)
            .unwrap_or(file.len() / 2);
        dir.write(format!("in/all_{name}"), &file[..file.len() - marker]);
        dir.write(format!("in/half_{name}"), &file[..file.len() - marker / 2]);
        dir.write(format!("in/cut_{name}"), &file[..file.len() - marker - 9]);
        dir.write(format!("in/early_{name}"), &file[..boundary]);
    }
    let mut finished = dir.batch("").exited(1).logged(&["12 done", "8 failed"]);
    for name in names {
        for kind in ["all", "half"] {
            assert!(dir.read(&format!("out/{kind}_{name}")) == dir.read(&format!("out/{name}")));
        }
        for kind in ["cut", "early"] {
            finished = finished.logged(&[&format!("{kind}_{name}"), "truncated"]);
        }
    }
}

#[test]
fn an_unsupported_image_is_refused_from_its_header_with_the_reason() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{IMAGE} a.jpg"));
    dir.ffmpeg(&format!("{IMAGE} a.png"));
    let frame_header = find(&dir.read("a.jpg"), &[0xff, 0xc0]).unwrap();
    let cases: [(&str, usize, &[u8], &str); 7] = [
        ("wide.png", 16, &[0xff; 8], "past the limit"),
        (
            "large.png",
            16,
            &[0, 0, 0x30, 0, 0, 0, 0x30, 0],
            "past the limit",
        ),
        (
            "large.jpg",
            frame_header + 5,
            &[0x30, 0, 0x30, 0],
            "past the limit",
        ),
        (
            "deep.jpg",
            frame_header + 4,
            &[12],
            "12 bits is not supported",
        ),
        (
            "arithmetic.jpg",
            frame_header + 1,
            &[0xc9],
            "arithmetic coding is not supported",
        ),
        (
            "thirds.jpg",
            frame_header + 11,
            &[0x31],
            "factor of 3 is not supported",
        ),
        ("lossless.jpg", frame_header + 1, &[0xc3], "lossless"),
    ];
    for (name, at, field, _) in cases {
        let mut file = dir.read(&format!("a.{}", &name[name.len() - 3..]));
        file[at..][..field.len()].copy_from_slice(field);
        dir.write(format!("in/{name}"), file);
    }
    let mut finished = dir.batch("").exited(1);
    assert!(!finished.log.contains("damaged"), "{}", finished.log);
    for (name, .., reason) in cases {
        finished = finished.logged(&[name, reason]);
    }
}

#[test]
fn a_long_windows_comment_is_preserved() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{IMAGE} a.jpg"));
    let text = Vec::from_iter(
        "Été à Köln. "
            .repeat(60)
            .encode_utf16()
            .flat_map(u16::to_le_bytes),
    );
    let directory = [
        &b"\0\x01\x9c\x9c\0\x01"[..],
        &words(&[text.len() as i32, 26, 0]),
    ]
    .concat();
    let exif = jpeg_segment(
        0xe1,
        &[&b"Exif\0\0MM\0*\0\0\0\x08"[..], &directory, &text].concat(),
    );
    let photo = dir.read("a.jpg");
    dir.write("in/a.jpg", [&photo[..2], &exif, &photo[2..]].concat());
    dir.batch("").without_warnings();
    assert!(find(&dir.read("out/a.jpg"), &text).is_some());
}

#[test]
fn a_second_frame_header_cannot_get_past_the_limit() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{IMAGE} a.jpg"));
    let photo = dir.read("a.jpg");
    let at = find(&photo, &[0xff, 0xc0]).unwrap();
    // Only the decoder skips the contents of a segment with a reserved marker.
    let decoy = jpeg_segment(0x5b, &photo[at..at + 19]);
    let mut large = photo.clone();
    large[at + 5..][..4].copy_from_slice(&[0x30, 0, 0x30, 0]);
    dir.write("in/a.jpg", [&large[..2], &decoy, &large[2..]].concat());
    dir.batch("").exited(1).logged(&["a.jpg", "two sizes"]);
}
