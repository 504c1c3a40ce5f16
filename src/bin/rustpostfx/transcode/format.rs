//! The table of file formats, and how each is recognized and written.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use image::ImageFormat;
use remux::Container;
use remux::file::READING;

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
    /// GStreamer's, for files that its type finders give these caps.
    Demuxer(&'static str),
    Y4m,
    Gif,
    Image(ImageFormat),
}

#[derive(Clone, Copy)]
pub enum Writer {
    Muxer(Muxer),
    Y4m,
    Gif,
    Image(ImageFormat),
}

#[derive(Clone, Copy)]
pub struct Muxer {
    /// The element and its properties, in the syntax of `gst-launch-1.0`.
    pub element: &'static str,
    /// The same for the encoder of audio that the container does not take as it is.
    pub audio_encoder: &'static str,
    pub timestamps: Timestamps,
}

/// How a container stores the times of frames.
#[derive(Clone, Copy, PartialEq)]
pub enum Timestamps {
    /// Presentation and decoding times, as B-frames need.
    Both,
    Presentation,
    /// The rate is constant, and an empty packet repeats the frame before it.
    Repeats,
    /// The rate is constant.
    None,
}

impl Muxer {
    pub fn has_timestamps(&self) -> bool {
        matches!(self.timestamps, Timestamps::Both | Timestamps::Presentation)
    }
}

const AAC: &str = "avenc_aac";

const fn muxer(
    element: &'static str,
    audio_encoder: &'static str,
    timestamps: Timestamps,
) -> Muxer {
    Muxer {
        element,
        audio_encoder,
        timestamps,
    }
}

const fn container(container: Container, extensions: &'static str, muxer: Muxer) -> Format {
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
    muxer: Muxer,
) -> Format {
    Format {
        name,
        extensions,
        reader,
        writer: Some(Writer::Muxer(muxer)),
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
    use {Reader::Demuxer, Timestamps::{Both, Presentation, Repeats}};
    [
        container(Container::Mp4, "mp4 m4v 3gp", muxer("mp4mux", AAC, Both)),
        container(Container::Mov, "mov", muxer("qtmux", AAC, Both)),
        container(Container::Matroska, "mkv", muxer("matroskamux", "flacenc", Both)),
        container(Container::WebM, "webm", muxer("webmmux", "opusenc bitrate=128000", Both)),
        container(Container::Avi, "avi", muxer("avimux", "capsfilter caps=audio/x-raw,format=S16LE", Repeats)),
        video("M2TS", "mts m2ts", Demuxer("video/mpegts, packetsize=192"), muxer("mpegtsmux m2ts-mode=true", "avenc_ac3", Both)),
        video("MPEG-TS", "ts", Demuxer("video/mpegts"), muxer("mpegtsmux", AAC, Both)),
        video("MPEG-PS", "mpg mpeg vob mod", Demuxer("video/mpeg, systemstream=true"), muxer("mpegpsmux", "avenc_mp2", Presentation)),
        // With an index, `flvmux` writes a wrong duration, and padding that FFmpeg reports as an error.
        video("FLV", "flv", Demuxer("video/x-flv"), muxer("flvmux streamable=true", AAC, Both)),
        video("MXF", "mxf", Demuxer("application/mxf"), muxer("mxfmux", "capsfilter caps=audio/x-raw,format=S24LE,rate=48000", Timestamps::None)),
        video("Ogg", "ogv ogg", Demuxer("application/ogg; video/ogg; audio/ogg"), muxer("oggmux max-tolerance=0", "vorbisenc quality=0.6", Repeats)),
        Format { name: "Y4M", extensions: "y4m", reader: Reader::Y4m, writer: Some(Writer::Y4m) },
        Format { name: "GIF", extensions: "gif", reader: Reader::Gif, writer: Some(Writer::Gif) },
        image("PNG", "png", ImageFormat::Png),
        image("JPEG", "jpg jpeg", ImageFormat::Jpeg),
        image("WebP", "webp", ImageFormat::WebP),
        image("TIFF", "tif tiff", ImageFormat::Tiff),
        image("BMP", "bmp", ImageFormat::Bmp),
        Format { name: "this kind of file", extensions: "wmv asf dv ivf rm rmvb nut m2v h264 264 h265 hevc", reader: Demuxer("ANY"), writer: None },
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
            Reader::Demuxer(_) => false,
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
            Reader::Demuxer(own) => own
                .parse()
                .is_ok_and(|own: gst::Caps| own.can_intersect(&caps)),
            _ => false,
        };
        (FORMATS.iter().find(matches))
            .filter(|_| MEDIA_TYPES.iter().any(|start| name.starts_with(start)))
    }
}
