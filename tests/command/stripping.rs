//! `--strip-metadata`, and the location that is left out where something is hidden.

use crate::display::with_matrix;
use crate::pixels::{FILL, assert_filled};
use crate::support::edit::jpeg_segment;
use crate::support::{AUDIO, TestDir, find};

const TAGS: &str = "-metadata location=+48.8577+002.2950/ -metadata artist=Photographer \
    -metadata make=Cameramaker -metadata creation_time=2019-05-06T07:08:09Z";
const SECRETS: [&str; 5] = ["48.8577", "Photographer", "Cameramaker", "2019", "latitude"];
const DARK: &str = "-f lavfi -i color=0x404040:s=96x64:d=1";

#[track_caller]
fn assert_stripped(dir: &TestDir, file: &str) {
    let (probe, bytes) = (dir.probe(file), dir.read(file));
    let streams = probe.streams().iter().map(|stream| &stream["tags"]);
    let tags = String::from_iter(
        streams
            .chain([&probe.0["format"]["tags"]])
            .map(|tags| tags.to_string()),
    );
    for secret in SECRETS {
        assert!(
            !tags.contains(secret) && find(&bytes, secret.as_bytes()).is_none(),
            "{file}: {secret}"
        );
    }
    assert!(!tags.contains("location"), "{file}: {tags}");
}

#[test]
fn videos_lose_place_time_device_and_author_and_keep_their_colours() {
    let dir = TestDir::new();
    dir.write(
        "gps.srt",
        "1\n00:00:00,000 --> 00:00:01,000\n[latitude: 48.8577] [longitude: 2.295]\n",
    );
    let colors = "-color_primaries bt709 -color_trc bt709 -colorspace bt709";
    for (name, flags) in [
        ("a.mp4", "-c:s mov_text"),
        ("keys.mp4", "-c:s mov_text -movflags use_metadata_tags"),
        ("a.mov", "-c:s mov_text"),
        ("a.mkv", ""),
        ("a.avi", "-c:v libx264 -sn"),
        ("a.flv", "-c:v libx264 -c:a aac -sn"),
    ] {
        dir.ffmpeg(&format!(
            "{DARK} {AUDIO} -i gps.srt {TAGS} {colors} {flags} {name}"
        ));
        for output in [
            format!("out/{name}"),
            format!("out/{name}.mkv"),
            format!("out/{name}.mov"),
        ] {
            dir.run(&format!("filter {name} {output} --strip-metadata"))
                .succeeded();
            assert_stripped(&dir, &output);
            let probe = dir.probe(&output);
            assert_eq!(
                (probe.streams().len(), probe.video("color_space")),
                (2, "bt709"),
                "{output}"
            );
        }
    }
    dir.write(
        "rotated.mp4",
        with_matrix(&dir.read("out/a.mp4"), b"mvhd", [0, 1, -1, 0]),
    );
    dir.run(&format!("filter rotated.mp4 b.mp4 --strip-metadata {FILL}"))
        .without_warnings();
    assert_filled(&dir, "b.mp4", 64);
}

/// Exif data with the orientation 6, a maker and a GPS directory.
fn exif_with_location() -> Vec<u8> {
    let entry = |tag: u16, kind: u16, count: u32, value: u32| {
        [
            &tag.to_le_bytes()[..],
            &kind.to_le_bytes(),
            &count.to_le_bytes(),
            &value.to_le_bytes(),
        ]
        .concat()
    };
    let main = [
        entry(0x10f, 2, 12, 50),
        entry(0x112, 3, 1, 6),
        entry(0x8825, 4, 1, 62),
    ]
    .concat();
    let latitude = [48u32, 1, 51, 1, 27, 1].map(u32::to_le_bytes).concat();
    let parts: [&[u8]; 6] = [
        b"Exif\0\0II*\0\x08\0\0\0\x03\0",
        &main,
        b"\0\0\0\0Cameramaker\0\x01\0",
        &entry(2, 5, 3, 80),
        &[0; 4],
        &latitude,
    ];
    jpeg_segment(0xe1, &parts.concat())
}

fn write_photo(dir: &TestDir, name: &str) {
    dir.ffmpeg(&format!("{DARK} -frames:v 1 plain.jpg"));
    let (plain, comment) = (dir.read("plain.jpg"), jpeg_segment(0xfe, b"Photographer"));
    dir.write(
        name,
        [&plain[..2], &exif_with_location(), &comment, &plain[2..]].concat(),
    );
}

