//! Asks GStreamer's demuxer for the caps of a track. It knows the names of most codecs.

use std::sync::mpsc;

use anyhow::{Context, Result};
use gst::prelude::*;

use super::decoders;
use crate::container::{Container, VideoTrack};
use crate::file::Source;
use crate::pipeline::{self, PATIENCE, Pipeline};

pub fn caps_of(source: &Source, container: Container, track: &VideoTrack) -> Result<gst::Caps> {
    let caps = ask_demuxer(source, container, track)?;
    Ok(match &track.description.format {
        Some(format) if decoders::is_unknown(&caps) => decoders::caps_for(format, &caps),
        _ => caps,
    })
}

fn ask_demuxer(source: &Source, container: Container, track: &VideoTrack) -> Result<gst::Caps> {
    let file = match &track.description.excerpt {
        Some(excerpt) => {
            let file: gst_app::AppSrc = pipeline::make_as("appsrc")?;
            let mut excerpt = Some(gst::Buffer::from_slice(excerpt.clone()));
            let feed = move |file: &gst_app::AppSrc, _| {
                let _ = (excerpt.take())
                    .map_or_else(|| file.end_of_stream(), |all| file.push_buffer(all));
            };
            file.set_callbacks(gst_app::AppSrcCallbacks::builder().need_data(feed).build());
            file.upcast()
        }
        None => {
            gst::Element::make_from_uri(gst::URIType::Src, &pipeline::uri_of(&source.path)?, None)?
        }
    };
    let track = track.id;
    let demuxer = pipeline::make(match container {
        Container::Mp4 | Container::Mov => "qtdemux",
        Container::Matroska | Container::WebM => "matroskademux",
        Container::Avi => "avidemux",
    })?;
    // `avidemux` counts from 1.
    let number = track + u64::from(container == Container::Avi);
    let (sender, receiver) = mpsc::channel();
    let at_end = sender.clone();
    demuxer.connect_pad_added(move |_, pad| {
        if track_of(pad) == Some(number) {
            let _ = sender.send(pad.current_caps());
        }
    });
    demuxer.connect_no_more_pads(move |_| {
        let _ = at_end.send(None);
    });
    let pipeline = Pipeline::of(&[file, demuxer])?;
    pipeline.start(gst::State::Paused)?;
    loop {
        // Once it has its pads, the demuxer complains that they lead nowhere.
        let health = pipeline.read_messages(&Default::default());
        if let Ok(caps) = receiver.recv_timeout(PATIENCE.into()) {
            return caps
                .with_context(|| format!("GStreamer does not know the codec of track {track}."));
        }
        health.with_context(|| format!("GStreamer cannot read track {track}"))?;
    }
}

/// The ID of a stream ends in "/NUMBER", or for Matroska in "/NUMBER:UID".
fn track_of(pad: &gst::Pad) -> Option<u64> {
    pad.stream_id()?
        .rsplit('/')
        .next()?
        .split(':')
        .next()?
        .parse()
        .ok()
}
