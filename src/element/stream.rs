//! The way of a buffer through the element, for one pair of caps.

use std::sync::Arc;

use gst_video::prelude::*;
use gst_video::{VideoBufferFlags, VideoInfo, VideoInterlaceMode};

use super::convert::{self, Converter, Purpose};
use super::cue::Cue;
use super::error::Error;
use super::stats::Journey;
use super::transport::Transport;
use super::{formats, planes, pools};
use crate::effects::{self, Request};
use crate::frame::{Layout, Plane};
use crate::gpu::Gpu;
use crate::plan::Mask;

/// A buffer that is known to hold a whole frame.
pub struct Frame {
    pub buffer: gst::Buffer,
    planes: Vec<Plane>,
    interlaced: bool,
}

/// What the engine's plan was made for.
struct Planned {
    request: Request,
    changes_picture: bool,
}

/// A conversion to or from the working format.
struct Detour {
    converter: Converter,
    /// In the working format, and kept so that it is imported only once.
    scratch: Option<gst::Buffer>,
}

impl Detour {
    fn between(from: &VideoInfo, to: &VideoInfo, purpose: Purpose) -> Result<Option<Self>, Error> {
        let detour = |converter| Self {
            converter,
            scratch: None,
        };
        let needed = Converter::is_needed(from, to);
        needed
            .then(|| Converter::new(from, to, purpose).map(detour))
            .transpose()
    }

    fn take_scratch(&mut self, working: &VideoInfo, frame: &Frame) -> gst::Buffer {
        let mut scratch = (self.scratch.take()).unwrap_or_else(|| pools::new_buffer(working));
        convert::flagged(&mut scratch, frame.buffer.video_flags());
        scratch
    }
}

pub struct Stream {
    input: VideoInfo,
    output: VideoInfo,
    /// The input's format if it is native, or else the closest that is.
    working: VideoInfo,
    layout: Layout,
    planned: Option<Planned>,
    transport: Transport,
    before: Option<Detour>,
    after: Option<Detour>,
    /// From input to output, for frames that are not filtered; made when first needed.
    direct: Option<Converter>,
}

impl Stream {
    pub fn new(gpu: &Arc<Gpu>, incaps: &gst::Caps, outcaps: &gst::Caps) -> Result<Self, Error> {
        let (input, output) = (formats::video_info(incaps)?, formats::video_info(outcaps)?);
        let (working, layout) =
            formats::working(&input).ok_or_else(|| Error::Caps(incaps.clone()))?;
        let back = match Converter::is_needed(&input, &output) {
            true => Purpose::Delivery,
            false => Purpose::RoundTrip,
        };
        Ok(Self {
            transport: Transport::new(gpu, &layout)?,
            before: Detour::between(&input, &working, Purpose::RoundTrip)?,
            after: Detour::between(&working, &output, back)?,
            direct: None,
            planned: None,
            input,
            output,
            working,
            layout,
        })
    }

    pub fn accept(&self, buffer: gst::Buffer) -> Result<Frame, Error> {
        Ok(Frame {
            planes: planes::locate(&buffer, &self.input)?,
            interlaced: match self.input.interlace_mode() {
                VideoInterlaceMode::Mixed => {
                    buffer.video_flags().contains(VideoBufferFlags::INTERLACED)
                }
                mode => mode == VideoInterlaceMode::Interleaved,
            },
            buffer,
        })
    }

    /// Gets ready to filter `frame`, and says whether that could change it.
    pub fn prepare(&mut self, frame: &Frame, cue: &Cue) -> Result<bool, Error> {
        if cue.mask.as_ref().is_some_and(Mask::is_nowhere) {
            return Ok(false);
        }
        let request = Request {
            settings: cue.effect.clone(),
            interlaced: frame.interlaced,
            masked: cue.mask.is_some(),
        };
        if let Some(planned) = self.planned.as_ref().filter(|p| p.request == request) {
            return Ok(planned.changes_picture);
        }
        self.planned = None;
        let plan = effects::plan(&request, &self.layout);
        if let Some(plan) = &plan {
            self.transport.load(plan)?;
        }
        self.planned = Some(Planned {
            request,
            changes_picture: plan.is_some(),
        });
        Ok(plan.is_some())
    }