#[test]
fn a_photo_keeps_only_its_orientation() {
    let dir = TestDir::new();
    write_photo(&dir, "a.jpg");
    for output in ["b.jpg", "b.png", "b.webp"] {
        dir.run(&format!("filter a.jpg {output} --strip-metadata {FILL}"))
            .without_warnings();
        assert_stripped(&dir, output);
        assert!(find(&dir.read(output), &[48, 0, 0, 0, 1, 0, 0, 0, 51]).is_none());
        assert_filled(&dir, output, 64);
    }
}

#[test]
fn a_run_that_hides_something_drops_only_the_location_and_says_so_once() {
    let dir = TestDir::new();
    dir.write(
        "gps.srt",
        "1\n00:00:00,000 --> 00:00:01,000\n[latitude: 48.8577]\n",
    );
    let keys = "-movflags use_metadata_tags -metadata com.apple.quicktime.location.ISO6709=+48.8577+002.2950/";
    dir.ffmpeg(&format!(
        "{DARK} -i gps.srt {TAGS} -c:s mov_text in/a.mp4 {TAGS} -c:s mov_text in/a.mov {TAGS} in/a.mkv \
         {keys} {TAGS} in/keys.mov {TAGS} -c:v libx264 in/a.flv plain.mp4"
    ));
    let has_place = |file: &str| {
        let tags = dir.probe(file).0["format"]["tags"]
            .to_string()
            .to_lowercase();
        tags.contains("location") || find(&dir.read(file), b"48.8577").is_some()
    };
    let count = |arguments: &str| {
        let finished = dir.run(&format!("{arguments} --overwrite")).succeeded();
        finished.log.matches("--keep-location").count()
    };
    assert_eq!(count(&format!("batch in -o out {FILL}")), 1);
    assert_eq!(
        count(&format!("batch in -o kept {FILL} --keep-location")),
        0
    );
    assert_eq!(count("batch in -o whole"), 0);
    assert_eq!(count(&format!("batch plain.mp4 -o other {FILL}")), 0);
    for name in dir.files("out") {
        assert!(!has_place(&format!("out/{name}")), "{name}");
        assert!(
            has_place(&format!("kept/{name}")) && has_place(&format!("whole/{name}")),
            "{name}"
        );
        let tags = dir.probe(&format!("out/{name}")).0["format"]["tags"].to_string();
        assert!(
            tags.to_lowercase().contains(r#""artist":"photographer""#),
            "{name}: {tags}"
        );
    }
    for name in dir.files("in") {
        for output in ["cut.mp4", "cut.mkv", "cut.ogv"] {
            count(&format!("filter in/{name} {output} --end 0.5 {FILL}"));
            assert!(!has_place(output), "{name} as {output}");
        }
    }
    dir.batch("--keep-location --strip-metadata").exited(2);
}

#[test]
fn a_position_is_recognised_however_it_is_written() {
    let dir = TestDir::new();
    let texts = [
        ("Lat: 48.85 Lon: 2.29", true),
        ("N48.8584 E2.2945 50km/h", true),
        ("HOME(2.2945,48.8584)", true),
        ("-0.1807, -78.4678", true),
        ("+48.8584+002.2945/", true),
        ("48°51'30 N 2°17'40 E", true),
        ("time,lat,lon", true),
        ("$GPGLL,4851.50,N", true),
        ("It is 21° in flat: 3", false),
        ("0.3127, 0.3290", false),
        ("From 12.50 to 13.75", false),
    ];
    for (number, (text, _)) in texts.iter().enumerate() {
        dir.write(
            "a.srt",
            format!("1\n00:00:00,000 --> 00:00:01,000\n{text}\n"),
        );
        dir.ffmpeg(&format!(
            "{DARK} -i a.srt -c:s mov_text in/{number}.mp4 \
             -sn -attach a.srt -metadata:s:t mimetype=text/plain -metadata PLACE=Paris in/{number}.mkv"
        ));
    }
    dir.batch(FILL).succeeded();
    for (number, (text, is_position)) in texts.into_iter().enumerate() {
        for extension in ["mp4", "mkv"] {
            let output = dir.read(&format!("out/{number}.{extension}"));
            assert_eq!(
                find(&output, text.as_bytes()).is_none(),
                is_position,
                "{text}"
            );
            assert!(find(&output, b"Paris").is_none());
        }
    }
}

#[test]
fn a_photo_with_something_hidden_loses_its_place_in_exif_xmp_and_iptc() {
    const XMP: &str = r#"<rdf:RDF><rdf:Description xmlns:exif="e" exif:GPSLatitude='48,51N' xmp:Rating="5"
        drone-dji:GpsLongtitude = "2.295"><photoshop:City>Paris</photoshop:City><exif:GPSAltitude/>
        <Iptc4xmpExt:LocationCreated><rdf:Bag><rdf:li>Trocadero</rdf:li></rdf:Bag></Iptc4xmpExt:LocationCreated>
        <dc:title>A state visit</dc:title></rdf:Description></rdf:RDF>"#;
    const LATITUDE: [u8; 9] = [48, 0, 0, 0, 1, 0, 0, 0, 51];
    let dir = TestDir::new();
    write_photo(&dir, "exif.jpg");
    let photo = dir.read("exif.jpg");
    let xmp = jpeg_segment(
        0xe1,
        &[b"http://ns.adobe.com/xap/1.0/\0", XMP.as_bytes()].concat(),
    );
    let iptc = jpeg_segment(0xed, b"Photoshop 3.0\08BIM\x04\x04\0\0\0\0\0\x16\x1c\x02\x5a\0\x05Paris\x1c\x02\x50\0\x07Creator");
    dir.write("a.jpg", [&photo[..2], &xmp, &iptc, &photo[2..]].concat());

    dir.ffmpeg("-i plain.jpg plain.png");
    let mut png = img_parts::png::Png::from_bytes(dir.read("plain.png").into()).unwrap();
    for (kind, contents) in [
        (b"eXIf", exif_with_location()[10..].to_vec()),
        (b"tEXt", b"exif:GPSLongitude\x002.295".to_vec()),
        (
            b"iTXt",
            [b"XML:com.adobe.xmp\0\0\0\0\0", XMP.as_bytes()].concat(),
        ),
    ] {
        png.chunks_mut()
            .insert(1, img_parts::png::PngChunk::new(*kind, contents.into()));
    }
    dir.write("a.png", png.encoder().bytes());

    let with_xmp = [
        "Cameramaker",
        r#"xmp:Rating="5""#,
        "<dc:title>A state visit</dc:title></rdf:Description>",
        "Creator",
    ];
    for (input, output, kept) in [
        ("a.jpg", "b.jpg", 4),
        ("a.png", "b.png", 3),
        ("a.jpg", "b.webp", 1),
    ] {
        dir.run(&format!("filter {input} {output} {FILL} --keep-location"))
            .succeeded();
        assert!(find(&dir.read(output), &LATITUDE).is_some());
        dir.run(&format!("filter {input} {output} {FILL} --overwrite"))
            .succeeded()
            .logged(&["--keep-location"]);
        let file = dir.read(output);
        for secret in [
            &LATITUDE[..],
            b"48,51N",
            b"2.295",
            b"Paris",
            b"Trocadero",
            b"GPS",
        ] {
            assert!(
                find(&file, secret).is_none(),
                "{output}: {}",
                secret.escape_ascii()
            );
        }
        for text in &with_xmp[..kept] {
            assert!(find(&file, text.as_bytes()).is_some(), "{output}: {text}");
        }
    }
}

#[test]
fn a_cut_drops_the_places_that_a_whole_file_drops_and_no_other_tags() {
    let dir = TestDir::new();
    let events = "[Events]\nDialogue: 0,0:00:00.10,0:00:00.60,Default,,0,0,0,,Hello\n";
    dir.write(
        "a.ass",
        format!("[Script Info]\n; GPS (48.858370, 2.294481)\n\n{events}"),
    );
    let tags = "-metadata city-eng=Paris -metadata place-fre=Louvre -metadata guide=Kim -metadata humidity=Damp";
    dir.ffmpeg(&format!("{DARK} -i a.ass -c:s copy {tags} a.mkv"));
    for cut in ["", "--end 0.8"] {
        dir.run(&format!("filter a.mkv b.mkv --overwrite {FILL} {cut}"))
            .succeeded()
            .logged(&["--keep-location"]);
        let file = dir.read("b.mkv");
        let is_left = ["Paris", "Louvre", "48.858", "Kim", "Damp"]
            .map(|text| find(&file, text.as_bytes()).is_some());
        assert_eq!(is_left, [false, false, false, true, true], "{cut}");
    }
}
