//! A phone's folder: HEIC and AVIF photos, and stills from its videos.

use std::fs;

use crate::pixels::{assert_filled, fill};
use crate::stills::exif;
use crate::support::edit::mp4_box;
use crate::support::{AUDIO, Finished, Running, TestDir, VIDEO, find, psnr};

const GREY: &str = "-f lavfi -i color=0x404040:s=96x64 -frames:v 1";
const PATTERN: &str = "-f lavfi -i testsrc=s=97x65 -frames:v 1 -vf gblur=sigma=2";

// Code points of ITU-T H.273.
const BT709: u8 = 1;
const BT2020: u8 = 9;
const DISPLAY_P3: u8 = 12;
const SRGB: u8 = 13;
const PQ: u8 = 16;
const HLG: u8 = 18;

#[track_caller]
fn tool(dir: &TestDir, program: &str, arguments: &str) -> Finished {
    Running::start(dir.tool(program, arguments))
        .wait()
        .succeeded()
}

/// Converts a HEIC or AVIF file to PNG, as a viewer shows it, and returns the new name.
fn shown(dir: &TestDir, file: &str) -> String {
    tool(dir, "heif-convert", &format!("{file} shown.png"));
    "shown.png".into()
}

fn atom(kind: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    mp4_box(str::from_utf8(kind).unwrap(), &parts.concat())
}

/// An image or a block of metadata in an AVIF file.
struct Item {
    kind: &'static [u8; 4],
    data: Vec<u8>,
    properties: Vec<Vec<u8>>,
    /// How it relates to the first item.
    reference: Option<&'static [u8; 4]>,
}

impl Item {
    /// Encodes what FFmpeg makes of these arguments.
    fn image(dir: &TestDir, arguments: &str) -> Self {
        dir.ffmpeg(&format!("{arguments} -cpu-used 8 -crf 0 item.avif"));
        let file = dir.read("item.avif");
        let atom = |kind: &[u8]| {
            let rest = &file[find(&file, kind).unwrap() - 4..];
            rest[..u32::from_be_bytes(*rest.first_chunk().unwrap()) as usize].to_vec()
        };
        Self {
            kind: b"av01",
            data: atom(b"mdat").split_off(8),
            properties: vec![atom(b"av1C"), atom(b"ispe"), atom(b"colr")],
            reference: None,
        }
    }

    fn exif(data: &[u8]) -> Self {
        Self {
            kind: b"Exif",
            data: [&[0, 0, 0, 6], data].concat(),
            properties: Vec::new(),
            reference: Some(b"cdsc"),
        }
    }

    fn with(mut self, property: Vec<u8>) -> Self {
        self.properties.push(property);
        self
    }

    fn related_as(self, kind: &'static [u8; 4]) -> Self {
        Self {
            reference: Some(kind),
            ..self
        }
    }
}

/// The first item is the primary image.
fn avif(items: &[Item]) -> Vec<u8> {
    let start = atom(b"ftyp", &[b"avif\0\0\0\0mif1avif"]);
    let count = items.len() as u8;
    let mut data = Vec::new();
    let mut locations = vec![0, 0, 0, 0, 0x44, 0, 0, count];
    let mut kinds = vec![0, 0, 0, 0, 0, count];
    let mut references = vec![0; 4];
    let mut properties: Vec<&[u8]> = Vec::new();
    let mut associations = vec![0, 0, 0, 0, 0, 0, 0, count];
    for (id, item) in (1..).zip(items) {
        locations.extend([0, id, 0, 0, 0, 1]);
        locations.extend(((start.len() + 8 + data.len()) as u32).to_be_bytes());
        locations.extend((item.data.len() as u32).to_be_bytes());
        data.extend(&item.data);
        kinds.extend(atom(
            b"infe",
            &[&[2, 0, 0, 0, 0, id, 0, 0], item.kind, b"\0"],
        ));
        if let Some(kind) = item.reference {
            references.extend(atom(kind, &[&[0, id, 0, 1, 0, 1]]));
        }
        associations.extend([0, id, item.properties.len() as u8]);
        for property in &item.properties {
            properties.push(property);
            associations.push(properties.len() as u8);
        }
    }
    let meta: [&[u8]; _] = [
        &[0; 4],
        &atom(b"hdlr", &[&[0; 8], b"pict", &[0; 13]]),
        &atom(b"pitm", &[&[0, 0, 0, 0, 0, 1]]),
        &atom(b"iloc", &[&locations]),
        &atom(b"iinf", &[&kinds]),
        &atom(b"iref", &[&references]),
        &atom(
            b"iprp",
            &[
                &atom(b"ipco", &properties),
                &atom(b"ipma", &[&associations]),
            ],
        ),
    ];
    [start, atom(b"mdat", &[&data]), atom(b"meta", &meta)].concat()
}

