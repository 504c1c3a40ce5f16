//! Filters a JPEG file, keeping its chroma subsampling and metadata.

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::Bytes;
use frame::Orientation;
use image::{ImageError, ImageFormat};
use img_parts::jpeg::{Jpeg, JpegSegment, markers};
use jpeg_encoder::{ColorType, Encoder, SamplingFactor};
use memchr::memmem;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::pixels::{DAMAGED, Filter, decode};
use super::{exif, photoshop};
use crate::file::Source;
use crate::{Observer, hidden_images, location};

const PHOTOSHOP: &[u8] = b"Photoshop 3.0\0";
const MAX_SEGMENT_SIZE: usize = 65533;
const END: [u8; 2] = [markers::P, markers::EOI];

struct FrameHeader<'a> {
    size: [u32; 2],
    is_progressive: bool,
    /// Each component's ID, sampling factors and quantization table.
    components: &'a [[u8; 3]],
}

pub fn rewrite(
    file: &Bytes,
    filter: &dyn Filter,
    jpeg_quality: u8,
    source: &Source,
) -> Result<Bytes> {
    let (old, observer) = (
        Jpeg::from_bytes(file.clone()).context(DAMAGED)?,
        &*source.observer,
    );
    let header = FrameHeader::read(&old, filter)?;
    let (file, is_cmyk) = complete(file, filter, observer)?;
    let (metadata, orientation) = sanitize(&old, !is_cmyk, source);

    let image = decode(&file, ImageFormat::Jpeg, header.size).map_err(|error| match error {
        ImageError::Limits(_) => anyhow!("The image is damaged: its headers state two sizes."),
        _ => anyhow!(
            "The image cannot be decoded: {}",
            error.to_string().trim_end()
        ),
    })?;
    let image = filter.apply(image, orientation, observer)?;
    let mut encoded = Vec::new();
    let mut encoder = Encoder::new(&mut encoded, jpeg_quality);
    encoder.set_sampling_factor(sampling(header.components).unwrap_or_else(|| {
        observer
            .still_warn("The image now has full chroma: its old subsampling cannot be written.");
        SamplingFactor::F_1_1
    }));
    encoder.set_chroma_subsampling_method(jpeg_encoder::ChromaSubsamplingMethod::Average);
    let color = if image.color().has_color() {
        ColorType::Rgb
    } else {
        ColorType::Luma
    };
    encoder.encode(
        image.as_bytes(),
        image.width().try_into()?,
        image.height().try_into()?,
        color,
    )?;

    let mut new = Jpeg::from_bytes(encoded.into())?;
    new.remove_segments_by_marker(markers::APP0);
    new.segments_mut().splice(0..0, metadata);
    Ok(new.encoder().bytes())
}

/// Returns the file with its end marker, and whether it is CMYK. Fails if it lacks pixels.
pub fn complete(
    file: &Bytes,
    filter: &dyn Filter,
    observer: &dyn Observer,
) -> Result<(Bytes, bool)> {
    let jpeg = Jpeg::from_bytes(file.clone()).context(DAMAGED)?;
    let header = FrameHeader::read(&jpeg, filter)?;
    let is_cmyk = header.components.len() == 4;
    if is_cmyk {
        observer
            .still_warn("The image is now RGB, with no colour profile: CMYK cannot be filtered.");
    }
    Ok((with_end_marker(file, &jpeg, &header, observer)?, is_cmyk))
}

impl<'a> FrameHeader<'a> {
    fn read(jpeg: &'a Jpeg, filter: &dyn Filter) -> Result<Self> {
        const JPEG_LS: u8 = markers::JPG7;
        let is_frame = |segment: &&JpegSegment| match segment.marker() {
            markers::DHT | markers::JPG | markers::DAC => false,
            marker => matches!(marker, markers::SOF0..=markers::SOF15 | JPEG_LS),
        };
        let frame = jpeg.segments().iter().find(is_frame).context(DAMAGED)?;
        let [bits, y0, y1, x0, x1, _count, components @ ..] = &frame.contents()[..] else {
            bail!(DAMAGED);
        };
        let size = [[*x0, *x1], [*y0, *y1]].map(|side| u16::from_be_bytes(side).into());
        filter.check_size(size)?;
        let unsupported = match frame.marker() {
            markers::SOF0..=markers::SOF2 if *bits != 8 => format!("{bits} bits"),
            markers::SOF0..=markers::SOF2 if size[1] == 0 => "its height at the end".into(),
            _ if components
                .chunks(3)
                .any(|fields| fields.get(1).is_some_and(|sampling| sampling >> 4 == 3)) =>
            {
                "a horizontal sampling factor of 3".into()
            }
            markers::SOF0..=markers::SOF2 => {
                return Ok(Self {
                    size,
                    is_progressive: frame.marker() == markers::SOF2,
                    components: components.as_chunks().0,
                });
            }
            markers::SOF9 | markers::SOF10 => "arithmetic coding".into(),
            _ => "lossless or hierarchical coding".into(),
        };
        bail!("JPEG with {unsupported} is not supported.")
    }
}

