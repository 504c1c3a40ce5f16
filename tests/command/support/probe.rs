//! What `ffprobe` finds in a file.

use serde_json::Value;

use super::{Running, TestDir, find};

pub struct Probe(pub Value);

impl Probe {
    pub fn new(dir: &TestDir, file: &str) -> Self {
        let sections = "-show_format -show_streams -show_chapters -show_packets -show_frames";
        let arguments = format!("-v error -of json -show_data_hash md5 {sections} {file}");
        let json = dir.examined(file, "probe", || {
            let finished = Running::start(dir.tool("ffprobe", &arguments))
                .wait()
                .succeeded();
            assert_eq!(finished.log, "", "{file}");
            finished.output
        });
        Self(serde_json::from_slice(&json).unwrap())
    }

    pub fn streams(&self) -> &[Value] {
        self.0["streams"].as_array().unwrap()
    }

    pub fn video(&self, field: &str) -> &str {
        self.streams()[0][field].as_str().unwrap_or_default()
    }

    /// `kind` is "packet" or "frame".
    pub fn each(&self, kind: &str, stream: usize, fields: &str) -> Vec<Vec<Value>> {
        let all = self.0["packets_and_frames"].as_array().unwrap().iter();
        let ours = all.filter(|item| item["type"] == kind && item["stream_index"] == stream);
        ours.map(|item| {
            fields
                .split_whitespace()
                .map(|field| item[field].clone())
                .collect()
        })
        .collect()
    }

    fn hdr_data(&self, stream: usize) -> Vec<Value> {
        let first = self.each("frame", stream, "side_data_list").swap_remove(0);
        let is_hdr = |data: &&Value| {
            data.get("max_luminance")
                .or(data.get("max_content"))
                .is_some()
        };
        first[0]
            .as_array()
            .into_iter()
            .flatten()
            .filter(is_hdr)
            .cloned()
            .collect()
    }
}

#[track_caller]
pub fn assert_only_pixels_changed(dir: &TestDir, name: &str) {
    const COLOR: &str =
        "pix_fmt color_range color_space color_primaries color_transfer chroma_location";
    let [old, new] = ["in", "out"].map(|folder| dir.probe(&format!("{folder}/{name}")));
    assert_eq!(old.0["chapters"], new.0["chapters"], "{name}");
    // In a fragmented file, `ffprobe` guesses the durations, and does not skip the audio's priming
    // samples.
    let has_fragments = find(&dir.read(&format!("in/{name}")), b"moof").is_some();
    for field in ["format_name", "tags", "nb_streams"] {
        assert_eq!(
            old.0["format"][field], new.0["format"][field],
            "{name}: {field}"
        );
    }
    for (index, (a, b)) in old.streams().iter().zip(new.streams()).enumerate() {
        let same = |fields: &str| {
            fields.split(' ').for_each(|field| {
                assert_eq!(a[field], b[field], "{name}: {field} of stream {index}")
            })
        };
        same("codec_name codec_tag time_base disposition side_data_list");
        if !has_fragments {
            same("start_pts");
        }
        for tag in ["language", "title", "handler_name", "timecode", "filename"] {
            assert_eq!(a["tags"][tag], b["tags"][tag], "{name}: {tag}");
        }
        let (kind, fields) = if a["codec_type"] == "video" {
            same("width height");
            same(COLOR);
            assert_eq!(old.hdr_data(index), new.hdr_data(index), "{name}");
            (
                "frame",
                format!("best_effort_timestamp interlaced_frame top_field_first {COLOR}"),
            )
        } else {
            same("extradata_hash sample_rate channels");
            let duration = if has_fragments { "" } else { "duration" };
            ("packet", format!("pts data_hash {duration}"))
        };
        let [old, new] = [&old, &new].map(|probe| probe.each(kind, index, &fields));
        assert_eq!(old, new, "{name}: stream {index}");
    }
}