#[test]
fn a_batch_fails_the_photos_and_videos_that_it_cannot_read_and_skips_only_other_files() {
    let dir = TestDir::new();
    dir.ffmpeg(&format!("{PATTERN} a.png {AUDIO} -map 1 in/music.ogg"));
    tool(&dir, "heif-enc", "a.png -o a.heic");
    for name in ["a.HEIC", "b.heif", "c.HIF", "misnamed.jpg"] {
        dir.write(format!("in/{name}"), dir.read("a.heic"));
    }
    dir.ffmpeg(&format!(
        "{VIDEO} -f mp4 in/d.LRV -f mp4 in/e.insv in/f.f4v"
    ));
    dir.ffmpeg("-i a.png in/g.webp -f image2 -c:v tiff in/raw.DNG");
    dir.write("in/cut.heic", &dir.read("a.heic")[..600]);
    dir.write("in/new.jxl", b"\xff\x0a");
    for name in ["a.AAE", "a.xmp", "a.HEIC.json"] {
        dir.write(format!("in/{name}"), "text");
    }
    dir.batch("")
        .exited(1)
        .logged(&["8 done", "3 failed", "4 skipped"])
        .logged(&["raw.DNG", "failed", "raw file"])
        .logged(&["cut.heic", "failed", "truncated"])
        .logged(&["new.jxl", "failed"])
        .logged(&["music.ogg", "skipped"]);
    let outputs = "a.HEIC b.heif c.HIF d.LRV e.insv f.f4v g.webp misnamed.jpg";
    assert_eq!(dir.files("out").join(" "), outputs);
    assert_eq!(dir.read("out/misnamed.jpg"), dir.read("out/a.HEIC"));
}

#[test]
fn heic_and_avif_keep_their_size_depth_and_alpha() {
    let dir = TestDir::new();
    for format in ["rgb24", "rgba", "rgb48be", "rgba64be"] {
        let alpha = "format=gbrap,geq=r='r(X,Y)':g='g(X,Y)':b='b(X,Y)':a=60+2*X";
        dir.ffmpeg(&format!("{PATTERN},{alpha} -pix_fmt {format} {format}.png"));
        for extension in ["heic", "avif"] {
            // libheif 1.15 cannot make such an input.
            if format == "rgba64be" && extension == "avif" {
                continue;
            }
            let options = "-q 95 -b 10 -p chroma=422";
            tool(
                &dir,
                "heif-enc",
                &format!("{options} {format}.png -o in/{format}.{extension}"),
            );
        }
    }
    dir.batch("--mode none --quality 95").without_warnings();
    for name in dir.files("in") {
        let (format, extension) = name.split_once('.').unwrap();
        let output = format!("out/{name}");
        assert!(
            dir.read(&output)[8..].starts_with(&extension.as_bytes()[..3]),
            "{name}"
        );
        let new = shown(&dir, &output);
        assert_eq!(dir.probe(&new).video("pix_fmt"), format, "{name}");
        let new = dir.pixels(&new, "rgba");
        let old = dir.pixels(&shown(&dir, &format!("in/{name}")), "rgba");
        let psnr = psnr(&old, &new);
        assert!(psnr > 30.0, "{name}: {psnr}");
    }
}

#[test]
fn regions_refer_to_the_shown_photo_which_is_turned_once() {
    let dir = TestDir::new();
    let left_half_dark = format!("{GREY} -vf drawbox=w=48:c=black:t=fill");
    let cases = [
        ("right", vec![atom(b"irot", &[&[3]])], "transpose=clock"),
        ("half", vec![atom(b"irot", &[&[2]])], "hflip"),
        (
            "mirrored",
            vec![atom(b"irot", &[&[1]]), atom(b"imir", &[&[0]])],
            "transpose=clock",
        ),
        ("only_exif", vec![], "null"),
    ];
    for (name, properties, _) in &cases {
        let mut image = Item::image(&dir, &left_half_dark);
        image.properties.extend(properties.clone());
        dir.write(
            format!("in/{name}.avif"),
            avif(&[image, Item::exif(&exif(6, b"")[4..])]),
        );
    }
    fill(&dir);
    dir.run("batch in -o plain --format jpg --mode none")
        .succeeded();
    for (name, _, turn) in cases {
        let width = if turn.starts_with("transpose") {
            64
        } else {
            96
        };
        let output = format!("out/{name}.avif");
        assert_filled(&dir, &shown(&dir, &output), width);
        let orientation_1 = b"\x12\x01\x03\0\x01\0\0\0\x01\0";
        assert!(find(&dir.read(&output), orientation_1).is_some(), "{name}");
        dir.ffmpeg(&format!("{left_half_dark},{turn} expected.png"));
        let jpeg = dir.pixels(&format!("plain/{name}.jpg"), "gray");
        assert!(
            psnr(&dir.pixels("expected.png", "gray"), &jpeg) > 35.0,
            "{name}"
        );
    }
}

