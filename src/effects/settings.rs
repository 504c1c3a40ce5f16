//! What the user chose.

// The numbers are public interface, like the nicks: add new modes at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, glib::Enum)]
#[enum_type(name = "GstRustPostFxMode")]
pub enum Mode {
    #[enum_value(name = "Pass frames through unchanged", nick = "none")]
    None,
    #[enum_value(name = "Smooth blur of any width", nick = "gaussian")]
    Gaussian,
    #[enum_value(name = "Plain mean over a square", nick = "box")]
    Box,
    #[enum_value(name = "Edge map: the strength of the Sobel gradient", nick = "sobel")]
    Sobel,
}

/// Distances are in pixels of the full frame, and colours are `0xAARRGGBB`.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub mode: Mode,
    pub sigma: f64,
    pub radius: f64,
    pub gain: f64,
    pub edge_color: u32,
    pub background_color: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mode: Mode::Gaussian,
            sigma: 3.0,
            radius: 3.0,
            gain: 1.0,
            edge_color: 0xffff_ffff,
            background_color: 0xff00_0000,
        }
    }
}
