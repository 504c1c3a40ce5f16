//! The table of file formats, and how each is recognized and written.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::ImageFormat;
use remux::Container;
use remux::file::READING;

use super::write::muxers::{self, Muxer};

pub const Y4M_SIGNATURE: &[u8] = b"YUV4MPEG2 ";
/// The extensions that `batch` takes from a folder unless it is asked for all.
const USUAL_EXTENSIONS: &str = "mp4 m4v mov mkv webm avi png jpg jpeg";

pub struct Format {
    pub name: &'static str,
    extensions: &'static str,
    pub reader: Reader,
    pub writer: Option<Writer>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    /// The command's own, which can also copy the file and change only its frames.
    Container(Container),
    /// FFmpeg's, for files to which GStreamer's type finders give these caps.
    Ffmpeg(&'static str),
    Y4m,
    Gif,
    Image(ImageFormat),
}

#[derive(Clone, Copy)]
pub enum Writer {
    Ffmpeg(&'static Muxer),
    Y4m,
    Gif,
    Image(ImageFormat),
}

const fn container(
    container: Container,
    extensions: &'static str,
    muxer: &'static Muxer,
) -> Format {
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
) -> Format {
    Format {
        name,
        extensions,
        reader,
        writer: Some(Writer::Ffmpeg(muxer)),
    }
}

const fn image(name: &'static str, extensions: &'static str, format: ImageFormat) -> Format {
    Format {
        name,
        extensions,
        reader: Reader::Image(format),
        writer: Some(Writer::Image(format)),
    }
}

#[rustfmt::skip]
static FORMATS: [Format; 19] = {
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
        Format { name: "Y4M", extensions: "y4m", reader: Reader::Y4m, writer: Some(Writer::Y4m) },
        Format { name: "GIF", extensions: "gif", reader: Reader::Gif, writer: Some(Writer::Gif) },
        image("PNG", "png", ImageFormat::Png),
        image("JPEG", "jpg jpeg", ImageFormat::Jpeg),
        image("WebP", "webp", ImageFormat::WebP),
        image("TIFF", "tif tiff", ImageFormat::Tiff),
        image("BMP", "bmp", ImageFormat::Bmp),
        Format { name: "this kind of file", extensions: "wmv asf dv ivf rm rmvb nut m2v h264 264 h265 hevc", reader: Ffmpeg("ANY"), writer: None },
    ]
};

impl PartialEq for Format {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

fn has_extension_in(path: &Path, list: &str) -> bool {
    let extension = path.extension().unwrap_or_default();
    list.split(' ')
        .any(|known| extension.eq_ignore_ascii_case(known))
}

pub fn has_usual_extension(path: &Path) -> bool {
    has_extension_in(path, USUAL_EXTENSIONS)
}

/// Lists the extensions of the formats that can be written.
pub fn output_extensions() -> impl Iterator<Item = &'static str> {
    let writable = FORMATS.iter().filter(|format| format.writer.is_some());
    writable.flat_map(|format| format.extensions.split(' '))
}

impl Format {
    pub fn by_extension(path: &Path) -> Option<&'static Self> {
        FORMATS
            .iter()
            .find(|format| has_extension_in(path, format.extensions))
    }

    pub fn y4m() -> &'static Self {
        Self::by_extension(Path::new("-.y4m")).expect("it is in the table")
    }

    pub fn is_matroska(&self) -> bool {
        matches!(
            self.reader,
            Reader::Container(Container::Matroska | Container::WebM)
        )
    }

    pub fn is_image(&self) -> bool {
        matches!(self.reader, Reader::Image(_))
    }

    /// Detects the format from the file's first bytes, since extensions are often wrong.
    pub fn of(path: &Path) -> Result<&'static Self> {
        const BYTES_TO_DETECT: u64 = 256 << 10;
        let mut start = Vec::new();
        (File::open(path).and_then(|file| file.take(BYTES_TO_DETECT).read_to_end(&mut start)))
            .context(READING)?;
        ensure!(!start.is_empty(), "The file is empty.");
        let (container, image) = (
            Container::recognize(&start[..start.len().min(64)]),
            image::guess_format(&start).ok(),
        );
        let own = FORMATS.iter().find(|format| match format.reader {
            Reader::Container(own) => container == Some(own),
            Reader::Y4m => start.starts_with(Y4M_SIGNATURE),
            Reader::Gif => image == Some(ImageFormat::Gif),
            Reader::Image(own) => image == Some(own),
            Reader::Ffmpeg(_) => false,
        });
        (own.or_else(|| Self::for_demuxer(&start)))
            .context("The file is not a video or an image of a known kind.")
    }

    fn for_demuxer(start: &[u8]) -> Option<&'static Self> {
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
        let (caps, _) = gst_base::type_find_helper_for_data(gst::Object::NONE, start).ok()?;
        let name = caps.structure(0)?.name();
        let matches = |format: &&Self| match format.reader {
            Reader::Ffmpeg(own) => own
                .parse()
                .is_ok_and(|own: gst::Caps| own.can_intersect(&caps)),
            _ => false,
        };
        (FORMATS.iter().find(matches))
            .filter(|_| MEDIA_TYPES.iter().any(|start| name.starts_with(start)))
    }
}
