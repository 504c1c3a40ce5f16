//! Recognizes the place of a recording in metadata, subtitles and data tracks.

use memchr::memmem;

use crate::monitor::Monitor;

/// What tags, XMP and the telemetry of cameras and drones call a position, in lower case.
const MARKERS: [&[u8]; 17] = [
    b"latitude:",
    b"latitude :",
    b"latitude=",
    b"gpslatitude",
    b"gps(",
    b"gps (",
    b"photoshop:city",
    // QuickTime and 3GPP.
    b"\xa9xyz",
    b"loci\0",
    b"location.iso6709",
    // NMEA sentences.
    b"gprmc,",
    b"gnrmc,",
    b"gpgga,",
    b"gngga,",
    // GoPro and dashcams.
    b"gps5",
    b"gps9",
    b"gps0",
];

pub fn is_in(data: &[u8]) -> bool {
    let data = data.to_ascii_lowercase();
    (MARKERS.iter()).any(|marker| memmem::find(&data, marker).is_some())
}

/// Whether a tag with this name holds a place.
pub fn is_tag(name: &str) -> bool {
    name.to_lowercase().contains("location") || is_in(name.as_bytes())
}

/// Records it if metadata that goes into the output has a location.
pub fn note_kept(data: &[u8], monitor: &Monitor) {
    if is_in(data) {
        monitor.note_location();
    }
}
