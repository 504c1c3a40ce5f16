//! Decides whether a sound track is copied or encoded, and how it is cut.

use anyhow::Result;
use frame::time::{self, MILLISECOND, ROUNDING, Time, exact_seconds};
use remux::{Loss, hidden_images};

use super::carried::{Carried, MAX_LEAD, OPEN_END, Passage, keeping, retiming};
use crate::monitor::{EncodingCause, PackagingLoss};
use crate::transcode::ffmpeg::{self, Packet, STEPS_OF_ONE_CLOCK, Stream};
use crate::transcode::muxers::{Family, Names};

/// A smaller gap or overlap is not heard as a loss of step.
const TOLERANCE: Time = 20 * MILLISECOND;
/// The layouts that every player of Opus, Vorbis and FLAC knows, and those of AAC.
const LAYOUTS: &str = "mono|stereo|3.0|quad|5.0|5.1|6.1|7.1";
const AAC_LAYOUTS: &str = "mono|stereo|3.0|4.0|5.0|5.1|7.1";
const MAX_CHANNELS: u32 = 8;
const LOSSLESS: Names = Names("flac alac");

/// A track with no sound within the passage stays empty in Matroska. Elsewhere, this names its loss
/// and returns `None`.
pub fn carry<'a>(stream: &'a Stream, name: &str, passage: &Passage) -> Result<Option<Carried<'a>>> {
    let monitor = &passage.file.monitor;
    let muxer = passage.muxer;
    let codec = &*stream.codec_name;
    let is_taken = muxer.audio.has(codec)
        || passage.is_same_format() && muxer.has_timestamps && !codec.starts_with("pcm_");
    let heard = Vec::from_iter(
        stream
            .shown_packets()
            .filter(|packet| passage.touches(packet)),
    );
    let kept = packets_to_copy(stream, passage);
    let is_cut = passage.is_start_cut || passage.end < OPEN_END;
    // These lose nothing when they are encoded again, which cuts them to the sample.
    let is_lossless =
        codec.starts_with("pcm_") && codec != "pcm_bluray" || is_cut && LOSSLESS.has(codec);
    if heard.is_empty() || kept.is_empty() && is_taken && !is_lossless {
        if is_taken && muxer.family == Family::Matroska {
            return Ok(Some(Carried::copied(stream, &[])));
        }
        monitor.warn(PackagingLoss::EmptyTrack { track: name.into() });
        return Ok(None);
    }
    if is_taken && is_lossless {
        return Ok(Some(encoded(stream, codec, &heard, passage)));
    }
    let cause = if !is_taken {
        Some(EncodingCause::Codec {
            format: passage.to.name.into(),
        })
    } else if !muxer.has_timestamps && (has_gaps(&kept, passage.start) || !stream.joins.is_empty())
    {
        Some(EncodingCause::Gaps {
            format: passage.to.name.into(),
        })
    } else if has_edits(stream, &kept, passage) {
        Some(EncodingCause::EditList)
    } else {
        obstacle_in_data(stream, passage)?
    };
    let Some(cause) = cause else {
        return Ok(Some(Carried {
            end: end_of(&kept, passage),
            ..Carried::copied(stream, &kept)
        }));
    };
    monitor.warn(PackagingLoss::SoundEncoded {
        track: name.into(),
        cause,
    });
    Ok(Some(encoded(stream, muxer.audio_encoder, &heard, passage)))
}

/// Only whole packets can be copied, so one that reaches past a cut is left out.
fn packets_to_copy<'a>(stream: &'a Stream, passage: &Passage) -> Vec<&'a Packet> {
    let is_inside = |packet: &&Packet| {
        let lead = if passage.is_start_cut {
            ROUNDING
        } else if passage.muxer.has_timestamps && packet.is_hidden {
            // A decoder needs one packet before the first that is heard.
            2 * packet.duration
        } else if passage.muxer.has_timestamps {
            MAX_LEAD
        } else {
            // The first packet plays at the start, so the nearest one is best.
            packet.duration / 2
        };
        packet.time >= passage.start - lead && packet.end() <= passage.end + ROUNDING
    };
    let mut kept = Vec::from_iter(stream.packets.iter().filter(is_inside));
    while kept.pop_if(|packet| packet.is_hidden).is_some() {}
    kept
}

fn end_of(packets: &[&Packet], passage: &Passage) -> Option<Time> {
    packets
        .iter()
        .map(|packet| packet.end().min(passage.end))
        .max()
}

/// Whether any packet would be out of step if they all followed each other from `start` on.
fn has_gaps(packets: &[&Packet], start: Time) -> bool {
    let mut due = start;
    let mut drift = 0;
    packets.iter().any(|packet| {
        let gap = packet.time - due;
        due = packet.end();
        // Matroska rounds times and durations.
        drift += if gap.abs() > 2 * MILLISECOND { gap } else { 0 };
        drift.abs() > TOLERANCE
    })
}

