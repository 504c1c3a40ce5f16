//! Makes up for the headers that FFmpeg uses, but does not show or pass on.

use anyhow::Result;
use bytes::Bytes;
use remux::bitstream;
use remux::codec::{H264, H265};
use remux::file::{Input, Source};

use crate::transcode::ffmpeg::Stream;

/// Fails if an ASF file is smaller than it declares. FFmpeg then ignores the declared duration.
pub fn check_asf_size(source: &Source) -> Result<()> {
    const FILE_PROPERTIES: &[u8] =
        b"\xa1\xdc\xab\x8c\x47\xa9\xcf\x11\x8e\xe4\x00\xc0\x0c\x20\x53\x65";
    const SIZE: usize = 40;
    const FLAGS: usize = 88;
    const IS_BROADCAST: u8 = 1;
    let mut input = source.open()?;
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
        .or_else(|error| source.tolerate(error))
}

/// Puts the current parameter sets of H.264 or H.265 into the `data` of each key frame, unless the
/// caps have them. A live FLV recording has new ones wherever its sender has reconnected.
pub fn with_configs<D: Iterator<Item = Result<Bytes>>>(
    data: D,
    stream: &Stream,
    source: &Source,
) -> Result<impl Iterator<Item = Result<Bytes>> + use<D>> {
    let codec = match &*stream.codec_name {
        "h264" => Some(&H264),
        "hevc" => Some(&H265),
        _ => None,
    };
    // Caps take an `avcC` or `hvcC` record, but no byte stream.
    let has_start_code = stream.extradata.starts_with(&[0, 0]);
    let mut config = has_start_code.then(|| Bytes::from(stream.extradata.clone()));
    let offsets = stream.new_configs.clone();
    let keys = Vec::from_iter(stream.packets.iter().map(|packet| packet.is_key));
    let mut input = source.open()?;
    Ok(data
        .zip(keys)
        .enumerate()
        .map(move |(index, (data, is_key))| {
            if let Some(&offset) = offsets.get(&index) {
                config = Some(flv_video_before(&mut input, offset)?);
            }
            match codec.zip(config.as_ref()).filter(|_| is_key) {
                Some((codec, config)) => Ok(bitstream::with_config(codec, config, &data?).into()),
                None => data,
            }
        }))
}

/// Whether another FLV file begins shortly after `offset`. FFmpeg stops at the end of the first.
pub fn has_flv_after(offset: u64, source: &Source) -> Result<bool> {
    let mut input = source.open()?;
    input.seek(offset.min(input.length()))?;
    let rest = input.read(input.remaining().min(1 << 16))?;
    Ok(memchr::memmem::find(&rest, b"FLV\x01").is_some())
}

/// Returns the payload of the last video tag before the tag at `offset`.
fn flv_video_before(input: &mut Input, mut offset: u64) -> Result<Bytes> {
    const VIDEO: u8 = 9;
    const HEADERS: u64 = 16;
    loop {
        // Each tag is followed by its size.
        let end = offset.saturating_sub(4);
        input.seek(end)?;
        offset = end.saturating_sub(u32::from_be_bytes(input.array()?).into());
        input.seek(offset)?;
        if offset == 0 || input.array()? == [VIDEO] {
            input.seek(offset + HEADERS)?;
            return input.read(end.saturating_sub(offset + HEADERS));
        }
    }
}
