//! Plays one case, and times each frame from the filter's sink pad until its result is complete.

use std::path::PathBuf;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use gst::prelude::*;
use gst_gl::prelude::*;
use gst_gl::{GLMemory, GLSyncMeta};
use parking_lot::Mutex;

use crate::player::{self, Outcome};

pub const HD: (u32, u32) = (1920, 1080);
pub const UHD: (u32, u32) = (3840, 2160);
pub const SIZES: [(&str, (u32, u32)); 2] = [("1080p", HD), ("4K", UHD)];

/// Both transfers, with only unpacking and packing between them.
pub const TRANSFER_ONLY: &str = "mode=none disable-passthrough=true";

/// A GPU takes some tenths of a second to raise its clock, and seconds to lower it.
pub const WARM_UP: Duration = Duration::from_millis(500);
const COOL_DOWN: Duration = Duration::from_secs(3);

pub const ROUND: Duration = Duration::from_millis(250);
const LIVE_ROUND: Duration = Duration::from_secs(2);

/// The fewest frames in a warm-up or a round.
const FEWEST_FRAMES: usize = 4;

/// Called with each frame and its number, just before its clock starts.
pub type Prepare = fn(&gst::Element, &mut gst::Buffer, u32);

#[derive(Clone)]
pub struct Case {
    pub name: String,
    /// Part of a pipeline's description. The element that is timed has the name `fx`.
    pub filter: String,
    pub size: (u32, u32),
    /// In and out.
    pub formats: [&'static str; 2],
    /// At 60 frames a second, instead of as fast as they are taken.
    pub is_live: bool,
    /// An H.264 stream to decode over and over, in place of the frame of noise.
    pub clip: Option<PathBuf>,
    /// Whether the filter gets the only reference to each frame.
    pub is_writable: bool,
    /// Whether frames start and end in GL memory.
    pub is_gl: bool,
    pub streams: usize,
    pub prepare: Prepare,
}

impl Case {
    pub fn new(name: impl ToString, settings: &str) -> Self {
        Self {
            name: name.to_string(),
            filter: format!("rustpostfx name=fx {settings}"),
            size: HD,
            formats: ["NV12"; 2],
            is_live: false,
            clip: None,
            is_writable: false,
            is_gl: false,
            streams: 1,
            prepare: |_, _, _| (),
        }
    }

    pub fn at(self, size: (u32, u32)) -> Self {
        Self { size, ..self }
    }

    pub fn live(self) -> Self {
        Self {
            is_live: true,
            ..self
        }
    }

    /// One frame of noise is repeated, from memory that the filter did not allocate.
    fn description(&self) -> String {
        let (filter, is_live, (width, height)) = (&self.filter, self.is_live, self.size);
        let caps = |format| format!("video/x-raw,format={format},width={width},height={height}");
        let [input, output] = self.formats.map(caps);
        if self.is_gl {
            return format!(
                "videotestsrc pattern=snow num-buffers=1 ! {input} ! glupload ! imagefreeze ! {filter} ! fakesink name=sink"
            );
        }
        let source = match self.clip {
            Some(_) => "multifilesrc name=clip loop=true ! h264parse ! avdec_h264".into(),
            // It hands out a pool's buffers without touching them.
            None if self.is_writable => {
                format!("appsrc name=pool format=time caps={input},framerate=60/1")
            }
            None => format!(
                "videotestsrc pattern=snow num-buffers=1 ! {input} ! imagefreeze is-live={is_live} \
                 ! video/x-raw,framerate=60/1 ! identity drop-allocation=true"
            ),
        };
        format!("{source} ! {filter} ! {output} ! fakesink name=sink")
    }

