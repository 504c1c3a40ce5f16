//! The table of the codecs that can be written, and their identifiers in each container.

use super::container::Container;

/// A four-character code.
pub type FourCc = [u8; 4];

/// Whether the bytes can be the type of a box or the ID of a chunk.
pub fn is_printable(name: &FourCc) -> bool {
    name.iter().all(|c| (b' '..=b'~').contains(c))
}

/// A video codec. An identifier is `None` if that container does not take it.
pub struct Codec {
    pub name: &'static str,
    /// The caps of a stream in this codec.
    pub caps: &'static str,
    pub mp4: Option<&'static FourCc>,
    pub mov: Option<&'static FourCc>,
    /// The box that holds its configuration in MP4 and MOV.
    pub config_box: Option<&'static FourCc>,
    /// The `objectTypeIndication` for an `mp4v` sample entry.
    pub object_type: u8,
    /// The Matroska codec ID. If `None`, the codec is stored as `V_MS/VFW/FOURCC`.
    pub matroska: Option<&'static str>,
    pub is_in_webm: bool,
    pub avi: Option<&'static FourCc>,
}

impl Codec {
    pub fn fits(&self, container: Container) -> bool {
        match container {
            Container::Mp4 => self.mp4.is_some(),
            Container::Mov => self.mov.is_some(),
            Container::Matroska => self.matroska.is_some() || self.avi.is_some(),
            Container::WebM => self.is_in_webm,
            Container::Avi => self.avi.is_some(),
        }
    }
}

impl PartialEq for Codec {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

const UNSUPPORTED: Codec = Codec {
    name: "",
    caps: "",
    mp4: None,
    mov: None,
    config_box: None,
    object_type: 0,
    matroska: None,
    is_in_webm: false,
    avi: None,
};

pub static H264: Codec = Codec {
    name: "h264",
    caps: "video/x-h264",
    mp4: Some(b"avc1"),
    mov: Some(b"avc1"),
    config_box: Some(b"avcC"),
    matroska: Some("V_MPEG4/ISO/AVC"),
    avi: Some(b"H264"),
    ..UNSUPPORTED
};
pub static H265: Codec = Codec {
    name: "h265",
    caps: "video/x-h265",
    mp4: Some(b"hvc1"),
    mov: Some(b"hvc1"),
    config_box: Some(b"hvcC"),
    matroska: Some("V_MPEGH/ISO/HEVC"),
    ..UNSUPPORTED
};
pub static VP8: Codec = Codec {
    name: "vp8",
    caps: "video/x-vp8",
    matroska: Some("V_VP8"),
    is_in_webm: true,
    avi: Some(b"VP80"),
    ..UNSUPPORTED
};
pub static VP9: Codec = Codec {
    name: "vp9",
    caps: "video/x-vp9",
    mp4: Some(b"vp09"),
    config_box: Some(b"vpcC"),
    matroska: Some("V_VP9"),
    is_in_webm: true,
    ..UNSUPPORTED
};
pub static AV1: Codec = Codec {
    name: "av1",
    caps: "video/x-av1",
    mp4: Some(b"av01"),
    config_box: Some(b"av1C"),
    matroska: Some("V_AV1"),
    is_in_webm: true,
    ..UNSUPPORTED
};
pub static MPEG2: Codec = Codec {
    name: "mpeg2",
    caps: "video/mpeg, mpegversion=2",
    mp4: Some(b"mp4v"),
    mov: Some(b"m2v1"),
    object_type: 0x61,
    matroska: Some("V_MPEG2"),
    avi: Some(b"mpg2"),
    ..UNSUPPORTED
};
pub static MPEG4: Codec = Codec {
    name: "mpeg4",
    caps: "video/mpeg, mpegversion=4; video/x-divx, divxversion=[4,5]",
    mp4: Some(b"mp4v"),
    mov: Some(b"mp4v"),
    object_type: 0x20,
    matroska: Some("V_MPEG4/ISO/ASP"),
    avi: Some(b"FMP4"),
    ..UNSUPPORTED
};
pub static MSMPEG4: Codec = Codec {
    name: "msmpeg4",
    caps: "video/x-msmpeg, msmpegversion=43; video/x-divx, divxversion=3",
    matroska: Some("V_MPEG4/MS/V3"),
    avi: Some(b"MP43"),
    ..UNSUPPORTED
};
pub static MJPEG: Codec = Codec {
    name: "mjpeg",
    caps: "image/jpeg",
    mp4: Some(b"mp4v"),
    mov: Some(b"jpeg"),
    object_type: 0x6c,
    matroska: Some("V_MJPEG"),
    avi: Some(b"MJPG"),
    ..UNSUPPORTED
};
pub static PRORES: Codec = Codec {
    name: "prores",
    caps: "video/x-prores",
    mov: Some(b"apch"),
    matroska: Some("V_PRORES"),
    ..UNSUPPORTED
};
pub static FFV1: Codec = Codec {
    name: "ffv1",
    caps: "video/x-ffv",
    avi: Some(b"FFV1"),
    ..UNSUPPORTED
};
pub static HUFFYUV: Codec = Codec {
    name: "huffyuv",
    caps: "video/x-huffyuv",
    avi: Some(b"HFYU"),
    ..UNSUPPORTED
};
pub static PNG: Codec = Codec {
    name: "png",
    caps: "image/png",
    mov: Some(b"png "),
    avi: Some(b"MPNG"),
    ..UNSUPPORTED
};
pub static THEORA: Codec = Codec {
    name: "theora",
    caps: "video/x-theora",
    ..UNSUPPORTED
};
pub static RAW: Codec = Codec {
    name: "uncompressed",
    caps: "video/x-raw",
    ..UNSUPPORTED
};
