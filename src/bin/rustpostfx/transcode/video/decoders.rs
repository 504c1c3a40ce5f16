//! Finds decoders for the codecs whose FourCC GStreamer's demuxers do not know.

use anyhow::anyhow;
use remux::Format;
use remux::codec::H265;

use super::encoders;
use crate::pipeline::packages;

/// Each codec's FourCCs, in any letter case, and either its caps or its decoder's name in
/// gst-libav.
const CODECS: &[(&str, &str)] = &[
    (
        "HEVC HEV1",
        "video/x-h265, stream-format=byte-stream, alignment=au",
    ),
    ("NV12", "video/x-raw, format=NV12"),
    ("NV21", "video/x-raw, format=NV21"),
    ("Y42B", "video/x-raw, format=Y42B"),
    ("444P", "video/x-raw, format=Y444"),
    ("yuvs", "video/x-raw, format=YUY2"),
    ("VP90", "video/x-vp9"),
    (
        "AV01",
        "video/x-av1, stream-format=obu-stream, alignment=tu",
    ),
    ("m1v m1v1", "video/mpeg, mpegversion=1, systemstream=false"),
    ("apco apcs apcn apch ap4h ap4x", "prores"),
    ("AVdh AVdn", "dnxhd"),
    ("AMVF", "amv"),
    ("ASV1", "asv1"),
    ("ASV2", "asv2"),
    ("CLJR", "cljr"),
    ("cvid", "cinepak"),
    ("FFVH", "ffvhuff"),
    ("FLV1", "flv"),
    ("FSV1", "flashsv"),
    ("FSV2", "flashsv2"),
    ("H261", "h261"),
    ("HFYU", "huffyuv"),
    ("LAGS", "lagarith"),
    ("MJ2C MJP2", "jpeg2000"),
    ("MP42", "msmpeg4v2"),
    ("MSVC", "msvideo1"),
    ("sgi", "sgi"),
    ("SHQ0 SHQ1 SHQ2 SHQ3 SHQ4 SHQ5 SHQ7 SHQ9", "speedhq"),
    ("SVQ1", "svq1"),
    ("tga", "targa"),
    ("tiff", "tiff"),
    ("WMV1", "wmv1"),
    ("WMV2", "wmv2"),
    ("ZMBV", "zmbv"),
];

/// The caps field that carries the FourCC, for messages.
const FOURCC: &str = "rustpostfx-fourcc";

fn row_of(fourcc: &str) -> Option<&'static (&'static str, &'static str)> {
    let matches_fourcc = |name: &str| name.eq_ignore_ascii_case(fourcc);
    CODECS
        .iter()
        .find(|(names, _)| names.split(' ').any(matches_fourcc))
}

pub fn is_unknown(caps: &gst::Caps) -> bool {
    let name = caps.structure(0).map_or("", |fields| fields.name());
    name.ends_with("-unknown") || name.contains("x-gst-fourcc-")
}

/// Returns caps for `format`, to replace the `unknown` caps from a demuxer.
pub fn caps_for(format: &Format, unknown: &gst::Caps) -> gst::Caps {
    let fourcc = format.fourcc.trim_ascii().escape_ascii().to_string();
    let row = row_of(&fourcc);
    let mut caps = match row {
        Some((_, caps)) if caps.contains('/') => caps.parse().expect("the table has valid caps"),
        _ => (row.and_then(|(_, codec)| gst::ElementFactory::find(&format!("avdec_{codec}"))))
            .map_or(unknown.clone(), |decoder| {
                encoders::template_caps(&decoder, gst::PadDirection::Sink)
            }),
    };
    let is_h265 = encoders::codec_of(&caps) == Some(&H265);
    let ([width, height], fields) = (format.size.map(u32::cast_signed), caps.make_mut());
    let bits = i32::from(format.bits_per_pixel);
    for (name, value) in [
        ("width", width),
        ("height", height),
        ("depth", bits),
        ("bpp", bits),
    ] {
        fields.set(name, value);
    }
    for name in ["framerate", "pixel-aspect-ratio"] {
        let stated = (unknown.structure(0)).and_then(|old| old.get::<gst::Fraction>(name).ok());
        fields.set_if_some(name, stated);
    }
    // An `hvcC` record begins with its version.
    let has_hvcc = is_h265 && format.config.starts_with(&[1]);
    fields.set_if("stream-format", "hvc1", has_hvcc);
    let has_config = has_hvcc || !format.config.is_empty() && !is_h265;
    fields.set_if(
        "codec_data",
        gst::Buffer::from_slice(format.config.clone()),
        has_config,
    );
    // SpeedHQ's decoder reads the FourCC from `variant`.
    fields.set_if("variant", &fourcc, fourcc.starts_with("SHQ"));
    fields.set(FOURCC, fourcc);
    caps.fixate();
    caps
}

fn fourcc_in(caps: &gst::Caps) -> Option<&str> {
    caps.structure(0)?.get(FOURCC).ok()
}

pub fn missing_decoder(caps: &gst::Caps) -> anyhow::Error {
    let usual = match caps.structure(0).map(|fields| fields.name().as_str()) {
        Some("video/x-vp8") => "vp8dec",
        Some("video/x-vp9") => "vp9dec",
        Some("video/x-av1") => "av1dec",
        Some("video/x-theora") => "theoradec",
        _ => "avdec_h264",
    };
    let codec = codec_name(caps);
    let is_in_no_table = is_unknown(caps) && fourcc_in(caps).and_then(row_of).is_none();
    match packages::package_of(usual) {
        Some(package) if gst::ElementFactory::find(usual).is_none() && !is_in_no_table => anyhow!(
            "No decoder for {codec} is installed. There is usually one in the package {package}."
        ),
        _ => anyhow!("This GStreamer cannot decode {codec}, or not in this container."),
    }
}

/// Returns a name for messages, such as "H.264 (High Profile)".
pub fn codec_name(caps: &gst::Caps) -> String {
    match fourcc_in(caps) {
        Some(fourcc) if is_unknown(caps) => format!("the codec \"{fourcc}\""),
        // GStreamer 1.22 takes all planar YUV for 4:4:4.
        _ if caps.iter().any(|fields| fields.has_name("video/x-raw")) => {
            "uncompressed video".into()
        }
        _ => gst_pbutils::pb_utils_get_codec_description(caps).into(),
    }
}