    fn set_up_source(&self, bin: &gst::Bin) -> Outcome {
        if let Some((source, clip)) = bin.by_name("clip").zip(self.clip.as_ref()) {
            source.set_property("location", clip);
        }
        if let Some(source) = bin.by_name("pool").and_downcast::<gst_app::AppSrc>() {
            let caps = source.caps().ok_or("The source has no caps")?;
            let (pool, size) = (
                gst::BufferPool::new(),
                gst_video::VideoInfo::from_caps(&caps)?.size(),
            );
            let mut config = pool.config();
            config.set_params(Some(&caps), size as u32, 0, 0);
            pool.set_config(config)?;
            pool.set_active(true)?;
            let push = move |source: &gst_app::AppSrc, _| {
                let _ = (pool.acquire_buffer(None)).and_then(|frame| source.push_buffer(frame));
            };
            source.set_callbacks(gst_app::AppSrcCallbacks::builder().need_data(push).build());
        }
        Ok(())
    }
}

pub struct Round {
    /// Of all streams together.
    pub frames_per_second: f64,
    pub latencies: Vec<Duration>,
    /// The share of transfers, in and out, in which the CPU copied or converted the frame.
    pub staged: f64,
}

pub fn round(case: &Case) -> Outcome<Round> {
    let streams = (0..case.streams).map(|_| Stream::start(case));
    let streams: Vec<Stream> = streams.collect::<Outcome<_>>()?;
    let play_for = |time| -> Outcome<Vec<usize>> {
        let marks: Vec<usize> = streams.iter().map(Stream::frames).collect();
        thread::sleep(time);
        for (stream, mark) in streams.iter().zip(&marks) {
            stream.wait_for(mark + FEWEST_FRAMES)?;
        }
        Ok(marks)
    };
    play_for(Duration::ZERO)?;
    play_for(WARM_UP)?;
    let transfers_before = Vec::from_iter(streams.iter().map(Stream::transfers));
    let firsts = play_for(if case.is_live { LIVE_ROUND } else { ROUND })?;

    let mut round = Round {
        frames_per_second: 0.0,
        latencies: Vec::new(),
        staged: 0.0,
    };
    for (stream, [staged_before, all_before]) in streams.iter().zip(transfers_before) {
        let [staged, all] = stream.transfers();
        let share = (staged - staged_before) as f64 / (all - all_before).max(1) as f64;
        round.staged += share / streams.len() as f64;
    }
    for (stream, first) in streams.iter().zip(firsts) {
        let departures = stream.departures.lock()[first..].to_vec();
        let gaps = departures.len() - 1;
        round.frames_per_second += gaps as f64 / (departures[gaps] - departures[0]).as_secs_f64();
        let arrivals = stream.arrivals.lock();
        let pairs = departures.iter().zip(&arrivals[first..]);
        (round.latencies).extend(pairs.map(|(&departure, &arrival)| departure - arrival));
    }
    Ok(round)
}

/// Waits for the GPU's clock frequency to drop, so that earlier cases do not speed up live ones.
pub fn cool_down() {
    thread::sleep(COOL_DOWN);
}

/// From the start of a new pipeline until its first frame has left.
pub fn first_frame(case: &Case) -> Outcome<Duration> {
    let stream = Stream::start(case)?;
    stream.wait_for(1)?;
    Ok(stream.departures.lock()[0] - stream.started)
}

/// GL's elements return before the GPU has finished, and download a frame only when it is mapped.
fn wait_for_pixels(buffer: &gst::Buffer, is_gl: bool) {
    let texture = buffer.peek_memory(0).downcast_memory_ref::<GLMemory>();
    match texture.filter(|_| is_gl) {
        // A fence of its own treats all filters alike, whether or not they set a sync point.
        Some(texture) => texture.context().thread_add(|context| {
            let mut holder = gst::Buffer::new();
            let fence = GLSyncMeta::add(holder.make_mut(), context);
            fence.set_sync_point(context);
            fence.wait_cpu(context);
        }),
        None => drop(buffer.map_readable()),
    }
}

/// A pipeline that plays until it is dropped.
struct Stream {
    pipeline: gst::Element,
    filter: gst::Element,
    started: Instant,
    arrivals: Arc<Mutex<Vec<Instant>>>,
    departures: Arc<Mutex<Vec<Instant>>>,
}

impl Stream {
    fn start(case: &Case) -> Outcome<Self> {
        let (pipeline, filter) = player::launch(&case.description())?;
        let bin = (pipeline.downcast_ref::<gst::Bin>()).ok_or("The description is no pipeline")?;
        case.set_up_source(bin)?;
        let sink = bin.by_name("sink");
        let pads = [Some(filter.clone()), sink].map(|element| element?.static_pad("sink"));
        let [Some(entry), Some(exit)] = pads else {
            return Err("The pipeline lacks a pad".into());
        };
        let stream = Self {
            pipeline,
            filter,
            started: Instant::now(),
            arrivals: Arc::default(),
            departures: Arc::default(),
        };

        let (arrivals, prepare) = (Arc::clone(&stream.arrivals), case.prepare);
        entry.add_probe(gst::PadProbeType::BUFFER, move |pad, probe| {
            let mut arrivals = arrivals.lock();
            if let Some((filter, buffer)) = pad.parent_element().zip(probe.buffer_mut()) {
                prepare(&filter, buffer, arrivals.len() as u32);
            }
            arrivals.push(Instant::now());
            gst::PadProbeReturn::Ok
        });
        let (departures, is_gl) = (Arc::clone(&stream.departures), case.is_gl);
        exit.add_probe(gst::PadProbeType::BUFFER, move |_, probe| {
            probe
                .buffer()
                .inspect(|buffer| wait_for_pixels(buffer, is_gl));
            departures.lock().push(Instant::now());
            gst::PadProbeReturn::Ok
        });
        // If this fails, the bus says why.
        let _ = stream.pipeline.set_state(gst::State::Playing);
        Ok(stream)
    }

