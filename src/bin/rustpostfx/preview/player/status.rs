//! What the picture and the terminal say about the state of the preview.

use frame::time::{self, clock};

use super::Player;
use crate::preview::keys::KEYS;
use crate::preview::source::SourceKind;

impl Player {
    /// The text on the picture, in Pango's markup.
    pub(super) fn caption(&self, shows_original: bool) -> String {
        let escaped = |text: &str| glib::markup_escape_text(text);
        let mut lines = Vec::new();
        if self.shows_help {
            let keys = Vec::from_iter(KEYS.lines().skip(1).map(str::trim));
            lines.push(format!("<small><tt>{}</tt></small>", keys.join("\n")));
        }
        if let Some(notice) = &self.editor.notice {
            lines.push(format!("<span color='#ffd800'>{}</span>", escaped(notice)));
        }
        if shows_original {
            lines.push(
                "<span color='#ffd800'>This is the original. B shows the result.</span>".into(),
            );
        }
        let mut parts = vec![format!(
            "<b>{}</b>",
            escaped(&self.editor.describe_effect())
        )];
        let is_paused = self.playback.is_paused;
        if let Some((frame, duration)) = self.playback.frame.as_ref().zip(self.playback.duration())
        {
            let now = clock(frame.position.time, if is_paused { 3 } else { 1 });
            parts.push(format!("{now} / {}", clock(duration, 1)));
        }
        if is_paused {
            parts.push("paused".into());
        } else if self.playback.kind != SourceKind::Image {
            parts.extend(self.rate.last.map(|rate| format!("{rate:.0} fps")));
        }
        parts.push("H: keys".into());
        lines.push(parts.join("   "));
        lines.join("\n")
    }

    /// The line for the terminal.
    pub(super) fn status_line(&self) -> String {
        let frame = self.playback.frame.as_ref();
        let time = frame.map_or(0.0, |frame| time::seconds(frame.position.time));
        // Before the first frame, asking for the stats would make that frame wait for the GPU.
        let stats = (self.output.frames_filtered() > 0).then(|| self.editor.current().stats());
        let mut parts = vec![self.editor.flags()];
        if let Some(strength) = stats.as_ref().and_then(|stats| stats.strength())
            && self.editor.current().given_strength().is_none()
        {
            parts.push(format!("strength {strength}"));
        }
        if self.playback.is_paused {
            parts.push(format!("paused at {time:.2} s"));
        } else {
            parts.extend(self.rate.last.map(|rate| format!("{rate:.0} fps")));
        }
        parts.extend(stats.map(|stats| match stats.backend() {
            "gpu" => format!("GPU, {}", stats.adapter()),
            _ => stats.adapter().into(),
        }));
        parts.join(" | ")
    }
}
