//! YUV4MPEG2. GStreamer's own elements take only 8 bits, and lose the colour range.

use std::io::{BufRead, Read, Write};

use anyhow::{Context, Result, anyhow, ensure};
use frame::ColorTags;
use gst_video::{VideoFieldOrder, VideoFormat, VideoInfo};
use remux::file::{READING, Salvageable, WRITING};
use remux::{Clock, Description, FieldOrder, Frame, Timing};

use super::MediaFile;
use super::format::Y4M_SIGNATURE;
use super::video::{CodedTrack, Transcoder};
use crate::pipeline::raw;

/// Each colour space, its format, and its H.273 chroma location.
const COLOR_SPACES: [(&str, VideoFormat, Option<u8>); 15] = [
    ("420mpeg2", VideoFormat::I420, Some(0)),
    ("420jpeg", VideoFormat::I420, Some(1)),
    ("420paldv", VideoFormat::I420, Some(2)),
    ("420", VideoFormat::I420, Some(1)),
    ("411", VideoFormat::Y41b, None),
    ("422", VideoFormat::Y42b, None),
    ("444", VideoFormat::Y444, None),
    ("420p10", VideoFormat::I42010le, None),
    ("422p10", VideoFormat::I42210le, None),
    ("444p10", VideoFormat::Y44410le, None),
    ("420p12", VideoFormat::I42012le, None),
    ("422p12", VideoFormat::I42212le, None),
    ("444p12", VideoFormat::Y44412le, None),
    ("mono", VideoFormat::Gray8, None),
    ("mono16", VideoFormat::Gray16Le, None),
];
const MAX_HEADER: u64 = 1024;

pub fn pixel_formats() -> Vec<VideoFormat> {
    COLOR_SPACES.map(|(_, format, _)| format).into()
}

fn read_line(input: &mut impl BufRead) -> Result<Vec<u8>> {
    let mut line = Vec::new();
    input
        .take(MAX_HEADER)
        .read_until(b'\n', &mut line)
        .context(READING)?;
    Ok(line)
}

fn parse_header(line: &[u8]) -> Result<(VideoInfo, Description)> {
    ensure!(!line.is_empty(), "The input is empty.");
    let fields = line.strip_prefix(Y4M_SIGNATURE).context(
        "Standard input must be Y4M, as from `ffmpeg -i FILE -f yuv4mpegpipe -`. Name any other file.",
    )?;
    let fields = String::from_utf8_lossy(fields);
    let field = |name: &str| {
        fields
            .split_whitespace()
            .find_map(|field| field.strip_prefix(name))
    };
    let side = |name| {
        field(name)
            .and_then(|side| side.parse().ok())
            .filter(|&side| side > 0)
            .with_context(|| format!("The Y4M header has no valid {name}."))
    };
    let ratio = |name| field(name).and_then(super::ffmpeg::ratio);
    let size = [side("W")?, side("H")?];
    let rate = ratio("F").unwrap_or(25.into());
    frame::check_size(size)?;
    let name = field("C").unwrap_or("420jpeg");
    let &(_, format, chroma_location) = COLOR_SPACES
        .iter()
        .find(|row| row.0 == name)
        .with_context(|| format!("The Y4M colour space {name:?} is not supported."))?;
    let info = VideoInfo::builder(format, size[0], size[1]).fps(rate);
    let description = Description {
        clock: Clock::new([rate.denom(), rate.numer()].map(|part| part as u64)),
        color: ColorTags {
            is_full_range: field("XCOLORRANGE=").map(|range| range == "FULL"),
            chroma_location,
            ..ColorTags::default()
        },
        field_order: match field("I") {
            Some("t") => Some(FieldOrder::TopFirst),
            Some("b") => Some(FieldOrder::BottomFirst),
            _ => None,
        },
        ..Description::default()
    };
    Ok((
        info.par(ratio("A").unwrap_or(1.into())).build()?,
        description,
    ))
}

/// `length` is 0 for a pipe.
pub fn read(
    mut input: impl BufRead + Send + 'static,
    length: u64,
    file: &MediaFile,
) -> Result<CodedTrack> {
    let header = read_line(&mut input)?;
    let (info, description) = parse_header(&header)?;
    let size = raw::size_without_padding(&info);
    let source = file.source.clone();
    let mut next = move |number: i64| {
        let damaged = |how| {
            anyhow!(Salvageable(format!(
                "The Y4M stream {how} at frame {number}."
            )))
        };
        let mut line = read_line(&mut input)?;
        if line == header {
            source.tolerate(damaged("starts again"))?;
            line = read_line(&mut input)?;
        }
        if line.is_empty() {
            return Ok(None);
        }
        if !line.starts_with(b"FRAME") {
            return source.tolerate(damaged("is damaged")).map(|()| None);
        }
        let mut data = Vec::with_capacity(size);
        input
            .by_ref()
            .take(size as u64)
            .read_to_end(&mut data)
            .context(READING)?;
        if data.len() < size {
            return source.tolerate(damaged("is truncated")).map(|()| None);
        }
        source.observer.heartbeat();
        Ok(Some(Frame {
            timing: Timing::at(number),
            is_key: true,
            data: data.into(),
        }))
    };
    Ok(CodedTrack {
        full_size: None,
        id: 0,
        frames: length / (size + b"FRAME\n".len()) as u64,
        caps: info.to_caps()?,
        description,
        packets: Box::new(
            (0..)
                .map_while(move |number| next(number).transpose())
                .fuse(),
        ),
    })
}

/// Returns the number of frames that it has written.
pub fn write(frames: Transcoder, mut output: impl Write) -> Result<u64> {
    let info = frames.video_info();
    let location = frames
        .color()
        .chroma_location
        .filter(|&at| at <= 2)
        .unwrap_or(0);
    let is_own =
        |row: &&(_, _, Option<u8>)| row.1 == info.format() && row.2.is_none_or(|at| at == location);
    let (color_space, ..) = COLOR_SPACES
        .iter()
        .find(is_own)
        .context("Y4M does not take the format.")?;
    let interlacing = match info.field_order() {
        _ if !info.is_interlaced() => 'p',
        VideoFieldOrder::BottomFieldFirst => 'b',
        _ => 't',
    };
    let range = match frames.color().is_full_range {
        Some(true) => " XCOLORRANGE=FULL",
        Some(false) => " XCOLORRANGE=LIMITED",
        None => "",
    };
    let [rate, aspect] = [frames.stated_rate.0, info.par()]
        .map(|ratio| format!("{}:{}", ratio.numer(), ratio.denom()));
    let header = format!(
        "W{} H{} F{rate} I{interlacing} A{aspect} C{color_space}{range}\n",
        info.width(),
        info.height()
    );
    output
        .write_all(&[Y4M_SIGNATURE, header.as_bytes()].concat())
        .context(WRITING)?;

    let mut count = 0;
    for encoded in frames {
        let data = encoded?.frame.data;
        output.write_all(b"FRAME\n").context(WRITING)?;
        output.write_all(&data).context(WRITING)?;
        count += 1;
    }
    output.flush().context(WRITING)?;
    Ok(count)
}
