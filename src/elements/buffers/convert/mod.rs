//! Format conversion on the CPU, for what the shaders do not read or write themselves.

mod color;
mod config;
mod converters;
mod missing_row;
mod packer;
mod repack;
mod v210;
mod video_frame;

use color::ColorConverter;
pub use config::Purpose;
pub use converters::{Converters, SharedConverter};
use frame::{Conversion, Layout, Plane};
use gst_video::VideoInfo;
use gst_video::prelude::*;
pub use packer::Packer;
pub use repack::repack;
use v210::V210;
pub use video_frame::with_flags;

use super::new_buffer;
use crate::elements::error::Error;
use crate::elements::formats;

enum Step {
    Pack(Box<Packer>),
    V210(Box<V210>),
    Color(Box<ColorConverter>),
}

pub struct Converter {
    steps: Vec<Step>,
    /// For each step but the last, a buffer for its result and that buffer's planes.
    intermediates: Vec<(gst::Buffer, Vec<Plane>)>,
}

impl Converter {
    pub fn is_needed(from: &VideoInfo, to: &VideoInfo) -> bool {
        let coding = |info: &VideoInfo| (info.format(), info.colorimetry(), info.chroma_site());
        coding(from) != coding(to)
    }

    /// `layout` is that of the stream's working format, and `from` is that format or the input's.
    pub fn new(
        from: &VideoInfo,
        layout: &Layout,
        to: &VideoInfo,
        purpose: Purpose,
    ) -> Result<Self, Error> {
        let impossible = || Error::Conversion {
            from: from.format(),
            to: to.format(),
        };
        let pack = |from, to, purpose| {
            if let Some(v210) = V210::new(from, to)? {
                return Ok(Step::V210(Box::new(v210)));
            }
            let packer = Packer::new(from, to, purpose).map_err(|_| impossible())?;
            Ok::<_, Error>(Step::Pack(Box::new(packer)))
        };
        let ((native_from, _), (native_to, target)) =
            (formats::working(from).zip(formats::working(to))).ok_or_else(impossible)?;
        let (mut steps, mut intermediates) = (Vec::new(), Vec::new());
        let buffer = |info| (new_buffer(info), formats::default_planes(info));
        if purpose == Purpose::RoundTrip || !Conversion::changes_codes(layout, &target) {
            steps.push(pack(from, to, purpose)?);
        } else {
            if native_from.format() != from.format() {
                steps.push(pack(from, &native_from, Purpose::RoundTrip)?);
                intermediates.push(buffer(&native_from));
            }
            let color = ColorConverter::new(native_from.clone(), layout.clone(), target)?;
            steps.push(Step::Color(Box::new(color)));
            if native_to.format() != to.format() {
                intermediates.push(buffer(&native_to));
                steps.push(pack(&native_to, to, purpose)?);
            }
        }
        Ok(Self {
            steps,
            intermediates,
        })
    }

    /// `planes` must have been checked, and those of `target` be the default ones.
    pub fn convert(
        &mut self,
        source: &gst::Buffer,
        planes: &[Plane],
        target: &mut gst::Buffer,
    ) -> Result<(), Error> {
        let (mut source, mut planes, flags) = (source, planes, source.video_flags());
        let intermediates = self.intermediates.iter_mut().map(|(buffer, planes)| {
            with_flags(buffer, flags);
            (buffer, &planes[..])
        });
        let results = intermediates.chain([(target, &[][..])]);
        for (step, (result, result_planes)) in self.steps.iter_mut().zip(results) {
            match step {
                Step::Pack(packer) => packer
                    .run(source, planes, result)
                    .or(Err(Error::Unmappable))?,
                Step::V210(v210) => v210
                    .run(source, planes, result)
                    .or(Err(Error::Unmappable))?,
                Step::Color(converter) => converter.run(source, planes, result)?,
            }
            (source, planes) = (result, result_planes);
        }
        Ok(())
    }
}
