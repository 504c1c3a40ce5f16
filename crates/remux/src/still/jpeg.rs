//! Encodes JPEG, and filters a JPEG file while keeping its metadata and the way it stores colour.

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytes::Bytes;
use frame::Size;
use image::{DynamicImage, ImageError, ImageFormat};
use img_parts::ImageEXIF;
use img_parts::jpeg::{Jpeg, JpegSegment, markers};
use jpeg_encoder::{ChromaSubsamplingMethod, ColorType, QuantizationTableType, SamplingFactor};
use memchr::memmem;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::pixels::{DAMAGED, Filter, SizeCheck, decode, report};
use super::planes::{Planes, Subsampling};
use super::{exif, photoshop};
use crate::file::Source;
use crate::{StillLoss, hidden_images, location};

const PHOTOSHOP: &[u8] = b"Photoshop 3.0\0";
const MAX_SEGMENT_SIZE: usize = 65533;
const END: [u8; 2] = [markers::P, markers::EOI];
/// Adobe's APP14 segment, which says that the samples are not transformed to YCbCr.
const ADOBE_RGB: &[u8] = b"Adobe\0\x64\0\0\0\0\0";

pub type JpegEncoder<'a> = jpeg_encoder::Encoder<&'a mut Vec<u8>>;

/// How a JPEG file stores colour.
#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Ycbcr(SamplingFactor),
    Rgb,
}

impl Storage {
    pub const FULL_CHROMA: Self = Self::Ycbcr(SamplingFactor::F_1_1);
}

/// A file that has all its pixels, and is of a kind and size that can be decoded.
pub struct CompleteJpeg {
    /// With its end marker.
    pub file: Bytes,
    parts: Jpeg,
    header: FrameHeader,
}

struct FrameHeader {
    size: Size,
    is_progressive: bool,
    /// For each component, the horizontal sampling factor and the vertical one, in four bits each.
    sampling: Vec<u8>,
}

pub fn rewrite(file: &Bytes, filter: &dyn Filter, quality: u8, source: &Source) -> Result<Bytes> {
    let old = CompleteJpeg::read(file, &|size| filter.check_size(size), source)?;
    let mut metadata = sanitize(&old.parts, !old.is_cmyk(), source);
    let orientation = exif::orientation(old.parts.exif().as_ref());
    let storage = old.storage().unwrap_or_else(|| {
        report(StillLoss::Subsampling, source);
        Storage::FULL_CHROMA
    });
    if storage == Storage::Rgb {
        // To libjpeg, a JFIF segment means YCbCr whatever else the file says.
        metadata.retain(|segment| segment.marker() != markers::APP0);
    }
    let mut encoded = Vec::new();
    let mut encoder = JpegEncoder::new(&mut encoded, quality);
    if let Storage::Ycbcr(sampling) = storage
        && let Some(subsampling) = Subsampling::of(sampling)
        && let Some(planes) = Planes::decode(&old.file, old.header.size, subsampling)
    {
        encoder.set_sampling_factor(sampling);
        encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Nearest);
        encoder.encode_image(filter.apply_to_planes(planes, orientation)?)?;
    } else {
        encode(filter.apply(old.decode()?, orientation)?, encoder, storage)?;
    }
    let mut new = Jpeg::from_bytes(encoded.into())?;
    new.remove_segments_by_marker(markers::APP0);
    new.segments_mut().splice(0..0, metadata);
    Ok(new.encoder().bytes())
}

/// Writes `image` with 8 bits and no alpha.
pub fn encode(image: DynamicImage, mut encoder: JpegEncoder, storage: Storage) -> Result<()> {
    let width = image.width().try_into()?;
    let height = image.height().try_into()?;
    if !image.color().has_color() {
        return Ok(encoder.encode(&image.into_luma8(), width, height, ColorType::Luma)?);
    }
    let color = match storage {
        Storage::Ycbcr(sampling) => {
            encoder.set_sampling_factor(sampling);
            encoder.set_chroma_subsampling_method(ChromaSubsamplingMethod::Average);
            ColorType::Rgb
        }
        Storage::Rgb => {
            // Unlike the default, this table is as fine for all components as for the first.
            let table = QuantizationTableType::ImageMagick;
            encoder.set_quantization_tables(table.clone(), table);
            encoder.set_sampling_factor(SamplingFactor::F_1_1);
            encoder.add_app_segment(14, ADOBE_RGB.into())?;
            // The encoder stores unchanged what it takes for YCbCr.
            ColorType::Ycbcr
        }
    };
    Ok(encoder.encode(&image.into_rgb8(), width, height, color)?)
}

pub fn exif_of(file: &Bytes) -> Option<Bytes> {
    Jpeg::from_bytes(file.clone()).ok()?.exif()
}

impl CompleteJpeg {
    pub fn read(file: &Bytes, check_size: SizeCheck, source: &Source) -> Result<Self> {
        let parts = Jpeg::from_bytes(file.clone()).context(DAMAGED)?;
        let header = FrameHeader::read(&parts, check_size)?;
        let jpeg = Self {
            file: with_end_marker(file, &parts, &header, source)?,
            parts,
            header,
        };
        if jpeg.is_cmyk() {
            report(StillLoss::Cmyk, source);
        }
        Ok(jpeg)
    }