#[test]
fn only_the_primary_image_is_left_and_its_metadata_follows_the_rules() {
    let dir = TestDir::new();
    let other = || Item::image(&dir, PATTERN);
    let auxiliary = |urn: &str| {
        other()
            .with(atom(b"auxC", &[&[0; 4], urn.as_bytes(), b"\0"]))
            .related_as(b"auxl")
    };
    let place = b"Exif\0\0MM\0*\0\0\0\x08\0\x02\
        \x01\x3b\0\x02\0\0\0\x04Zed\0\x88\x25\0\x04\0\0\0\x01\0\0\0\x26\0\0\0\0\
        \0\x01\0\x12\0\x02\0\0\0\x04WGS\0\0\0\0\0";
    let profile = b"a profile for.. RGB colours";
    let photo = avif(&[
        Item::image(&dir, GREY).with(atom(b"colr", &[b"prof", profile])),
        Item::exif(place),
        other(),
        other().related_as(b"thmb"),
        auxiliary("urn:mpeg:mpegB:cicp:systems:auxiliary:depth"),
        auxiliary("urn:com:apple:photo:2020:aux:hdrgainmap"),
    ]);
    dir.ffmpeg(&format!("{VIDEO} motion.mp4"));
    dir.write(
        "a.avif",
        [photo, atom(b"mpvd", &[&dir.read("motion.mp4")])].concat(),
    );
    let cases = [
        ("", "Zed WGS"),
        ("--region 0,0,9,9", "Zed"),
        ("--region 0,0,9,9 --keep-location", "Zed WGS"),
        ("--strip-metadata", ""),
    ];
    for (flags, expected) in cases {
        for output in ["b.heic", "b.jpg"] {
            let mut run = dir
                .run(&format!("filter a.avif {output} --overwrite {flags}"))
                .succeeded();
            for part in [
                "thumbnail",
                "depth map",
                "gain map",
                "but the primary",
                "video",
            ] {
                run = run.logged(&["Dropped", part]);
            }
            let file = dir.read(output);
            let kept = ["Zed", "WGS"]
                .into_iter()
                .filter(|text| find(&file, text.as_bytes()).is_some());
            assert_eq!(
                kept.collect::<Vec<_>>().join(" "),
                expected,
                "{output} {flags}"
            );
            assert!(find(&file, profile).is_some(), "{output} {flags}");
        }
    }
    let file = dir.read("b.heic");
    assert_eq!(file.windows(4).filter(|word| word == b"infe").count(), 1);
}