    /// Whether downstream can read the frame as it is.
    pub fn suits_downstream(&self, frame: &Frame, takes_video_meta: bool) -> bool {
        !Converter::is_needed(&self.input, &self.output)
            && (takes_video_meta || frame.planes == formats::default_planes(&self.input))
    }

    /// Writes the frame, unfiltered, in the output's format.
    pub fn convert(&mut self, frame: &Frame, target: &mut gst::Buffer) -> Result<(), Error> {
        if !Converter::is_needed(&self.input, &self.output) {
            return convert::repack(&frame.buffer, &frame.planes, &self.input, target.make_mut())
                .map_err(|_| Error::Unmappable);
        }
        let converter = match self.direct.take() {
            Some(converter) => converter,
            None => Converter::new(&self.input, &self.output, Purpose::Delivery)?,
        };
        self.direct.insert(converter).convert(&frame.buffer, target)
    }

    pub fn filter(
        &mut self,
        mut frame: Frame,
        mut target: gst::Buffer,
        cue: Cue,
    ) -> Result<(gst::Buffer, Journey), Error> {
        let mask = cue.mask.unwrap_or_else(Mask::everywhere);
        if let Some(before) = &mut self.before {
            let mut scratch = before.take_scratch(&self.working, &frame);
            before.converter.convert(&frame.buffer, &mut scratch)?;
            frame.buffer = before.scratch.insert(scratch).clone();
            frame.planes.clone_from(&self.layout.planes);
        }
        let scratch = (self.after.as_mut()).map(|after| after.take_scratch(&self.working, &frame));
        let run = |target| {
            let outcome =
                (self.transport).run(frame.buffer, frame.planes, &mask, target, cue.zero_copy);
            // The engine drops its plan when it fails.
            outcome.inspect_err(|_| self.planned = None)
        };
        let mut journey;
        if let Some((after, mut scratch)) = self.after.as_mut().zip(scratch) {
            (scratch, journey) = run(scratch)?;
            (after.converter).convert(after.scratch.insert(scratch), &mut target)?;
            journey.zero_copy_out = false;
        } else {
            (target, journey) = run(target)?;
        }
        journey.zero_copy_in &= self.before.is_none();
        Ok((target, journey))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::effects::{Mode, RegionStyle, Settings};
    use crate::plan::Bounds;

    /// From weak to strong, which takes each mode through all its methods.
    fn cues(mode: Mode) -> impl Iterator<Item = Cue> {
        [0.5, 3.0, 9.0, 50.0, 256.0]
            .into_iter()
            .map(move |strength| {
                let shapes = vec![Bounds::new([strength as i64 / 8; 2], [9; 2]); strength as usize];
                Cue {
                    effect: Settings {
                        mode,
                        sigma: strength,
                        radius: strength,
                        spacing: strength,
                        pre_blur: strength / 4.0,
                        block_size: 2 + strength as u32,
                        ..Settings::default()
                    },
                    mask: (!shapes.is_empty())
                        .then(|| RegionStyle::default().mask(&shapes, &[], [64; 2])),
                    zero_copy: false,
                }
            })
    }

    #[test]
    fn changes_of_setting_compile_nothing_and_soon_allocate_nothing() {
        gst::init().unwrap();
        let info = VideoInfo::builder(gst_video::VideoFormat::Nv12, 64, 64)
            .build()
            .unwrap();
        let (gpu, caps) = (Gpu::unshared(), info.to_caps().unwrap());
        let compiled = gpu.counters().compute_pipelines.read();
        assert!(compiled > 0);

        let mut stream = Stream::new(&gpu, &caps, &caps).unwrap();
        let mut sweep = || {
            let modes = glib::EnumClass::new::<Mode>();
            let modes = (modes.values().iter()).map(|mode| mode.to_value(&modes).get().unwrap());
            for cue in modes.flat_map(cues) {
                let frame = stream.accept(pools::new_buffer(&info)).unwrap();
                if stream.prepare(&frame, &cue).unwrap() {
                    stream.filter(frame, pools::new_buffer(&info), cue).unwrap();
                }
                assert_eq!(gpu.counters().compute_pipelines.read(), compiled);
            }
            let counters = gpu.counters();
            (counters.textures.read(), counters.buffers.read())
        };
        assert_eq!(sweep(), sweep());
    }
}
