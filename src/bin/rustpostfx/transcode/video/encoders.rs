//! The table of the encoders whose settings are known, in order of preference.

use gst_video::VideoColorRange;
use gst_video::VideoColorRange::{Range0_255, Range16_235};
use remux::codec;
use remux::codec::Codec;

#[derive(Clone, Copy)]
pub struct Encoder {
    pub element: &'static str,
    pub codec: &'static Codec,
    /// Whether the encoder may be chosen for a video in another codec. The others refuse many inputs, so they are
    /// tried before use.
    pub is_fallback: bool,
    /// The properties for constant quality, with `{level}` for the level. They are not set if the
    /// user gives a bit rate.
    pub quality: &'static str,
    /// The properties that are always set, with `{threads}` for the number of cores.
    pub settings: &'static str,
    /// The encoder's level at quality 1, at the default and at 100.
    pub levels: Option<[f64; 3]>,
    /// Whether subsampled chroma needs an even frame size.
    pub needs_even_size: bool,
    /// The colour range, if the codec supports only one.
    pub range: Option<VideoColorRange>,
    pub signals_field_order: bool,
}

const DEFAULTS: Encoder = Encoder {
    element: "",
    codec: &codec::H264,
    is_fallback: true,
    quality: "",
    settings: "",
    levels: None,
    needs_even_size: false,
    range: None,
    signals_field_order: false,
};

const MPEG: Encoder = Encoder {
    is_fallback: false,
    quality: "pass=quant quantizer={level} qmin=1",
    levels: Some([30.0, 2.0, 1.0]),
    signals_field_order: true,
    range: Some(Range16_235),
    ..DEFAULTS
};

pub static ENCODERS: &[Encoder] = &[
    Encoder {
        element: "x264enc",
        // Without `vbv-buf-capacity=0`, the bit rate is capped at 2 Mbit/s.
        quality: "pass=qual quantizer={level} vbv-buf-capacity=0",
        levels: Some([45.0, 18.0, 1.0]),
        signals_field_order: true,
        needs_even_size: true,
        ..DEFAULTS
    },
    Encoder {
        element: "x265enc",
        codec: &codec::H265,
        quality: "option-string=crf={level}",
        settings: "option-string=log-level=error",
        levels: Some([45.0, 20.0, 1.0]),
        needs_even_size: true,
        ..DEFAULTS
    },
    Encoder {
        element: "openh264enc",
        quality: "rate-control=quality bitrate=200000000 qp-min={level} qp-max={level}",
        settings: "gop-size=250",
        levels: Some([48.0, 20.0, 1.0]),
        needs_even_size: true,
        range: Some(Range16_235),
        ..DEFAULTS
    },
    Encoder {
        element: "vp9enc",
        codec: &codec::VP9,
        quality: "end-usage=cq cq-level={level} min-quantizer={level} max-quantizer={level}",
        // With `lag-in-frames` above 0, GStreamer 1.22 loses the last frames if they are large.
        settings: "lag-in-frames=0 deadline=1000000 cpu-used=4 row-mt=true threads={threads}",
        levels: Some([63.0, 16.0, 1.0]),
        ..DEFAULTS
    },
    Encoder {
        element: "av1enc",
        codec: &codec::AV1,
        quality: "end-usage=q min-quantizer={level} max-quantizer={level}",
        // The default usage profile is ten times slower, and in GStreamer 1.22 leaves coloured
        // streaks.
        settings: "usage-profile=realtime cpu-used=7 threads={threads}",
        levels: Some([63.0, 12.0, 1.0]),
        ..DEFAULTS
    },
    Encoder {
        element: "theoraenc",
        codec: &codec::THEORA,
        quality: "quality={level}",
        levels: Some([5.0, 56.0, 63.0]),
        range: Some(Range16_235),
        ..DEFAULTS
    },
    Encoder {
        element: "vp8enc",
        codec: &codec::VP8,
        quality: "end-usage=cq cq-level={level} min-quantizer={level} max-quantizer={level}",
        settings: "deadline=1000000 cpu-used=4 threads={threads}",
        levels: Some([63.0, 8.0, 1.0]),
        range: Some(Range16_235),
        ..DEFAULTS
    },
    Encoder {
        element: "avenc_mpeg4",
        codec: &codec::MPEG4,
        is_fallback: true,
        ..MPEG
    },
    Encoder {
        element: "jpegenc",
        codec: &codec::MJPEG,
        quality: "quality={level} idct-method=islow",
        levels: Some(crate::transcode::quality::JPEG_LEVELS),
        range: Some(Range0_255),
        ..DEFAULTS
    },
    Encoder {
        element: "avenc_ffv1",
        codec: &codec::FFV1,
        ..DEFAULTS
    },
    Encoder {
        element: "avenc_png",
        codec: &codec::PNG,
        ..DEFAULTS
    },
    Encoder {
        element: "avenc_prores_ks",
        codec: &codec::PRORES,
        is_fallback: false,
        settings: "threads=0",
        signals_field_order: true,
        ..DEFAULTS
    },
    Encoder {
        element: "avenc_huffyuv",
        codec: &codec::HUFFYUV,
        is_fallback: false,
        ..DEFAULTS
    },
    Encoder {
        element: "avenc_mpeg2video",
        codec: &codec::MPEG2,
        ..MPEG
    },
    Encoder {
        element: "avenc_msmpeg4",
        codec: &codec::MSMPEG4,
        ..MPEG
    },
];

impl Encoder {
    /// Leaves the frames uncompressed.
    pub const NONE: Self = Self {
        element: "identity",
        codec: &codec::RAW,
        signals_field_order: true,
        ..DEFAULTS
    };

    /// Describes an encoder that the user named and that is not in the table.
    pub fn unknown(element: &'static str, codec: &'static Codec) -> Self {
        Self {
            element,
            codec,
            ..DEFAULTS
        }
    }

    pub fn factory(&self) -> Option<gst::ElementFactory> {
        gst::ElementFactory::find(self.element)
    }
}

pub fn caps_of(codec: &Codec) -> gst::Caps {
    codec
        .caps
        .parse()
        .expect("the table of codecs has valid caps")
}

/// Returns the writable codec that matches `caps`, if there is one.
pub fn codec_of(caps: &gst::Caps) -> Option<&'static Codec> {
    ENCODERS
        .iter()
        .map(|encoder| encoder.codec)
        .find(|codec| caps_of(codec).can_intersect(caps))
}

pub fn template_caps(factory: &gst::ElementFactory, direction: gst::PadDirection) -> gst::Caps {
    let templates = factory.static_pad_templates();
    let template = templates
        .iter()
        .find(|template| template.direction() == direction);
    template.map_or_else(gst::Caps::new_empty, |template| template.caps())
}