    fn frames(&self) -> usize {
        self.departures.lock().len()
    }

    /// The number of staged transfers, and of all transfers. A peer counts none.
    fn transfers(&self) -> [u64; 2] {
        if !self.filter.has_property("stats") {
            return [0; 2];
        }
        let stats = self.filter.property::<gst::Structure>("stats");
        let count = |field| stats.get::<u64>(field).unwrap_or_default();
        let all = 2 * count("frames");
        [all - count("zero-copy-in") - count("zero-copy-out"), all]
    }

    fn wait_for(&self, frames: usize) -> Outcome {
        let bus = self.pipeline.bus().ok_or("The pipeline has no bus")?;
        // After a warning, the CPU may have taken over.
        let troubles = [gst::MessageType::Error, gst::MessageType::Warning];
        loop {
            let trouble = bus.timed_pop_filtered(gst::ClockTime::MSECOND, &troubles);
            match trouble.as_ref().map(|message| message.view()) {
                Some(gst::MessageView::Error(error)) => return Err(error.error().into()),
                Some(gst::MessageView::Warning(warning)) => return Err(warning.error().into()),
                _ if self.frames() >= frames => return Ok(()),
                _ => {}
            }
        }
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _ = self.pipeline.set_state(gst::State::Null);
    }
}

/// An idle element, which spares all others the opening of its device.
pub struct OpenDevice(gst::Element);

impl OpenDevice {
    pub fn new() -> Outcome<Self> {
        let element = gst::ElementFactory::make("rustpostfx").build()?;
        element.set_state(gst::State::Paused)?;
        let open = Self(element);
        // This waits until the device is open.
        open.name()?;
        Ok(open)
    }

    pub fn name(&self) -> Outcome<String> {
        Ok(self.0.property::<gst::Structure>("stats").get("adapter")?)
    }
}

impl Drop for OpenDevice {
    fn drop(&mut self) {
        let _ = self.0.set_state(gst::State::Null);
    }
}
