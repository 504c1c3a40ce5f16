//! v210, the format of SDI capture cards, to and from `I422_10LE`. GStreamer's converter takes several
//! times as long, because it goes through 16 bits and full chroma.

use std::array;

use frame::Plane;
use gst_video::{VideoFormat, VideoInfo};

use crate::elements::error::Error;
use crate::elements::formats;
use crate::threads::{self, Workers};

/// Four words hold six pixels, three samples to a word, in the order U Y V Y.
type Group = [u8; 16];

/// The samples of a group in each plane.
type Planar = ([u8; 12], [u8; 6], [u8; 6]);

pub struct V210 {
    is_unpacking: bool,
    packed: VideoInfo,
    planar: VideoInfo,
    workers: Workers,
}

impl V210 {
    /// `None` for other formats.
    pub fn new(from: &VideoInfo, to: &VideoInfo) -> Result<Option<Self>, Error> {
        let (is_unpacking, packed, planar) = match (from.format(), to.format()) {
            (VideoFormat::V210, VideoFormat::I42210le) => (true, from.clone(), to.clone()),
            (VideoFormat::I42210le, VideoFormat::V210) => (false, to.clone(), from.clone()),
            _ => return Ok(None),
        };
        let workers = Workers::new(threads::for_copying()).map_err(crate::cpu::Error::from)?;
        Ok(Some(Self {
            is_unpacking,
            packed,
            planar,
            workers,
        }))
    }

    /// `planes` must have been checked, and those of `target` be the default ones.
    pub fn run(
        &self,
        source: &gst::Buffer,
        planes: &[Plane],
        target: &mut gst::Buffer,
    ) -> Result<(), glib::BoolError> {
        let (source, mut target) = (source.map_readable()?, target.make_mut().map_writable()?);
        let row = |plane: usize, y: usize| &source[planes[plane].row_start(y as u32)..];
        let (width, height) = (self.planar.width() as usize, self.planar.height() as usize);
        let lengths = [2 * width, 2 * width.div_ceil(2), 2 * width.div_ceil(2)];
        let planar_planes = formats::default_planes(&self.planar);
        if self.is_unpacking {
            let (luma, chroma) = target.split_at_mut(planar_planes[1].offset);
            let (u, v) = chroma.split_at_mut(planar_planes[2].offset - planar_planes[1].offset);
            let [luma, u, v] = [(luma, 0), (u, 1), (v, 2)]
                .map(|(bytes, plane)| bytes.chunks_mut(planar_planes[plane].stride as usize));
            self.for_each_row(luma.zip(u).zip(v).take(height), |y, ((luma, u), v)| {
                unpack_row(
                    row(0, y).as_chunks().0,
                    [
                        &mut luma[..lengths[0]],
                        &mut u[..lengths[1]],
                        &mut v[..lengths[2]],
                    ],
                );
            });
        } else {
            self.for_each_row(
                target
                    .chunks_mut(self.packed.stride()[0] as usize)
                    .take(height),
                |y, packed| {
                    pack_row(
                        array::from_fn(|plane| &row(plane, y)[..lengths[plane]]),
                        packed.as_chunks_mut().0,
                    );
                },
            );
        }
        Ok(())
    }

    fn for_each_row<T: Send>(
        &self,
        rows: impl Iterator<Item = T>,
        convert: impl Fn(usize, &mut T) + Sync,
    ) {
        const BAND_ROWS: usize = 32;
        let mut rows = Vec::from_iter(rows.enumerate());
        let bands = Vec::from_iter(rows.chunks_mut(BAND_ROWS));
        (self.workers).share(
            &mut vec![(); self.workers.count().min(bands.len())],
            bands,
            |(), band| {
                band.iter_mut().for_each(|(y, row)| convert(*y, row));
            },
        );
    }
}

fn unpack_row(groups: &[Group], [luma, u, v]: [&mut [u8]; 3]) {
    let whole = luma.len() / 12;
    let planar = (luma.as_chunks_mut().0.iter_mut())
        .zip(u.as_chunks_mut().0)
        .zip(v.as_chunks_mut().0);
    for (((luma, u), v), group) in planar.zip(groups) {
        (*luma, *u, *v) = unpack(group);
    }
    if luma.len() > 12 * whole {
        let last = unpack(&groups[whole]);
        for (row, samples) in [(luma, &last.0[..]), (u, &last.1), (v, &last.2)] {
            let rest = &mut row[whole * samples.len()..];
            rest.copy_from_slice(&samples[..rest.len()]);
        }
    }
}

fn pack_row([luma, u, v]: [&[u8]; 3], groups: &mut [Group]) {
    let planar = (luma.as_chunks().0.iter())
        .zip(u.as_chunks().0)
        .zip(v.as_chunks().0);
    let (whole, rest) = groups.split_at_mut(luma.len() / 12);
    for (((luma, u), v), group) in planar.zip(&mut *whole) {
        *group = pack(&(*luma, *u, *v));
    }
    rest.fill([0; 16]);
    if luma.len() > 12 * whole.len() {
        rest[0] = pack(&(
            repeating_last(luma, whole.len()),
            repeating_last(u, whole.len()),
            repeating_last(v, whole.len()),
        ));
    }
}

/// A row's bytes for the group that it only partly fills.
fn repeating_last<const N: usize>(row: &[u8], group: usize) -> [u8; N] {
    array::from_fn(|byte| row[(group * N + byte).min(row.len() - 2 + byte % 2)])
}

#[inline(always)]
fn unpack(group: &Group) -> Planar {
    let word = |index: usize| u32::from_le_bytes(group.as_chunks().0[index]);
    let sample =
        |index: usize| ((word(index / 3) >> (10 * (index % 3))) as u16 & 0x3ff).to_le_bytes();
    let chroma =
        |first: usize| bytemuck::cast::<[_; 3], _>(array::from_fn(|x| sample(first + 4 * x)));
    (
        bytemuck::cast::<[_; 6], _>(array::from_fn(|x| sample(1 + 2 * x))),
        chroma(0),
        chroma(2),
    )
}

#[inline(always)]
fn pack((luma, u, v): &Planar) -> Group {
    let sample = |index: usize| {
        let (row, x) = match index % 4 {
            0 => (&u[..], index / 4),
            2 => (&v[..], index / 4),
            _ => (&luma[..], index / 2),
        };
        u32::from(u16::from_le_bytes(row.as_chunks().0[x]) & 0x3ff) << (10 * (index % 3))
    };
    let word = |index: usize| {
        (sample(3 * index) | sample(3 * index + 1) | sample(3 * index + 2)).to_le_bytes()
    };
    bytemuck::cast([word(0), word(1), word(2), word(3)])
}
