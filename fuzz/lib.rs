//! Runs the remuxer's readers and writers on any bytes. They may fail, but must not panic, hang or
//! allocate out of proportion.

use anyhow::{Result, ensure};
use bytes::Bytes;
use image::DynamicImage;
pub use image::ImageFormat;
use peak_alloc::PeakAlloc;
pub use remux::Container;
use remux::codec::{AV1, H264, H265, MJPEG, MPEG2, MPEG4, PNG, PRORES, VP8, VP9};
use remux::{CodecParameters, FieldOrder, Frame, Replacement, VideoTrack, bitstream, file, still};

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

fn with_memory_check<T>(data: &[u8], work: impl FnOnce() -> T) {
    const FIXED_BYTES: usize = 4 << 20;
    const BYTES_PER_BYTE: usize = 256;
    let before = ALLOCATOR.current_usage();
    ALLOCATOR.reset_peak_usage();
    drop(work());
    let peak = ALLOCATOR.peak_usage() - before;
    let length = data.len();
    assert!(
        peak <= FIXED_BYTES + BYTES_PER_BYTE * length,
        "{peak} bytes were allocated for a file of {length}"
    );
}

/// Writes the file again with dummy frames. The bits of its length select the options.
pub fn copy_video(container: Container, data: &[u8]) {
    let input = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&input, data).unwrap();
    with_memory_check(data, || {
        let remuxer = container.open(file::Source {
            salvage: data.len() >> 6 & 1 == 1,
            strip_metadata: data.len() >> 7 & 1 == 1,
            is_hiding: data.len() >> 8 & 1 == 1,
            strip_location: data.len() >> 8 & 1 == 1,
            ..file::Source::new(input.path())
        })?;
        remuxer.summary()?;
        let replace = |track| replacement(track, data.len());
        let replacements = remuxer.videos()?.into_iter().map(replace).collect();
        remuxer.save(replacements, &tempfile::tempfile().unwrap())
    });
}

/// Makes a dummy frame for each packet. The bits of `choices` select the codec parameters.
fn replacement(track: VideoTrack, choices: usize) -> Replacement {
    let is_chosen = |bit: u32| choices >> bit & 1 == 1;
    let frames = track.packets.map(|packet| {
        packet.map(|old| Frame {
            timing: old.timing,
            is_key: old.data.len() % 2 == 0,
            data: Bytes::from_static(b"frame"),
        })
    });
    Replacement {
        parameters: CodecParameters {
            codec: if is_chosen(0) { &H264 } else { &MPEG4 },
            config: Bytes::from_static(b"config"),
            bits_per_pixel: 24,
            keeps_codec: is_chosen(1),
            keeps_pixel_format: is_chosen(2),
            color: is_chosen(3).then_some(track.description.color),
            field_order: is_chosen(4).then_some(FieldOrder::TopFirst),
            size: is_chosen(5).then_some([640, 480]),
        },
        frames: Box::new(frames),
    }
}

struct Unfiltered;

impl still::Filter for Unfiltered {
    fn check_size(&self, size: [u32; 2]) -> Result<()> {
        ensure!(
            size.iter().all(|&side| side <= 128),
            "It would take too long."
        );
        Ok(())
    }

    fn apply(&self, image: DynamicImage, _: frame::Orientation) -> Result<DynamicImage> {
        Ok(image)
    }

    fn apply_to_planes(
        &self,
        planes: still::Planes,
        _: frame::Orientation,
    ) -> Result<still::Planes> {
        Ok(planes)
    }
}

/// Writes the image again in its own format.
pub fn copy_image(format: ImageFormat, data: &[u8]) {
    let file = Bytes::copy_from_slice(data);
    let source = file::Source {
        strip_location: data.len() & 1 == 1,
        ..file::Source::new("")
    };
    with_memory_check(data, || {
        still::rewrite(&file, [format; 2], &Unfiltered, 95, &source)
    });
}

/// Parses `data` as the configuration record and as a packet of each codec.
pub fn copy_headers(data: &[u8]) {
    for codec in [
        &AV1, &H264, &H265, &MJPEG, &MPEG2, &MPEG4, &PNG, &PRORES, &VP8, &VP9,
    ] {
        for config in [data, &[]] {
            with_memory_check(data, || {
                let mut parser = bitstream::Parser::new(Some(codec), config);
                let headers = parser.parse(data);
                bitstream::av1_config(&parser.write(Bytes::copy_from_slice(data), true, &headers))
            });
        }
    }
}