/// Appends a missing EOI marker. Fails if more is missing, which the decoder would fill with grey.
fn with_end_marker(
    file: &Bytes,
    jpeg: &Jpeg,
    header: &FrameHeader,
    observer: &dyn Observer,
) -> Result<Bytes> {
    let scans = (jpeg.segments().last()).map_or(0, JpegSegment::len_with_entropy);
    let scans = &file[file.len().saturating_sub(scans)..];
    if let Some(end) = memmem::find(scans, &END) {
        if (scans[end + 2..].iter()).any(|byte| !matches!(byte, 0 | 0xff)) {
            hidden_images::report_dropped("data after the end of the image", observer);
        }
        return Ok(file.clone());
    }
    let file = file.strip_suffix(&END[..1]).unwrap_or(file);
    let ended = |padding: &[u8]| [file, padding, &END[..]].concat();
    let (padded, file) = (ended(&[0xaa; 64]), Bytes::from(ended(&[])));
    // Even the strict decoder accepts a truncated progressive scan. A complete scan never reads the
    // padding, so it decodes the same with and without it.
    let are_scans_complete = || {
        complete_coefficients(scans) == 64 * header.components.len()
            && decode(&file, ImageFormat::Jpeg, header.size).ok()
                == decode(&padded, ImageFormat::Jpeg, header.size).ok()
    };
    let [width, height] = header.size.map(|side| side as usize);
    let options = (DecoderOptions::default().set_strict_mode(true))
        .set_max_width(width)
        .set_max_height(height);
    ensure!(
        (!header.is_progressive || are_scans_complete())
            && JpegDecoder::new_with_options(ZCursor::new(&file[..]), options)
                .decode()
                .is_ok(),
        "The image is truncated: it ends before its last pixels."
    );
    Ok(file)
}

/// How many coefficients of all components get their lowest bit in these progressive scans.
fn complete_coefficients(scans: &[u8]) -> usize {
    let in_scan = |start: usize| {
        let components = usize::from(*scans.get(start + 4)?);
        let &[first, last, bits] = scans.get(start + 5 + 2 * components..)?.first_chunk()?;
        (bits & 15 == 0).then(|| components * (first..=last).len())
    };
    (memmem::find_iter(scans, &[markers::P, markers::SOS]).filter_map(in_scan)).sum()
}

fn sampling(components: &[[u8; 3]]) -> Option<SamplingFactor> {
    let [[_, luma, _], [_, chroma, _], _] = components else {
        return Some(SamplingFactor::F_1_1);
    };
    let ratio = |shift: u8| (luma >> shift & 15).checked_div(chroma >> shift & 15);
    SamplingFactor::from_factors(ratio(4)?, ratio(0)?)
}

fn sanitize(jpeg: &Jpeg, keeps_profile: bool, source: &Source) -> (Vec<JpegSegment>, Orientation) {
    let observer = &*source.observer;
    let (mut kept, mut orientation, mut resources) = (Vec::new(), None, Vec::<u8>::new());
    for segment in jpeg.segments() {
        let (marker, contents) = (segment.marker(), segment.contents());
        let label = contents
            .iter()
            .take_while(|c| c.is_ascii_graphic())
            .take(40);
        let name = format!(
            "the metadata \"{}\"",
            String::from_iter(label.copied().map(char::from))
        );
        let contents: Option<Bytes> = match marker {
            // The last two fields of JFIF are the size of a thumbnail.
            markers::APP0 if contents.starts_with(b"JFIF\0") => {
                if contents.len() > 14 {
                    hidden_images::report_dropped("the JFIF thumbnail", observer);
                }
                (contents.get(..12)).map(|fields| [fields, &[0, 0]].concat().into())
            }
            markers::APP1 if contents.starts_with(exif::SIGNATURE) => {
                let (data, stated) = exif::sanitize(&contents[exif::SIGNATURE.len()..], source);
                orientation.get_or_insert(stated);
                data.map(|data| [exif::SIGNATURE, &data].concat().into())
            }
            markers::APP2 if contents.starts_with(b"ICC_PROFILE\0") => {
                keeps_profile.then(|| contents.clone())
            }
            _ if source.strip_metadata => None,
            // A Photoshop resource may continue in the next segment.
            markers::APP13 if contents.starts_with(PHOTOSHOP) => {
                resources.extend(&contents[PHOTOSHOP.len()..]);
                None
            }
            // Adobe's APP14 gives the colour transform of the old samples, which no longer applies.
            markers::APP14 => None,
            markers::APP1 | markers::APP12 | markers::APP13 | markers::COM
                if !contents.starts_with(b"http://ns.adobe.com/xmp/extension") =>
            {
                hidden_images::strip_images(contents, &name, observer)
                    .and_then(|kept| location::strip(kept, source))
            }
            markers::APP0..=markers::APP15 | markers::COM => {
                hidden_images::report_dropped(&name, observer);
                None
            }
            _ => None,
        };
        match contents {
            Some(contents) if contents.len() > MAX_SEGMENT_SIZE => observer.still_dropped(name),
            _ => kept
                .extend(contents.map(|contents| JpegSegment::new_with_contents(marker, contents))),
        }
    }
    for piece in photoshop::sanitize(&resources, source).chunks(MAX_SEGMENT_SIZE - PHOTOSHOP.len())
    {
        kept.push(JpegSegment::new_with_contents(
            markers::APP13,
            [PHOTOSHOP, piece].concat().into(),
        ));
    }
    (kept, orientation.unwrap_or_default())
}
