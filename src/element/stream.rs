//! The way of a buffer through the element, for one pair of caps.

use std::sync::Arc;

use gst_video::VideoInfo;
use gst_video::prelude::*;

use super::convert::{self, Converter, Purpose, Route};
use super::cue::Cue;
use super::device::Device;
use super::error::Error;
use super::flight::Flight;
use super::transport::Transport;
use super::{crop, formats, planes, pools};
use crate::effects::{self, Request};
use crate::frame::{Layout, Plane};
use crate::plan::{Mask, Plan};

/// A buffer that is known to hold a whole frame.
pub struct Frame {
    buffer: gst::Buffer,
    planes: Vec<Plane>,
    interlaced: bool,
    /// Whether it was cut out by a crop meta, which then does not hold for its output.
    is_cropped: bool,
}

/// What the engine's plan was made for.
struct Planned {
    request: Request,
    must_run: bool,
    is_loaded: bool,
}

pub struct Stream {
    input: VideoInfo,
    output: VideoInfo,
    /// The input's format if it is native, or else the closest that is.
    working: VideoInfo,
    /// Of the working format.
    layout: Layout,
    planned: Option<Planned>,
    transport: Transport,
    route: Route,
    /// Of frames in the working format, for the route.
    scratch: gst::BufferPool,
    /// From input to output, for frames that are not filtered; made when first needed.
    direct: Option<Converter>,
}

impl Stream {
    pub fn new(device: &Device, incaps: &gst::Caps, outcaps: &gst::Caps) -> Result<Self, Error> {
        let (input, output) = (formats::video_info(incaps)?, formats::video_info(outcaps)?);
        let (working, layout) =
            formats::working(&input).ok_or_else(|| Error::Caps(incaps.clone()))?;
        layout.check_size()?;
        let (transport, route) = way_through(device, &layout, [&input, &working, &output])?;
        Ok(Self {
            transport,
            route,
            scratch: pools::scratch(&working).map_err(|_| Error::Caps(incaps.clone()))?,
            direct: None,
            planned: None,
            input,
            working,
            output,
            layout,
        })
    }

    /// Frames that are in flight stay where they are.
    pub fn move_to(&mut self, device: &Device) -> Result<(), Error> {
        let formats = [&self.input, &self.working, &self.output];
        (self.transport, self.route) = way_through(device, &self.layout, formats)?;
        self.planned = None;
        Ok(())
    }

    /// Room for an output frame, from no pool.
    pub fn new_output(&self) -> gst::Buffer {
        pools::new_buffer(&self.output)
    }

    pub fn accept(&self, buffer: gst::Buffer) -> Result<Frame, Error> {
        let corner = crop::corner(&buffer, &self.input)?;
        let is_cropped = corner != [0; 2];
        let (planes, copy) = match is_cropped {
            true => crop::locate(&buffer, &self.input, corner)?,
            false => (planes::locate(&buffer, &self.input)?, None),
        };
        Ok(Frame {
            interlaced: formats::is_interlaced(&buffer, &self.input),
            buffer: copy.unwrap_or(buffer),
            planes,
            is_cropped,
        })
    }

    /// Gets ready to filter `frame`, unless it may be passed through. Says which.
    pub fn prepare(&mut self, frame: &Frame, cue: &Cue) -> Result<bool, Error> {
        // Converted elsewhere, a frame's colours would differ slightly from its neighbours'.
        let must_run = cue.disable_passthrough || self.transport.converts();
        if !must_run && cue.mask.as_ref().is_some_and(Mask::is_nowhere) {
            return Ok(false);
        }
        let request = cue.request(frame.interlaced);
        let still_holds = |p: &&Planned| p.request == request && p.must_run == must_run;
        if let Some(planned) = self.planned.as_ref().filter(still_holds) {
            return Ok(planned.is_loaded);
        }
        self.planned = None;
        let plan = effects::plan(&request, &self.layout)
            .or_else(|| must_run.then(|| Plan::copy(&self.layout, frame.interlaced)));
        if let Some(plan) = &plan {
            self.transport.load(plan)?;
        }
        self.planned = Some(Planned {
            request,
            must_run,
            is_loaded: plan.is_some(),
        });
        Ok(plan.is_some())
    }