    pub fn is_cmyk(&self) -> bool {
        self.header.sampling.len() == 4
    }

    fn decode(&self) -> Result<DynamicImage> {
        decode(&self.file, ImageFormat::Jpeg, self.header.size).map_err(|error| match error {
            ImageError::Limits(_) => anyhow!("The image is damaged: its headers state two sizes."),
            _ => anyhow!(
                "The image cannot be decoded: {}",
                error.to_string().trim_end()
            ),
        })
    }

    /// Returns `None` for a subsampling that cannot be written.
    fn storage(&self) -> Option<Storage> {
        let [luma, chroma, _] = self.header.sampling[..] else {
            return Some(Storage::FULL_CHROMA);
        };
        let mut decoder = JpegDecoder::new(ZCursor::new(&self.file[..]));
        if decoder.decode_headers().is_ok() && decoder.input_colorspace() == Some(ColorSpace::RGB) {
            return Some(Storage::Rgb);
        }
        let ratio = |shift: u8| (luma >> shift & 15).checked_div(chroma >> shift & 15);
        SamplingFactor::from_factors(ratio(4)?, ratio(0)?).map(Storage::Ycbcr)
    }
}

impl FrameHeader {
    fn read(jpeg: &Jpeg, check_size: SizeCheck) -> Result<Self> {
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
        check_size(size)?;
        let components = components.as_chunks().0.iter();
        let sampling: Vec<u8> = components.map(|[_id, factors, _table]| *factors).collect();
        let unsupported = match frame.marker() {
            markers::SOF0..=markers::SOF2 if *bits != 8 => format!("{bits} bits"),
            markers::SOF0..=markers::SOF2 if size[1] == 0 => "its height at the end".into(),
            _ if sampling.iter().any(|factors| factors >> 4 == 3) => {
                "a horizontal sampling factor of 3".into()
            }
            markers::SOF0..=markers::SOF2 => {
                return Ok(Self {
                    size,
                    is_progressive: frame.marker() == markers::SOF2,
                    sampling,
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
    source: &Source,
) -> Result<Bytes> {
    let scans = jpeg
        .segments()
        .last()
        .map_or(0, JpegSegment::len_with_entropy);
    let scans = &file[file.len().saturating_sub(scans)..];
    if let Some(end) = memmem::find(scans, &END) {
        if scans[end + 2..]
            .iter()
            .any(|byte| !matches!(byte, 0 | 0xff))
        {
            hidden_images::report_dropped("data after the end of the image", &*source.observer);
        }
        return Ok(file.clone());
    }
    let file = file.strip_suffix(&END[..1]).unwrap_or(file);
    let ended = |padding: &[u8]| [file, padding, &END[..]].concat();
    let padded = ended(&[0xaa; 64]);
    let file = Bytes::from(ended(&[]));
    // Even the strict decoder accepts a truncated progressive scan. A complete scan never reads the
    // padding, so it decodes the same with and without it.
    let are_scans_complete = || {
        complete_coefficients(scans) == 64 * header.sampling.len()
            && decode(&file, ImageFormat::Jpeg, header.size).ok()
                == decode(&padded, ImageFormat::Jpeg, header.size).ok()
    };
    let [width, height] = header.size.map(|side| side as usize);
    let options = DecoderOptions::default()
        .set_strict_mode(true)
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
    memmem::find_iter(scans, &[markers::P, markers::SOS])
        .filter_map(in_scan)
        .sum()
}

/// Returns the metadata that the output may have.
fn sanitize(jpeg: &Jpeg, keeps_profile: bool, source: &Source) -> Vec<JpegSegment> {
    let observer = &*source.observer;
    let mut kept = Vec::new();
    let mut resources = Vec::<u8>::new();
    for segment in jpeg.segments() {
        let marker = segment.marker();
        let contents = segment.contents();
        let letters = contents.iter().copied().take_while(u8::is_ascii_graphic);
        let label: String = letters.take(40).map(char::from).collect();
        let name = format!("the metadata \"{label}\"");
        let contents: Option<Bytes> = match marker {
            // The last two fields of JFIF are the size of a thumbnail.
            markers::APP0 if contents.starts_with(b"JFIF\0") => {
                if contents.len() > 14 {
                    hidden_images::report_dropped("the JFIF thumbnail", observer);
                }
                contents
                    .get(..12)
                    .map(|fields| [fields, &[0, 0]].concat().into())
            }
            markers::APP1 if contents.starts_with(exif::SIGNATURE) => {
                let data = exif::sanitize(contents, None, source);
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
            // Adobe's APP14 gives the colour transform of the old samples. The encoder writes its own.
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
            Some(contents) if contents.len() > MAX_SEGMENT_SIZE => {
                report(StillLoss::Metadata(label), source)
            }
            Some(contents) => kept.push(JpegSegment::new_with_contents(marker, contents)),
            None => {}
        }
    }
    for piece in photoshop::sanitize(&resources, source).chunks(MAX_SEGMENT_SIZE - PHOTOSHOP.len())
    {
        kept.push(JpegSegment::new_with_contents(
            markers::APP13,
            [PHOTOSHOP, piece].concat().into(),
        ));
    }
    kept
}