/// Whether an edit list hides sound in a way that copied packets cannot follow.
fn has_edits(stream: &Stream, kept: &[&Packet], passage: &Passage) -> bool {
    let mut after_start = kept.iter().skip_while(|packet| packet.is_hidden);
    // No encoder has such a delay. It is a trimmed start, or a faulty header that the edit list overrides.
    let is_trimmed = stream
        .sample_rate()
        .is_some_and(|rate| stream.initial_padding() > (rate / 10).max(4096));
    after_start.any(|packet| packet.is_hidden)
        || is_trimmed && passage.muxer.family != Family::QuickTime
}

/// Looks for what the stream's own bytes hold that cannot be copied.
fn obstacle_in_data(stream: &Stream, passage: &Passage) -> Result<Option<EncodingCause>> {
    let file = passage.file;
    if !stream.new_configs.is_empty() {
        return Ok(Some(EncodingCause::Changes));
    }
    if stream.codec_name == "vorbis" {
        let header = stream.extradata.clone().into();
        let kept = remux::sanitize_vorbis(&header, &file.source);
        let is_clean = kept.is_ok_and(|kept| kept.len() >= header.len());
        return Ok((!is_clean).then_some(EncodingCause::Metadata));
    }
    if !stream.extradata.is_empty() {
        return Ok(None);
    }
    // Streams that have a header in each packet may also have tags between their packets.
    let mut first_layout = None;
    for (packet, data) in stream.packets.iter().zip(ffmpeg::packet_data(file, stream)) {
        let data = data?;
        if hidden_images::contains_image(&data) {
            file.monitor
                .warn(Loss::HiddenImage("an image inside the sound".into()));
            return Ok(Some(EncodingCause::Metadata));
        }
        // An ADTS header has the profile, the rate and the channels in these bits.
        if let [0xff, 0xf0..=0xf9, high, low, ..] = data[..]
            && stream.codec_name == "aac"
            && !passage.muxer.has_start_codes
            && passage.touches(packet)
        {
            let layout = [high & 0xfd, low & 0xc0];
            if *first_layout.get_or_insert(layout) != layout {
                return Ok(Some(EncodingCause::Changes));
            }
        }
    }
    Ok(None)
}

/// `heard` are the packets within the passage, of which there is at least one.
fn encoded<'a>(
    stream: &'a Stream,
    encoder: &str,
    heard: &[&Packet],
    passage: &Passage,
) -> Carried<'a> {
    let mut carried = Carried {
        encoder: Some(encoder.into()),
        end: end_of(heard, passage),
        ..Carried::whole(stream)
    };
    let end = passage.seconds(passage.end.min(OPEN_END / 4));
    if stream.joins.is_empty() {
        carried.filters.push(format!("atrim=start=0:end={end}"));
        // This fills gaps with silence, since encoders and some containers would close them.
        let mut filling = format!(
            "aresample=async=1:min_hard_comp={}",
            exact_seconds(TOLERANCE)
        );
        if !passage.muxer.has_timestamps && heard[0].time > passage.start + MILLISECOND {
            filling += ":first_pts=0";
        }
        carried.filters.push(filling);
    } else {
        // Filters start anew where the channels change, so the encoder's packets are retimed and cut.
        // This counts the jumps of their timestamps so far, as the survey does.
        let [least, most] = [STEPS_OF_ONE_CLOCK.start, STEPS_OF_ONE_CLOCK.end].map(time::seconds);
        let jumps = format!("ld(0)+gt(N,0)*not(between((PTS-PREV_INPTS)*TB,{least},{most}))");
        let shifts = (1..).zip(stream.joins.iter().map(|join| join.shift));
        let start = if passage.is_start_cut { 0.0 } else { -1.0 };
        carried.bitstream_filters.extend(retiming(&jumps, shifts));
        carried
            .bitstream_filters
            .push(keeping(&format!("between(pts*tb,{start},{end})")));
    }
    if !(encoder.starts_with("pcm_") || LOSSLESS.has(encoder) && encoder == stream.codec_name) {
        let layouts = if encoder == "aac" {
            AAC_LAYOUTS
        } else {
            LAYOUTS
        };
        carried.filters.push(match stream.channel_layout {
            _ if stream.channels <= MAX_CHANNELS => format!("aformat=channel_layouts={layouts}"),
            Some(_) => "aformat=channel_layouts=stereo".into(),
            None => "pan=stereo|c0=c0|c1=c1".into(),
        });
    }
    carried
}
