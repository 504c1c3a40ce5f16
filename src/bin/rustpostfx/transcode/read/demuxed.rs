//! Reads the video of the containers that the remuxer does not know, through FFmpeg.

use anyhow::{Result, ensure};
use frame::time::{SECOND, Time};
use remux::file::Salvageable;
use remux::{Clock, Description, FieldOrder, Frame, Timing};

use crate::transcode::MediaFile;
use crate::transcode::ffmpeg::{self, Packet, Stream, Survey};
use crate::transcode::video::{self, CodedTrack};

pub fn tracks(file: &MediaFile, survey: &Survey) -> Result<Vec<CodedTrack>> {
    check_length(file, survey)?;
    let first_frame = survey
        .videos()
        .map(|video| video.packets[0].time)
        .min()
        .unwrap_or(0);
    let clock =
        Clock::default().starting_at(first_frame, survey.start_of_sound().unwrap_or(first_frame));
    let known = survey.videos().filter(|video| video.width > 0);
    known
        .map(|video| track(file, video, &clock, survey.is_complete))
        .collect()
}

/// FFmpeg takes a truncated file for a short one, so this compares it with what its header declares.
fn check_length(file: &MediaFile, survey: &Survey) -> Result<()> {
    let ends = survey
        .streams
        .iter()
        .filter_map(|stream| Some(stream.extent()?.end));
    let seconds = |time: Time| time as f64 / SECOND as f64;
    match &*survey.format.format_name {
        _ if !survey.is_complete => Ok(()),
        "flv" | "mxf" | "rm" => remux::check_duration(
            seconds(survey.format.duration),
            seconds(ends.max().unwrap_or(0)),
            &file.source,
        ),
        "asf" => check_asf_size(file),
        _ => Ok(()),
    }
}

/// FFmpeg ignores the duration of an ASF file that is too small, so its size is read here.
fn check_asf_size(file: &MediaFile) -> Result<()> {
    const FILE_PROPERTIES: &[u8] =
        b"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11\x8e\xe4\x00\xc0\x0c\x20\x53\x65";
    const SIZE: usize = 40;
    const FLAGS: usize = 88;
    const IS_BROADCAST: u8 = 1;
    let mut input = file.source.open()?;
    let start = input.read(input.length().min(1 << 20))?;
    let properties =
        memchr::memmem::find(&start, FILE_PROPERTIES).map_or(&[][..], |at| &start[at..]);
    if properties
        .get(FLAGS)
        .is_none_or(|flags| flags & IS_BROADCAST != 0)
    {
        return Ok(());
    }
    let size = u64::from_le_bytes(properties[SIZE..SIZE + 8].try_into()?);
    input
        .end_of(0, size)
        .map(drop)
        .or_else(|error| file.source.tolerate(error))
}

fn track(
    file: &MediaFile,
    stream: &Stream,
    clock: &Clock,
    is_complete: bool,
) -> Result<CodedTrack> {
    if stream.packets.iter().any(|packet| packet.has_new_extradata) {
        let fault = "The video changes its codec configuration midway.";
        file.source.tolerate(Salvageable(fault.into()).into())?;
    }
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

    let mut all = packets
        .into_iter()
        .zip(ffmpeg::packet_data(file, stream))
        .peekable();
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
    ensure!(
        !stream.codec_name.is_empty(),
        "FFmpeg does not know the codec of track {}.",
        stream.index
    );
    let is_frame = |packet: &&Packet| !(has_split_fields && is_untimed(packet));
    let count = stream.packets.iter().filter(is_frame).count();
    Ok(CodedTrack {
        id: stream.index as u64,
        frames: if is_complete { count as u64 } else { 0 },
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
