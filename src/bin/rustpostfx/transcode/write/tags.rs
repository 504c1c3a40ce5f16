//! Chooses the tags that go into the output.

use frame::time::{Time, exact_seconds};
use gst_video::{ValidVideoTimeCode, VideoTimeCodeFlags};
use remux::file::Source;
use remux::{hidden_images, location};

use crate::transcode::ffmpeg::{Survey, Tags};
use crate::transcode::muxers::Names;
use crate::transcode::video::Rate;

/// Words in the names of tags that describe the old packaging, in lower case.
const TECHNICAL: &str = "encoder duration bps bitsps number_of statistics bitrate vendor_id major_brand compatible_brands minor_version timecode \
    itunsmpb stereo_mode alpha_mode uid umid pattern_ul company_name product_name product_version toolkit_version \
    application_platform wmfsdkversion wmfsdkneeded isvbr deviceconformancetemplate";
/// What names a track or an attachment, and stays when metadata is stripped.
const NAMES: Names = Names("language title name handler_name filename mimetype");
/// The tags for which MP4 and MOV have boxes that all players read.
const QUICKTIME: Names = Names(
    "title artist album album_artist composer date comment genre copyright grouping lyrics description synopsis show \
     episode_id network keywords track disc creation_time location location-eng xmp",
);
/// A longer value may not fit a command line.
const MAX_LENGTH: usize = 16 << 10;

/// Returns the tags of a file, or of one of its tracks, that the rules for metadata keep.
pub fn kept(tags: &Tags, is_of_track: bool, source: &Source) -> Tags {
    let is_kept = |name: &str, value: &str| {
        let lower_name = name.to_lowercase();
        let words = format!("_{}_", lower_name.replace(['-', '.', '/'], "_"));
        // "und" is the code for an undetermined language, and a track's time is the file's.
        let says_nothing =
            value.is_empty() || value == "und" || is_of_track && lower_name == "creation_time";
        if says_nothing
            || TECHNICAL
                .split_whitespace()
                .any(|word| words.contains(&format!("_{word}_")))
        {
            return false;
        }
        let has_location =
            || location::is_tag(name.as_bytes()) || location::is_in(value.as_bytes());
        (!source.strip_metadata || is_of_track && NAMES.has(&lower_name))
            && location::may_keep(source, has_location)
            && hidden_images::may_keep(
                value.as_bytes(),
                format!("the tag {name:?}"),
                &*source.observer,
            )
    };
    let mut kept = tags.clone();
    kept.retain(|name, value| is_kept(name, value));
    kept
}

/// Returns each tag that FFmpeg can be given, as `name=value`. The check names the others as lost.
pub fn settings(tags: &Tags) -> impl Iterator<Item = String> {
    let is_binary =
        |c: char| c == char::REPLACEMENT_CHARACTER || c.is_control() && !c.is_whitespace();
    let plain = tags
        .iter()
        .filter(|(name, _)| !name.contains('=') && *name != "xmp");
    plain
        .map(|(name, value)| format!("{name}={value}"))
        .filter(move |setting| setting.len() <= MAX_LENGTH && !setting.contains(is_binary))
}

/// Whether MP4 and MOV hold these tags only as a list of keys, as phones write it.
pub fn need_keys(tags: &Tags) -> bool {
    settings(tags).any(|setting| !QUICKTIME.has(setting.split('=').next().unwrap_or_default()))
}

/// Returns the SMPTE time code of the frame that comes `delay` after the file's start.
pub fn time_code(survey: &Survey, delay: Time, rate: Rate) -> Option<String> {
    let of_streams = survey.streams.iter().map(|stream| &stream.tags);
    let code = of_streams
        .chain([&survey.format.tags])
        .find_map(|tags| tags.get("timecode"))?;
    let fields = Vec::from_iter(
        code.split([':', ';', '.'])
            .map_while(|field| field.parse().ok()),
    );
    let [hours, minutes, seconds, frames] = fields[..] else {
        return None;
    };
    let mut flags = VideoTimeCodeFlags::empty();
    flags.set(VideoTimeCodeFlags::DROP_FRAME, code.contains([';', '.']));
    let mut code =
        ValidVideoTimeCode::new(rate.0, None, flags, hours, minutes, seconds, frames, 0).ok()?;
    code.add_frames((exact_seconds(delay) * rate.per_second()).round() as i64);
    Some(code.to_string())
}
