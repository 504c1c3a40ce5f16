//! Format conversion on the CPU, for what the shaders do not read or write themselves.

mod packer;
mod recoder;
mod repack;
mod route;
mod setup;
mod spare_rows;

use gst_video::VideoInfo;
use gst_video::prelude::*;

pub use packer::{Packer, flagged};
pub use repack::repack;
pub use route::{Route, SharedConverter};
pub use setup::Purpose;

use super::error::Error;
use super::{formats, pools};
use crate::frame::{Conversion, Layout, Plane};
use recoder::Recoder;

enum Step {
    Pack(Box<Packer>),
    Recode(Box<Recoder>),
}

impl Step {
    fn run(
        &mut self,
        source: &gst::Buffer,
        planes: &[Plane],
        target: &mut gst::Buffer,
    ) -> Result<(), Error> {
        match self {
            Self::Pack(packer) => packer
                .run(source, planes, target)
                .or(Err(Error::Unmappable)),
            Self::Recode(recoder) => recoder.run(source, planes, target),
        }
    }
}

pub struct Converter {
    /// Each with room for its result, and the planes of that.
    early_steps: Vec<(Step, gst::Buffer, Vec<Plane>)>,
    last_step: Step,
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
            let packer = Packer::new(from, to, purpose).map_err(|_| impossible())?;
            Ok::<_, Error>(Step::Pack(Box::new(packer)))
        };
        let early = |step, info| (step, pools::new_buffer(info), formats::default_planes(info));
        let ((native_from, _), (native_to, target)) =
            (formats::working(from).zip(formats::working(to))).ok_or_else(impossible)?;

        let mut early_steps = Vec::new();
        if purpose == Purpose::RoundTrip || !Conversion::changes_codes(layout, &target) {
            return Ok(Self {
                early_steps,
                last_step: pack(from, to, purpose)?,
            });
        }
        if native_from.format() != from.format() {
            let unpack = pack(from, &native_from, Purpose::RoundTrip)?;
            early_steps.push(early(unpack, &native_from));
        }
        let recoder = Recoder::new(native_from.clone(), layout.clone(), target)?;
        let mut last_step = Step::Recode(Box::new(recoder));
        if native_to.format() != to.format() {
            early_steps.push(early(last_step, &native_to));
            last_step = pack(&native_to, to, purpose)?;
        }
        Ok(Self {
            early_steps,
            last_step,
        })
    }

    /// `planes` must have been checked, and those of `target` be the default ones.
    pub fn convert(
        &mut self,
        source: &gst::Buffer,
        planes: &[Plane],
        target: &mut gst::Buffer,
    ) -> Result<(), Error> {
        let (mut source, mut planes) = (source, planes);
        for (step, result, result_planes) in &mut self.early_steps {
            flagged(result, source.video_flags());
            step.run(source, planes, result)?;
            (source, planes) = (result, result_planes);
        }
        self.last_step.run(source, planes, target)
    }
}