    /// Whether a frame with this cue could go downstream as the very buffer that came.
    pub fn may_pass(&self, cue: &Cue) -> bool {
        let is_idle = cue.mask.as_ref().is_some_and(Mask::is_nowhere)
            || effects::plan(&cue.request(false), &self.layout).is_none();
        is_idle && !cue.disable_passthrough && !Converter::is_needed(&self.input, &self.output)
    }

    /// Whether downstream can read the frame as it is.
    pub fn suits_downstream(&self, frame: &Frame, takes_video_meta: bool) -> bool {
        !Converter::is_needed(&self.input, &self.output)
            && !frame.is_cropped
            && (takes_video_meta || frame.planes == formats::default_planes(&self.input))
    }

    /// Writes the frame, unfiltered, in the output's format.
    pub fn convert(&mut self, frame: &Frame, target: &mut gst::Buffer) -> Result<(), Error> {
        if frame.is_cropped {
            crop::remove_meta(target);
        }
        if !Converter::is_needed(&self.input, &self.output) {
            return convert::repack(&frame.buffer, &frame.planes, &self.input, target.make_mut())
                .map_err(|_| Error::Unmappable);
        }
        let converter = match self.direct.take() {
            Some(converter) => converter,
            None => Converter::new(&self.input, &self.layout, &self.output, Purpose::Delivery)?,
        };
        self.direct
            .insert(converter)
            .convert(&frame.buffer, &frame.planes, target)
    }

    /// Does now what it can of a later frame's work.
    pub fn use_idle_time(&mut self) {
        self.transport.use_idle_time();
    }

    /// Starts filtering `frame` into `target`.
    pub fn submit(
        &mut self,
        frame: Frame,
        mut target: gst::Buffer,
        cue: &Cue,
    ) -> Result<Flight, Error> {
        if frame.is_cropped {
            crop::remove_meta(&mut target);
        }
        let flags = frame.buffer.video_flags();
        let scratch = || {
            let mut scratch = (self.scratch.acquire_buffer(None)).expect("the pool has no maximum");
            convert::flagged(&mut scratch, flags);
            scratch
        };
        let (source, planes) = match &mut self.route.before {
            Some(before) => {
                let mut source = scratch();
                before.convert(&frame.buffer, &frame.planes, &mut source)?;
                (source, self.layout.planes.clone())
            }
            None => (frame.buffer, frame.planes),
        };
        let (target, after) = match &self.route.after {
            Some(after) => {
                let planes = self.layout.planes.clone();
                (scratch(), Some((Arc::clone(after), planes, target)))
            }
            None => (target, None),
        };
        let everywhere = Mask::everywhere();
        let mask = cue.mask.as_ref().unwrap_or(&everywhere);
        let job = (self.transport).submit(source, planes, mask, target, cue.zero_copy);
        Ok(Flight {
            job: job.inspect_err(|_| self.planned = None)?,
            was_converted: self.route.before.is_some(),
            after,
        })
    }
}

/// A transport on `device`, and the conversions that it leaves to the CPU.
fn way_through(
    device: &Device,
    layout: &Layout,
    formats @ [_, working, output]: [&VideoInfo; 3],
) -> Result<(Transport, Route), Error> {
    let conversion = formats::conversion(working, layout, output)
        .filter(|_| Converter::is_needed(working, output));
    let transport = Transport::new(device, layout, conversion)?;
    let route = Route::new(formats, layout, transport.converts())?;
    Ok((transport, route))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::effects::{Mode, RegionStyle, Settings};
    use crate::gpu::Gpu;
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
                    disable_passthrough: false,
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

        let mut stream = Stream::new(&Device::Gpu(gpu.clone()), &caps, &caps).unwrap();
        let mut sweep = || {
            let modes = glib::EnumClass::new::<Mode>();
            let modes = (modes.values().iter()).map(|mode| mode.to_value(&modes).get().unwrap());
            for cue in modes.flat_map(cues) {
                let frame = stream.accept(pools::new_buffer(&info)).unwrap();
                if stream.prepare(&frame, &cue).unwrap() {
                    let flight = stream.submit(frame, pools::new_buffer(&info), &cue);
                    flight.unwrap().land().unwrap();
                }
                assert_eq!(gpu.counters().compute_pipelines.read(), compiled);
            }
            let counters = gpu.counters();
            (counters.textures.read(), counters.buffers.read())
        };
        assert_eq!(sweep(), sweep());
    }
}
