//! Reads the video of the containers that the remuxer does not know, through FFmpeg.

use anyhow::{Result, ensure};
use bytes::Bytes;
use frame::time::exact_seconds;
use remux::{Clock, Description, FieldOrder, Frame, Loss, Timing};

use super::raw_headers;
use crate::transcode::MediaFile;
use crate::transcode::ffmpeg::{self, Packet, Stream, Survey};
use crate::transcode::video::{self, CodedTrack};

pub fn tracks(file: &MediaFile, survey: &Survey) -> Result<Vec<CodedTrack>> {
    check_length(file, survey)?;
    if survey.is_complete
        && survey.format.format_name == "flv"
        && raw_headers::has_flv_after(survey.bytes_read, &file.source)?
    {
        file.monitor.warn(Loss::SecondMovie);
    }
    let first_frame = survey
        .videos()
        .map(|video| video.packets[0].time)
        .min()
        .unwrap_or(0);
    let clock =
        Clock::default().starting_at(first_frame, survey.start_of_sound().unwrap_or(first_frame));
    let known = survey.videos().filter(|video| video.width > 0);
    known
        .map(|video| track(file, survey, video, &clock))
        .collect()
}

/// FFmpeg takes a truncated file for a short one, so this compares it with what its header declares.
fn check_length(file: &MediaFile, survey: &Survey) -> Result<()> {
    match &*survey.format.format_name {
        _ if !survey.is_complete => Ok(()),
        "flv" | "mxf" | "rm" => remux::check_duration(
            exact_seconds(survey.format.duration),
            exact_seconds(survey.end().unwrap_or(0)),
            &file.source,
        ),
        "asf" => raw_headers::check_asf_size(&file.source),
        _ => Ok(()),
    }
}

fn track(file: &MediaFile, survey: &Survey, stream: &Stream, clock: &Clock) -> Result<CodedTrack> {
    ensure!(
        !stream.codec_name.is_empty(),
        "FFmpeg does not know the codec of track {}.",
        stream.index
    );
    ensure!(
        stream.new_configs.is_empty() || survey.format.format_name == "flv",
        "The video changes its codec configuration midway."
    );
    let field_order = match &*stream.field_order {
        "tt" | "tb" => Some(FieldOrder::TopFirst),
        "bb" | "bt" => Some(FieldOrder::BottomFirst),
        _ => None,
    };
    let packets = stream.packets.clone();
    let is_untimed = |packet: &Packet| !packet.has_presentation_time;
    // FFmpeg splits the two fields of an H.264 frame, which have one timestamp, into two packets.
    let has_split_fields = stream.codec_name == "h264"
        && field_order.is_some()
        && !packets.windows(2).any(|pair| pair.iter().all(is_untimed));
    // MPEG-PS and elementary streams give only some packets a presentation time.
    let has_decoding_times = !has_split_fields && packets.iter().any(is_untimed);
    let delay = packets[0].time - packets[0].decoding_time;

    let mut data: Box<dyn Iterator<Item = Result<Bytes>> + Send> =
        Box::new(ffmpeg::packet_data(file, stream));
    if ["flv", "asf", "nut"].contains(&&*survey.format.format_name) {
        data = Box::new(raw_headers::with_configs(data, stream, &file.source)?);
    }
    let mut all = packets.into_iter().zip(data).peekable();
    let frames = std::iter::from_fn(move || {
        // Theora has an empty packet where a frame is repeated.
        let (packet, data) = all.find(|(packet, _)| packet.size > 0)?;
        let second_field = all.next_if(|(next, _)| has_split_fields && is_untimed(next));
        let join = || {
            let mut data = data?;
            if let Some((_, second)) = second_field {
                data = [data, second?].concat().into();
            }
            let time = if has_decoding_times {
                packet.decoding_time + delay
            } else {
                packet.time
            };
            Ok(Frame {
                timing: Timing::at(time),
                is_key: packet.is_key,
                data,
            })
        };
        Some(join())
    });
    let is_frame = |packet: &&Packet| !(has_split_fields && is_untimed(packet));
    let count = stream.packets.iter().filter(is_frame).count();
    Ok(CodedTrack {
        id: stream.index as u64,
        frames: if survey.is_complete { count as u64 } else { 0 },
        caps: video::caps_of_stream(stream),
        description: Description {
            clock: clock.clone(),
            has_decoding_times,
            color: video::color_of_stream(stream),
            field_order,
            ..Description::default()
        },
        packets: Box::new(frames),
        full_size: None,
    })
}