#[test]
fn a_huge_or_animated_photo_is_refused() {
    let dir = TestDir::new();
    let mut huge = Item::image(&dir, GREY);
    huge.properties[1] = atom(b"ispe", &[&[0, 0, 0, 0, 0, 0, 0x30, 0, 0, 0, 0x30, 0]]);
    dir.write("in/huge.avif", avif(&[huge]));
    dir.ffmpeg(&format!("{VIDEO} -frames:v 2 -cpu-used 8 in/moving.avif"));
    dir.batch("")
        .exited(1)
        .logged(&["huge.avif", "past the limit"])
        .logged(&["moving.avif", "Animated"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_photo_becomes_jpeg_without_an_encoder_and_fails_without_libheif() {
    let dir = TestDir::new();
    let run = |arguments: &str| {
        let mut command = dir.command(arguments);
        command.env("LD_LIBRARY_PATH", dir.path("lib"));
        Running::start(command).wait()
    };
    dir.ffmpeg(&format!("{GREY} in/b.JPG"));
    for name in ["a.heic", "b.heic", "c.jpg"] {
        tool(&dir, "heif-enc", "in/b.JPG -o photo.heic");
        fs::rename(dir.path("photo.heic"), dir.path("in").join(name)).unwrap();
    }
    dir.write("lib/libheif.so.1", "");
    run("batch in -o none")
        .exited(1)
        .logged(&["a.heic", "failed", "libheif1"])
        .logged(&["1 done", "3 failed"]);

    // A library that denies having encoders, and leaves all else to a renamed copy of the real one.
    let path = tool(&dir, "cc", "-print-file-name=libheif.so.1").text();
    let mut real = fs::read(path.trim()).unwrap();
    let name = find(&real, b"libheif.so.1\0").unwrap();
    real[name..][..7].copy_from_slice(b"libreal");
    dir.write("lib/libreal.so.1", real);
    dir.write(
        "stub.c",
        "int heif_have_encoder_for_format(int format) { return 0; }",
    );
    tool(
        &dir,
        "cc",
        "-shared stub.c -Wl,--no-as-needed lib/libreal.so.1 -o lib/libheif.so.1",
    );
    run("batch in -o out").succeeded().logged(&[
        "a.heic",
        "warning",
        "now JPEG",
        "libheif-plugin-x265",
    ]);
    assert_eq!(dir.files("out"), ["a.jpg", "b.JPG", "b.heic.jpg", "c.jpg"]);
    assert_eq!(dir.probe("out/c.jpg").video("codec_name"), "mjpeg");
    run("filter in/a.heic b.heic")
        .exited(1)
        .logged(&["HEIC cannot be written", "libheif-plugin-x265"]);
}

/// The matrix from linear RGB to XYZ, from the chromaticities of the primaries and of D65.
fn to_xyz(primaries: u8) -> [[f64; 3]; 3] {
    let corners = match primaries {
        BT2020 => [[0.708, 0.292], [0.170, 0.797], [0.131, 0.046]],
        DISPLAY_P3 => [[0.680, 0.320], [0.265, 0.690], [0.150, 0.060]],
        _ => [[0.640, 0.330], [0.300, 0.600], [0.150, 0.060]],
    };
    let xyz = |[x, y]: [f64; 2]| [x / y, 1.0, (1.0 - x - y) / y];
    let rows = [0, 1, 2].map(|row| corners.map(|corner| xyz(corner)[row]));
    let gains = solve(rows, xyz([0.3127, 0.3290]));
    rows.map(|row| [0, 1, 2].map(|column| row[column] * gains[column]))
}

/// Cramer's rule.
fn solve(matrix: [[f64; 3]; 3], right: [f64; 3]) -> [f64; 3] {
    let determinant = |[a, b, c]: [[f64; 3]; 3]| -> f64 {
        let term =
            |i: usize| a[i] * (b[(i + 1) % 3] * c[(i + 2) % 3] - b[(i + 2) % 3] * c[(i + 1) % 3]);
        (0..3).map(term).sum()
    };
    [0, 1, 2].map(|column| {
        let mut replaced = matrix;
        for (row, value) in replaced.iter_mut().zip(right) {
            row[column] = value;
        }
        determinant(replaced) / determinant(matrix)
    })
}

fn srgb_code(light: f64) -> f64 {
    if light < 0.0031308 {
        12.92 * light
    } else {
        1.055 * light.powf(1.0 / 2.4) - 0.055
    }
}

/// Codes linear sRGB light, whose white has 203 nits, by the formulas of ITU-R BT.2100.
fn coded(light: [f64; 3], primaries: u8, transfer: u8) -> [f64; 3] {
    let xyz = to_xyz(BT709).map(|row| (0..3).map(|i| row[i] * light[i]).sum::<f64>());
    solve(to_xyz(primaries), xyz).map(|light| match transfer {
        PQ => {
            let power = (light * 203.0 / 10000.0).powf(0.1593017578125);
            ((0.8359375 + 18.8515625 * power) / (1.0 + 18.6875 * power)).powf(78.84375)
        }
        HLG => {
            let scene = light * 0.203 * (xyz[1] * 0.203).powf(-0.2 / 1.2);
            if scene < 1.0 / 12.0 {
                (3.0 * scene).sqrt()
            } else {
                0.17883277 * (12.0 * scene - 0.28466892).ln() + 0.55991073
            }
        }
        _ => srgb_code(light),
    })
}

/// Linear sRGB. The last two are white, and a highlight that only HDR can hold.
const PATCHES: [[f64; 3]; 6] = [
    [0.63, 0.05, 0.04],
    [0.08, 0.45, 0.12],
    [0.05, 0.09, 0.6],
    [0.18; 3],
    [1.0; 3],
    [4.0; 3],
];

/// Returns FFmpeg's arguments for a frame of 96×64, in which each patch is 16 pixels wide.
fn patches(dir: &TestDir, primaries: u8, transfer: u8) -> String {
    let codes = PATCHES.map(|light| coded(light, primaries, transfer));
    let samples = (0..96 * 64).flat_map(|index| codes[index % 96 / 16]);
    let bytes = samples.flat_map(|code| ((code * 65535.0).round() as u16).to_le_bytes());
    dir.write("patches.rgb", bytes.collect::<Vec<_>>());
    format!(
        "-f rawvideo -s 96x64 -pix_fmt rgb48le -i patches.rgb -vf scale=out_color_matrix=bt2020:flags=accurate_rnd \
         -pix_fmt yuv420p10le -colorspace bt2020nc -color_range tv -color_primaries {primaries} -color_trc {transfer}"
    )
}

#[track_caller]
fn assert_shows_patches(dir: &TestDir, file: &str, transfer: u8) {
    let pixels = dir.pixels(file, "rgb24");
    let patch = |index: usize| &pixels[3 * (32 * 96 + 16 * index + 8)..][..3];
    for (index, light) in PATCHES[..4].iter().enumerate() {
        let expected = light.map(|light| 255.0 * srgb_code(light));
        // libheif 1.15 expands a limited range by 0.4% too much, which PQ magnifies.
        let is_near = |(&got, expected): (&u8, f64)| (f64::from(got) - expected).abs() <= 5.0;
        assert!(
            patch(index).iter().zip(expected).all(is_near),
            "{file}, {transfer}: {:?} for {expected:?}",
            patch(index)
        );
    }
    // HDR's white leaves room for the highlight.
    let white = if matches!(transfer, PQ | HLG) {
        236..=244
    } else {
        252..=255
    };
    assert!(
        white.contains(&patch(4)[1]),
        "{file}, {transfer}: {:?}",
        patch(4)
    );
    assert!(patch(5)[1] >= 250, "{file}, {transfer}: {:?}", patch(5));
}

#[test]
fn hdr_and_wide_gamut_photos_keep_their_tags_or_become_srgb() {
    let dir = TestDir::new();
    for (primaries, transfer) in [(DISPLAY_P3, SRGB), (BT2020, PQ), (BT2020, HLG)] {
        dir.write(
            "a.avif",
            avif(&[Item::image(&dir, &patches(&dir, primaries, transfer))]),
        );
        dir.run("filter a.avif b.heic --mode none --overwrite")
            .without_warnings();
        assert!(
            find(
                &dir.read("b.heic"),
                &[b"nclx", &[0, primaries, 0, transfer][..]].concat()
            )
            .is_some()
        );
        for (input, output) in [("a.avif", "a.jpg"), ("b.heic", "b.png")] {
            dir.run(&format!("filter {input} {output} --mode none --overwrite"))
                .succeeded()
                .logged(&["warning", "sRGB"]);
            assert_shows_patches(&dir, output, transfer);
        }
    }
}

#[test]
fn a_still_has_the_colours_of_its_video_in_8_bit_srgb() {
    let dir = TestDir::new();
    for (primaries, transfer) in [(BT709, BT709), (BT2020, BT709), (BT2020, PQ), (BT2020, HLG)] {
        dir.ffmpeg(&format!(
            "{} -c:v ffv1 a.mkv",
            patches(&dir, primaries, transfer)
        ));
        for output in ["a.png", "a.jpg"] {
            dir.run(&format!("filter a.mkv {output} --mode none --overwrite"))
                .without_warnings();
            assert_shows_patches(&dir, output, transfer);
        }
        assert_eq!(dir.probe("a.png").video("pix_fmt"), "rgb24");
    }
}

#[test]
fn a_still_has_the_shape_of_its_video() {
    let dir = TestDir::new();
    for (aspect, width) in [("2:1", 128), ("5:4", 80)] {
        dir.ffmpeg(&format!("{VIDEO} -frames:v 1 -aspect {aspect} a.mp4"));
        dir.ffmpeg(&format!("-i a.mp4 -vf scale={width}:64 expected.png"));
        for output in ["a.png", "a.jpg", "a.bmp"] {
            dir.run(&format!("filter a.mp4 {output} --mode none --overwrite"))
                .without_warnings();
            let expected = dir.pixels("expected.png", "gray");
            assert!(
                psnr(&expected, &dir.pixels(output, "gray")) > 28.0,
                "{output}"
            );
        }
    }
}
