//! Carries tags and chapters to a muxer, and reports those that it did not write.

use std::collections::BTreeSet;

use gst::prelude::*;
use remux::{hidden_images, location};

use crate::transcode::MediaFile;
use crate::transcode::format::Format;
use crate::transcode::read::contents::{Contents, Stream};

/// Parts of the names of tags that describe the old encoding, in lower case.
const TECHNICAL: &str = "codec bitrate container- encoder duration orientation application- has-crc \
    channel-mode serial bps number_of _statistics handler_name vendor_id _brand minor_version mxf-";
/// Tags that GStreamer has no name for, as `NAME=value`.
const EXTENDED: &str = "extended-comment";

/// Returns each tag that is not technical, with its name for messages and its text, if it has any.
fn entries(tags: &gst::TagListRef) -> impl Iterator<Item = (&str, &glib::SendValue, String)> {
    let all = (tags.iter_generic())
        .flat_map(|(tag, values)| values.map(move |value| (tag.as_str(), value)));
    // "und" is the code for an undetermined language.
    let stated = all.filter(|(tag, value)| *tag != "language-code" || value.get() != Ok("und"));
    let named = stated.map(|(tag, value)| {
        let own_name = (value.get::<&str>().ok().filter(|_| tag == EXTENDED))
            .and_then(|text| text.split(['=', '[']).next());
        (tag, value, own_name.unwrap_or(tag).to_lowercase())
    });
    named.filter(|(.., name)| !TECHNICAL.split_whitespace().any(|part| name.contains(part)))
}

fn has_location(name: &str, value: &glib::SendValue) -> bool {
    let text = value.get::<&str>().unwrap_or_default();
    location::is_tag(name.as_bytes()) || location::is_in(text.as_bytes())
}

/// Returns the tags that go into the output.
pub fn kept(tags: &gst::TagList, source: &MediaFile) -> gst::TagList {
    let mut kept = gst::TagList::new();
    for (tag, value, name) in entries(tags) {
        let is_kept = match value.get::<&str>() {
            _ if source.strip_metadata => tag.starts_with("language-"),
            _ if !location::may_keep(source, || has_location(&name, value)) => false,
            Ok(text) => hidden_images::may_keep(
                text.as_bytes(),
                format!("the tag {name:?}"),
                &*source.monitor,
            ),
            Err(_) => !value.is::<gst::Sample>(),
        };
        if is_kept {
            let _ = kept
                .make_mut()
                .add_value(tag, value, gst::TagMergeMode::Append);
        }
    }
    kept
}

pub fn set(muxer: &gst::Element, tags: &gst::TagList) {
    if let Some(setter) = muxer.dynamic_cast_ref::<gst::TagSetter>() {
        setter.merge_tags(tags, gst::TagMergeMode::Replace);
    }
    let time =
        (tags.get::<gst::tags::DateTime>()).and_then(|time| time.get().to_g_date_time().ok());
    if time.is_some() && muxer.has_property("creation-time") {
        muxer.set_property("creation-time", time);
    }
}

/// Drops the bit rates that parsers and encoders report midway. `flvmux` would write them into the
/// stream, where players take them for a subtitle track.
pub fn drop_updates(pad: &gst::Pad) {
    pad.add_probe(gst::PadProbeType::BUFFER, |pad, _| {
        pad.add_probe(gst::PadProbeType::EVENT_DOWNSTREAM, |_, info| {
            match info.event().map(|event| event.type_()) {
                Some(gst::EventType::Tag) => gst::PadProbeReturn::Handled,
                _ => gst::PadProbeReturn::Ok,
            }
        });
        gst::PadProbeReturn::Remove
    });
}

/// Compares the `input` and its `carried` tracks with what a demuxer finds in the `output`.
pub fn report_losses(
    input: &Contents,
    carried: &[Stream],
    output: &Contents,
    format: &Format,
    source: &MediaFile,
) {
    let names = |contents: &Contents, streams: &[Stream]| {
        let lists = streams
            .iter()
            .map(|stream| &stream.tags)
            .chain([&contents.tags]);
        let all = lists.flat_map(|tags| entries(tags));
        let wanted =
            all.filter(|(_, value, name)| location::may_keep(source, || has_location(name, value)));
        BTreeSet::from_iter(wanted.map(|(.., name)| name))
    };
    let (old, new) = (names(input, carried), names(output, &output.streams));
    let mut lost = Vec::from_iter(
        (old.difference(&new))
            .filter(|name| !source.strip_metadata || name.starts_with("language-"))
            .map(|name| match name.as_str() {
                "image" | "preview-image" => "cover art",
                "attachment" => "attached files",
                "private-qt-tag" => "QuickTime's own",
                name => name,
            }),
    );
    lost.dedup();
    if !lost.is_empty() {
        (source.monitor).warn_dropped(format!(
            "these tags, on the way to {}: {}",
            format.name,
            lost.join(", ")
        ));
    }
    if input.toc.is_some() && output.toc.is_none() {
        source.monitor.warn_dropped("the chapters");
    }
}
