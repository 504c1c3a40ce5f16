//! Translates GStreamer's description of video into that of [`frame`].

use frame::{
    ColorModel, Colorimetry, Conversion, FORMATS, Format, Layout, Matrix, PerAxis, Plane, Range,
    Size, check_size,
};
use gst::ClockTime;
use gst_video::VideoInterlaceMode::{Interleaved, Mixed, Progressive};
use gst_video::prelude::*;
use gst_video::{
    VideoBufferFlags, VideoChromaSite, VideoColorRange, VideoColorimetry, VideoFormat,
    VideoFormatInfo, VideoInfo,
};

use super::error::Error;

/// The formats that are filtered as they are.
fn native() -> impl Iterator<Item = VideoFormat> {
    (FORMATS.iter()).map(|format| VideoFormat::from_string(format.name))
}

/// Every raw format, the native ones first.
pub fn all() -> impl Iterator<Item = VideoFormat> {
    native().chain(VideoFormat::iter_raw().filter(|&format| find(format).is_none()))
}

/// All formats, in system memory.
pub fn system_caps() -> gst::Caps {
    gst_video::VideoCapsBuilder::new()
        .format_list(all())
        .build()
}

pub fn pad_templates(caps: gst::Caps) -> [gst::PadTemplate; 2] {
    use gst::PadDirection::{Sink, Src};
    [("sink", Sink), ("src", Src)].map(|(name, direction)| {
        gst::PadTemplate::new(name, direction, gst::PadPresence::Always, &caps)
            .expect("the template is valid")
    })
}

fn find(format: VideoFormat) -> Option<&'static Format> {
    FORMATS.iter().find(|row| format.to_str() == row.name)
}

/// The candidate that loses the least information of `from`; among equals, the smallest, then the first.
pub fn closest(
    from: VideoFormat,
    candidates: impl Iterator<Item = VideoFormat>,
) -> Option<VideoFormat> {
    let source = VideoFormatInfo::from_format(from);
    candidates.min_by_key(|&format| {
        let target = VideoFormatInfo::from_format(format);
        let coarser =
            |axis: usize| chroma_shifts(&target)[axis].saturating_sub(chroma_shifts(&source)[axis]);
        let losses = (
            target.is_gray() && !source.is_gray(),
            target.has_palette(),
            source.has_alpha() && !target.has_alpha(),
            depth(&source).saturating_sub(depth(&target)),
            coarser(0) + coarser(1),
            !same_model(&source, &target),
        );
        // A frame's own palette cannot hold the result, and GStreamer's has only 216 colours.
        let is_same = format == from && !source.has_palette();
        (!is_same, losses, bits_per_block(&target))
    })
}

pub fn same_model(a: &VideoFormatInfo, b: &VideoFormatInfo) -> bool {
    (a.is_rgb(), a.is_yuv()) == (b.is_rgb(), b.is_yuv())
}

/// The base-2 logarithm of the chroma subsampling.
pub fn chroma_shifts(info: &VideoFormatInfo) -> PerAxis<u32> {
    [info.w_sub(), info.h_sub()].map(|shifts| shifts.get(1).copied().unwrap_or(0))
}

fn depth(info: &VideoFormatInfo) -> u32 {
    // A palette counts as a component of 32 bits.
    let components = if info.has_palette() {
        &info.depth()[..1]
    } else {
        info.depth()
    };
    components.iter().copied().max().unwrap_or(0)
}

/// The bits that describe 4×4 pixels.
fn bits_per_block(info: &VideoFormatInfo) -> u32 {
    let samples = |component: usize| 16 >> (info.w_sub()[component] + info.h_sub()[component]);
    let components = 0..info.n_components() as usize;
    components.map(|c| info.depth()[c] * samples(c)).sum()
}

pub fn video_info(caps: &gst::CapsRef) -> Result<VideoInfo, Error> {
    let unusable = || Error::Caps(caps.to_owned());
    let info = VideoInfo::from_caps(caps).map_err(|_| unusable())?;
    if !info.is_valid() {
        return Err(unusable());
    }
    if !matches!(info.interlace_mode(), Progressive | Interleaved | Mixed) {
        return Err(Error::SeparateFields(info.interlace_mode()));
    }
    // When the caps leave the matrix unknown, `VideoInfo` forgets their range too.
    let stated = (caps.structure(0))
        .and_then(|structure| structure.get::<&str>("colorimetry").ok())
        .and_then(|text| text.parse::<VideoColorimetry>().ok())
        .map(|colorimetry| colorimetry.range())
        .filter(|&range| range != VideoColorRange::Unknown);
    let parsed = info.colorimetry();
    let colorimetry = VideoColorimetry::new(
        stated.unwrap_or(parsed.range()),
        parsed.matrix(),
        parsed.transfer(),
        parsed.primaries(),
    );
    (VideoInfo::builder_from_info(&info).colorimetry(&colorimetry))
        .build()
        .map_err(|_| unusable())
}

