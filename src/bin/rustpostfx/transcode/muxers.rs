//! The table of the containers that FFmpeg writes, and what each takes. Codecs have FFmpeg's names,
//! but those of video are the remuxer's.

/// One container.
pub struct Muxer {
    /// FFmpeg's options for it.
    pub options: &'static str,
    pub video: Names,
    /// What is copied from a container of another kind.
    pub audio: Names,
    /// The encoder for all other audio, and its options.
    pub audio_encoder: &'static str,
    pub subtitles: Names,
    /// The encoder for other subtitles that are text.
    pub text_encoder: Option<&'static str>,
    pub data: Names,
    /// Whether it has only one video, which is its first track.
    pub has_single_video: bool,
    pub has_single_audio: bool,
    /// Without timestamps, frames have a constant rate and come in their order, and sound has no gaps.
    pub has_timestamps: bool,
    /// Whether H.264 and H.265 have start codes, and not lengths.
    pub has_start_codes: bool,
    /// The ticks in a second. Without them, sound counts in samples and other tracks as they are told.
    pub clock_rate: Option<u32>,
    pub family: Family,
}

/// The containers that have features of their own.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    /// Has a time scale for each track, time codes and named handlers.
    QuickTime,
    /// Has attachments and empty tracks.
    Matroska,
    /// Needs a map that names its video's codec.
    ProgramStream,
    Other,
}

/// A list of words, such as codecs, that are separated by spaces.
#[derive(Clone, Copy)]
pub struct Names(pub &'static str);

impl Names {
    pub fn has(self, name: &str) -> bool {
        self.0.split_whitespace().any(|own| own == name)
    }
}

const NONE: Names = Names("");

pub const MP4: Muxer = Muxer {
    // FFmpeg counts the boxes for 360° and 3D video as unofficial, and FLAC as experimental.
    options: "-f mp4 -movflags +faststart -strict experimental",
    video: Names("h264 h265 vp9 av1 mpeg2 mpeg4 mjpeg"),
    audio: Names("aac mp2 mp3 ac3 eac3 alac"),
    audio_encoder: "aac",
    subtitles: Names("mov_text"),
    text_encoder: Some("mov_text"),
    data: Names("gpmd"),
    has_single_video: false,
    has_single_audio: false,
    has_timestamps: true,
    has_start_codes: false,
    clock_rate: None,
    family: Family::QuickTime,
};
pub const MOV: Muxer = Muxer {
    options: "-f mov -movflags +faststart -strict experimental",
    video: Names("h264 h265 mpeg2 mpeg4 mjpeg prores png"),
    audio: Names(
        "aac mp2 mp3 ac3 eac3 alac amr_nb amr_wb pcm_u8 pcm_s16le pcm_s16be pcm_s24le pcm_s24be pcm_s32le pcm_s32be \
         pcm_f32le pcm_f32be pcm_alaw pcm_mulaw",
    ),
    subtitles: Names("mov_text eia_608"),
    ..MP4
};
pub const MATROSKA: Muxer = Muxer {
    options: "-f matroska -default_mode passthrough",
    video: Names("h264 h265 vp8 vp9 av1 theora mpeg2 mpeg4 msmpeg4 mjpeg prores ffv1 huffyuv png"),
    audio: Names(
        "aac mp2 mp3 ac3 eac3 dts truehd flac alac opus vorbis wavpack wmav1 wmav2 wmapro pcm_u8 pcm_s16le pcm_s16be \
         pcm_s24le pcm_s24be pcm_s32le pcm_s32be pcm_f32le pcm_alaw pcm_mulaw",
    ),
    audio_encoder: "flac",
    subtitles: Names("subrip ass webvtt dvd_subtitle dvb_subtitle hdmv_pgs_subtitle"),
    text_encoder: Some("subrip"),
    data: NONE,
    clock_rate: Some(1000),
    family: Family::Matroska,
    ..MP4
};
pub const WEBM: Muxer = Muxer {
    options: "-f webm -default_mode passthrough",
    video: Names("vp8 vp9 av1"),
    audio: Names("opus vorbis"),
    audio_encoder: "libopus",
    subtitles: Names("webvtt"),
    text_encoder: Some("webvtt"),
    family: Family::Other,
    ..MATROSKA
};
pub const MPEG_TS: Muxer = Muxer {
    options: "-f mpegts -mpegts_m2ts_mode 0",
    video: Names("h264 h265 mpeg2 mpeg4"),
    audio: Names("aac aac_latm mp2 mp3 ac3 eac3 dts opus"),
    subtitles: Names("dvb_subtitle dvb_teletext"),
    text_encoder: None,
    data: Names("klv timed_id3"),
    has_start_codes: true,
    clock_rate: Some(90_000),
    family: Family::Other,
    ..MP4
};
pub const M2TS: Muxer = Muxer {
    options: "-f mpegts -mpegts_m2ts_mode 1",
    audio: Names("ac3 eac3 dts pcm_bluray"),
    audio_encoder: "ac3",
    subtitles: Names("hdmv_pgs_subtitle"),
    data: NONE,
    ..MPEG_TS
};
pub const MPEG_PS: Muxer = Muxer {
    // This variant starts with a sector of fixed bytes, so that FFmpeg never mistakes it for MOV.
    options: "-f svcd",
    audio: Names("mp2 mp3 ac3 dts"),
    audio_encoder: "mp2",
    subtitles: Names("dvd_subtitle"),
    has_single_video: true,
    has_timestamps: false,
    family: Family::ProgramStream,
    ..M2TS
};
pub const FLV: Muxer = Muxer {
    options: "-f flv",
    video: Names("h264"),
    audio: Names("aac"),
    subtitles: NONE,
    data: NONE,
    has_single_video: true,
    has_single_audio: true,
    has_start_codes: false,
    clock_rate: Some(1000),
    ..MPEG_TS
};
pub const AVI: Muxer = Muxer {
    options: "-f avi",
    video: Names("h264 vp8 mpeg2 mpeg4 msmpeg4 mjpeg ffv1 huffyuv png"),
    audio: Names("mp2 mp3 ac3 wmav1 wmav2 pcm_u8 pcm_s16le pcm_s24le pcm_s32le pcm_alaw pcm_mulaw"),
    audio_encoder: "pcm_s16le",
    subtitles: NONE,
    has_single_video: false,
    clock_rate: None,
    family: Family::Other,
    ..MPEG_PS
};
pub const MXF: Muxer = Muxer {
    options: "-f mxf -ar 48000",
    video: Names("h264 mpeg2 prores"),
    audio: Names("pcm_s16le pcm_s24le"),
    audio_encoder: "pcm_s24le",
    has_single_video: true,
    clock_rate: Some(48_000),
    ..AVI
};
pub const OGG: Muxer = Muxer {
    // FFmpeg 5.1 writes chapters up to a second late.
    options: "-f ogg -map_chapters -1",
    video: Names("theora vp8"),
    audio: Names("vorbis opus flac"),
    audio_encoder: "libvorbis -q:a 6",
    ..AVI
};
