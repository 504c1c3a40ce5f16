//! The table of file formats, and how each is recognized and written.
//!
//! A [`FileFormat`] is a row of the table. An input's comes from its first bytes, and an output's from
//! its extension. The row's [`Reader`] and [`Writer`] say which part of the command handles it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::ImageFormat;
use remux::Container;
use remux::file::READING;

use super::muxers::{self, Muxer};

pub const Y4M_SIGNATURE: &[u8] = b"YUV4MPEG2 ";
const BYTES_FOR_TYPE_FINDERS: u64 = 256 << 10;
/// Other names of videos and photos. Their contents say whether and how they can be read.
const OTHER_EXTENSIONS: &str = "3g2 3gpp 360 f4v insv lrf lrv osv qt mj2 mk3d divx m2t tod mpe m1v \
    ogm wtv dav jpe jfif mpo insp apng heics avifs";
/// Photos that are at best read as videos of one frame.
const RARE_PHOTO_EXTENSIONS: &str = "jxl jxr jp2 j2k psd exr tga ppm pgm";
/// These look like TIFF or MP4, whose readers would find only a preview.
const RAW_EXTENSIONS: &str = "dng cr2 cr3 crw crm nef nrw nev arw sr2 srf raf orf rw2 rwl pef srw \
    x3f 3fr iiq erf mrw gpr braw r3d";

/// A kind of file.
pub struct FileFormat {
    pub name: &'static str,
    extensions: &'static str,
    pub reader: Reader,
    pub writer: Option<Writer>,
}

/// What reads a format.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    /// The command's own, which can also copy the file and change only its frames.
    Container(Container),
    /// FFmpeg's, for files to which GStreamer's type finders give these caps.
    Ffmpeg(&'static str),
    Y4m,
    Gif,
    Image(ImageCodec),
}

/// What writes a format.
#[derive(Clone, Copy)]
pub enum Writer {
    Ffmpeg(&'static Muxer),
    Y4m,
    Gif,
    Image(ImageCodec),
}

/// What codes the pixels of an image.
#[derive(Clone, Copy, PartialEq)]
pub enum ImageCodec {
    BuiltIn(ImageFormat),
    Heif(HeifCodec),
}

/// A codec of libheif, with its number there.
#[derive(Clone, Copy, PartialEq)]
pub enum HeifCodec {
    Hevc = 1,
    Av1 = 4,
}

impl HeifCodec {
    fn recognize(start: &[u8]) -> Option<Self> {
        let has_any = |wanted: &[&[u8; 4]]| brands(start).any(|brand| wanted.contains(&brand));
        if has_any(&[b"avif", b"avis"]) {
            Some(Self::Av1)
        } else {
            has_any(&[b"heic", b"heix", b"mif1", b"mif2", b"msf1"]).then_some(Self::Hevc)
        }
    }

    pub fn decoder_package(self) -> &'static str {
        match self {
            Self::Hevc => "libheif-plugin-libde265",
            Self::Av1 => "libheif-plugin-dav1d",
        }
    }

    pub fn encoder_package(self) -> &'static str {
        match self {
            Self::Hevc => "libheif-plugin-x265",
            Self::Av1 => "libheif-plugin-aomenc",
        }
    }
}

/// The brands in the `ftyp` box at the start of a file, with the major one first.
pub fn brands(start: &[u8]) -> impl Iterator<Item = &[u8; 4]> {
    let words = match start.as_chunks().0 {
        [size, [b'f', b't', b'y', b'p'], words @ ..] => {
            let count = (u32::from_be_bytes(*size) as usize / 4).saturating_sub(2);
            words.get(..count).unwrap_or(words)
        }
        _ => &[],
    };
    words.iter()
}

const fn container(
    container: Container,
    extensions: &'static str,
    muxer: &'static Muxer,
) -> FileFormat {
    video(
        container.name(),
        extensions,
        Reader::Container(container),
        muxer,
    )
}

const fn video(
    name: &'static str,
    extensions: &'static str,
    reader: Reader,
    muxer: &'static Muxer,
) -> FileFormat {
    FileFormat {
        name,
        extensions,
        reader,
        writer: Some(Writer::Ffmpeg(muxer)),
    }
}

const fn image(name: &'static str, extensions: &'static str, codec: ImageCodec) -> FileFormat {
    FileFormat {
        name,
        extensions,
        reader: Reader::Image(codec),
        writer: Some(Writer::Image(codec)),
    }
}