/// The same colours and fields, in another format or at another size.
pub fn reshaped(
    info: &VideoInfo,
    format: VideoFormat,
    [width, height]: Size,
) -> Result<VideoInfo, glib::BoolError> {
    VideoInfo::builder(format, width, height)
        .interlace_mode(info.interlace_mode())
        .colorimetry(&info.colorimetry())
        .chroma_site(info.chroma_site())
        .build()
}

pub fn is_interlaced(buffer: &gst::BufferRef, info: &VideoInfo) -> bool {
    match info.interlace_mode() {
        Mixed => buffer.video_flags().contains(VideoBufferFlags::INTERLACED),
        mode => mode == Interleaved,
    }
}

/// The working format, in which `input` is filtered: its own if that is native, or else the closest.
pub fn working(input: &VideoInfo) -> Option<(VideoInfo, Layout)> {
    let format = closest(input.format(), native())?;
    let info = reshaped(input, format, [input.width(), input.height()]).ok()?;
    let native = find(format)?;
    let layout = Layout {
        format: native,
        size: [info.width(), info.height()],
        colorimetry: colorimetry(&info),
        stream_chroma: chroma_shifts(&input.format_info()).map(|shift| 1 << shift),
        stream_sample: native.sample.narrowed(depth(&input.format_info()).max(8)),
        is_cosited: [VideoChromaSite::H_COSITED, VideoChromaSite::V_COSITED]
            .map(|site| input.chroma_site().contains(site)),
        planes: default_planes(&info),
        keeps_padding: false,
        bytes: info.size(),
    };
    Some((info, layout))
}

/// The format of input with these `caps`, its working format and that one's layout. Refuses frames
/// that are too large.
pub fn of_input(caps: &gst::CapsRef) -> Result<(VideoInfo, VideoInfo, Layout), Error> {
    let input = video_info(caps)?;
    let (working, layout) = working(&input).ok_or_else(|| Error::Caps(caps.to_owned()))?;
    check_size(layout.size)?;
    Ok((input, working, layout))
}

/// The conversion from the working format to `output`, if a shader can do it: to four-byte RGB.
pub fn conversion(from: &VideoInfo, layout: &Layout, output: &VideoInfo) -> Option<Conversion> {
    // The shader does not know that an interlaced row takes its chroma from its own field.
    if from.is_interlaced() && chroma_shifts(&from.format_info())[1] > 0 {
        return None;
    }
    let format = find(output.format())?;
    if format.model != ColorModel::Rgb || format.components[0].step != 4 {
        return None;
    }
    Some(Conversion::new(layout, working(output)?.1))
}

/// Video with no stated rate is taken to have 30 frames a second.
pub fn frame_time(info: &VideoInfo) -> ClockTime {
    let [frames, seconds] = [info.fps().numer(), info.fps().denom()].map(|n| n as u64);
    (ClockTime::from_seconds(seconds).checked_div(frames)).unwrap_or(ClockTime::SECOND / 30)
}

pub fn default_planes(info: &VideoInfo) -> Vec<Plane> {
    planes(info.offset(), info.stride())
}

pub fn planes(offsets: &[usize], strides: &[i32]) -> Vec<Plane> {
    let plane = |(&offset, &stride): (&usize, &i32)| Plane {
        offset,
        stride: stride as isize,
    };
    offsets.iter().zip(strides).map(plane).collect()
}

fn colorimetry(info: &VideoInfo) -> Colorimetry {
    let range = match info.colorimetry().range() {
        VideoColorRange::Range16_235 => Range::Limited,
        VideoColorRange::Unknown if info.is_yuv() => Range::Limited,
        _ => Range::Full,
    };
    let weights = info.colorimetry().matrix().kr_kb();
    let matrix = weights.map_or(Matrix::BT709, |(red, blue)| Matrix { red, blue });
    Colorimetry { range, matrix }
}
