//! Gets a track's caps from GStreamer's demuxer, which knows the identifiers of most codecs.

use std::sync::mpsc;

use anyhow::{Context, Result};
use gst::prelude::*;
use remux::{Container, VideoTrack};

use super::decoders;
use crate::pipeline;
use crate::pipeline::{POLL_INTERVAL, Pipeline};

pub fn caps_of(container: Container, track: &VideoTrack) -> Result<gst::Caps> {
    let caps = ask_demuxer(container, track)?;
    Ok(match &track.description.format {
        Some(format) if decoders::is_unknown(&caps) => decoders::caps_for(format, &caps),
        _ => caps,
    })
}

fn ask_demuxer(container: Container, track: &VideoTrack) -> Result<gst::Caps> {
    let file: gst_app::AppSrc = pipeline::make_as("appsrc")?;
    // `avidemux` parses only the RIFF header from its first buffer, so the rest needs a second.
    let (start, rest) = track.excerpt.split_at(12);
    let mut buffers = [start, rest]
        .map(|part| gst::Buffer::from_slice(part.to_vec()))
        .into_iter();
    let feed = move |file: &gst_app::AppSrc, _| {
        let _ = buffers
            .next()
            .map_or_else(|| file.end_of_stream(), |next| file.push_buffer(next));
    };
    file.set_callbacks(gst_app::AppSrcCallbacks::builder().need_data(feed).build());
    let track = track.id;
    let demuxer = pipeline::make(match container {
        Container::Mp4 | Container::Mov => "qtdemux",
        Container::Matroska | Container::WebM => "matroskademux",
        Container::Avi => "avidemux",
    })?;
    let (sender, receiver) = mpsc::channel();
    let at_end = sender.clone();
    demuxer.connect_pad_added(move |_, pad| {
        let _ = sender.send(pad.current_caps());
    });
    demuxer.connect_no_more_pads(move |_| {
        let _ = at_end.send(None);
    });
    let pipeline = Pipeline::of(&[file.upcast(), demuxer])?;
    pipeline.start(gst::State::Paused)?;
    loop {
        // Once it has added its pad, the demuxer fails with `not-linked`, so the caps are checked
        // first.
        let status = pipeline.read_messages(&Default::default());
        if let Ok(caps) = receiver.recv_timeout(POLL_INTERVAL.into()) {
            return caps
                .with_context(|| format!("GStreamer does not know the codec of track {track}."));
        }
        status.with_context(|| format!("GStreamer cannot read track {track}"))?;
    }
}