#[rustfmt::skip]
static FORMATS: [FileFormat; 21] = {
    use ImageCodec::{BuiltIn, Heif};
    use Reader::Ffmpeg;
    [
        container(Container::Mp4, "mp4 m4v 3gp", &muxers::MP4),
        container(Container::Mov, "mov", &muxers::MOV),
        container(Container::Matroska, "mkv", &muxers::MATROSKA),
        container(Container::WebM, "webm", &muxers::WEBM),
        container(Container::Avi, "avi", &muxers::AVI),
        video("M2TS", "mts m2ts", Ffmpeg("video/mpegts, packetsize=192"), &muxers::M2TS),
        video("MPEG-TS", "ts", Ffmpeg("video/mpegts"), &muxers::MPEG_TS),
        video("MPEG-PS", "mpg mpeg vob mod", Ffmpeg("video/mpeg, systemstream=true"), &muxers::MPEG_PS),
        video("FLV", "flv", Ffmpeg("video/x-flv"), &muxers::FLV),
        video("MXF", "mxf", Ffmpeg("application/mxf"), &muxers::MXF),
        video("Ogg", "ogv ogg", Ffmpeg("application/ogg; video/ogg; audio/ogg"), &muxers::OGG),
        FileFormat { name: "Y4M", extensions: "y4m", reader: Reader::Y4m, writer: Some(Writer::Y4m) },
        FileFormat { name: "GIF", extensions: "gif", reader: Reader::Gif, writer: Some(Writer::Gif) },
        image("PNG", "png", BuiltIn(ImageFormat::Png)),
        image("JPEG", "jpg jpeg", BuiltIn(ImageFormat::Jpeg)),
        image("WebP", "webp", BuiltIn(ImageFormat::WebP)),
        image("TIFF", "tif tiff", BuiltIn(ImageFormat::Tiff)),
        image("BMP", "bmp", BuiltIn(ImageFormat::Bmp)),
        image("HEIC", "heic heif hif", Heif(HeifCodec::Hevc)),
        image("AVIF", "avif", Heif(HeifCodec::Av1)),
        FileFormat { name: "this kind of file", extensions: "wmv asf dv ivf rm rmvb nut m2v h264 264 h265 hevc", reader: Ffmpeg("ANY"), writer: None },
    ]
};

impl PartialEq for FileFormat {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

fn has_extension_in(path: &Path, list: &str) -> bool {
    let extension = path.extension().unwrap_or_default();
    list.split(' ')
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether a file is a video or a photo by its name, even if it is one that cannot be read.
pub fn is_video_or_photo(path: &Path) -> bool {
    // Music has the same extension.
    if has_extension_in(path, "ogg") && path.is_file() {
        let caps = read_start(path, BYTES_FOR_TYPE_FINDERS)
            .ok()
            .and_then(|start| find_type(&start));
        return caps.is_none_or(|caps| !has_name(&caps, "audio/"));
    }
    FileFormat::by_extension(path).is_some()
        || is_rare_photo(path)
        || has_extension_in(path, OTHER_EXTENSIONS)
        || has_extension_in(path, RAW_EXTENSIONS)
}

pub fn is_rare_photo(path: &Path) -> bool {
    has_extension_in(path, RARE_PHOTO_EXTENSIONS)
}

fn read_start(path: &Path, size: u64) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    let file = File::open(path).context(READING)?;
    file.take(size).read_to_end(&mut start).context(READING)?;
    Ok(start)
}

fn find_type(start: &[u8]) -> Option<gst::Caps> {
    let (caps, _) = gst_base::type_find_helper_for_data(gst::Object::NONE, start).ok()?;
    Some(caps)
}

fn has_name(caps: &gst::Caps, prefix: &str) -> bool {
    caps.iter().any(|kind| kind.name().starts_with(prefix))
}

/// Lists the extensions of the formats that can be written.
pub fn output_extensions() -> impl Iterator<Item = &'static str> {
    let writable = FORMATS.iter().filter(|format| format.writer.is_some());
    writable.flat_map(|format| format.extensions.split(' '))
}

impl FileFormat {
    pub fn by_extension(path: &Path) -> Option<&'static Self> {
        FORMATS
            .iter()
            .find(|format| has_extension_in(path, format.extensions))
    }

    pub fn y4m() -> &'static Self {
        Self::by_extension(Path::new("-.y4m")).expect("it is in the table")
    }

    pub fn is_image(&self) -> bool {
        matches!(self.reader, Reader::Image(_))
    }

    /// Detects the format from the file's first bytes, since extensions are often wrong.
    pub fn of(path: &Path) -> Result<&'static Self> {
        const BYTES_FOR_SIGNATURES: u64 = 256;
        ensure!(
            !has_extension_in(path, RAW_EXTENSIONS),
            "It is a camera's raw file, which cannot be read. Export it in a usual format first."
        );
        let start = read_start(path, BYTES_FOR_SIGNATURES)?;
        ensure!(!start.is_empty(), "The file is empty.");
        if let Some(format) = Self::by_signature(&start) {
            return Ok(format);
        }
        Self::by_type_finders(&read_start(path, BYTES_FOR_TYPE_FINDERS)?)
            .context("The file is not a video or an image of a known kind.")
    }

    fn by_signature(start: &[u8]) -> Option<&'static Self> {
        // HEIC and AVIF would also pass for MP4.
        let reader = if let Some(codec) = HeifCodec::recognize(start) {
            Reader::Image(ImageCodec::Heif(codec))
        } else if let Some(container) = Container::recognize(&start[..start.len().min(64)]) {
            Reader::Container(container)
        } else if start.starts_with(Y4M_SIGNATURE) {
            Reader::Y4m
        } else {
            match image::guess_format(start).ok()? {
                ImageFormat::Gif => Reader::Gif,
                format => Reader::Image(ImageCodec::BuiltIn(format)),
            }
        };
        FORMATS.iter().find(|format| format.reader == reader)
    }

    fn by_type_finders(start: &[u8]) -> Option<&'static Self> {
        // Playlists are left out, since their demuxers would open other files and URLs.
        const MEDIA_TYPES: [&str; 7] = [
            "video/",
            "image/",
            "audio/",
            "application/ogg",
            "application/mxf",
            "application/vnd.rn-realmedia",
            "application/x-gst-av-",
        ];
        let caps =
            find_type(start).filter(|caps| MEDIA_TYPES.iter().any(|kind| has_name(caps, kind)))?;
        FORMATS.iter().find(|format| match format.reader {
            Reader::Ffmpeg(own) => own
                .parse()
                .is_ok_and(|own: gst::Caps| own.can_intersect(&caps)),
            _ => false,
        })
    }
}
