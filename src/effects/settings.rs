//! The effect and its strength.

use std::collections::BTreeMap;

use glib::prelude::*;

/// An effect. Each is the element's `mode` of the same name, which the manual's `effects.md` defines.
// The numbers are public interface, like the nicks: add new modes at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, glib::Enum)]
#[non_exhaustive]
#[enum_type(name = "GstRustPostFxMode")]
pub enum Mode {
    #[enum_value(name = "Pass frames through unchanged", nick = "none")]
    None,
    #[enum_value(name = "Smooth blur of any width", nick = "gaussian")]
    Gaussian,
    #[enum_value(name = "Plain mean over a rectangle", nick = "box")]
    Box,
    #[enum_value(name = "Mean of the four corners of a square", nick = "mean2")]
    Mean2,
    #[enum_value(name = "Mean of the centre and its four neighbours", nick = "cross")]
    Cross,
    #[enum_value(name = "Mean of 3x3 taps", nick = "mean3")]
    Mean3,
    #[enum_value(name = "3x3 taps, weighted towards the centre", nick = "gaussian3")]
    Gaussian3,
    #[enum_value(name = "Five bell-shaped taps along each axis", nick = "gaussian5")]
    Gaussian5,
    #[enum_value(name = "Seven binomial taps along each axis", nick = "gaussian7")]
    Gaussian7,
    #[enum_value(
        name = "Halve and blur repeatedly, then double and blur back",
        nick = "dual"
    )]
    Dual,
    #[enum_value(name = "Edge map: the strength of the Sobel gradient", nick = "sobel")]
    Sobel,
    #[enum_value(name = "The image with its edges drawn on it", nick = "outline")]
    Outline,
    #[enum_value(
        name = "Unsharp mask: strengthen what a Gaussian would remove",
        nick = "sharpen"
    )]
    Sharpen,
    #[enum_value(name = "Mosaic: the mean of each square block", nick = "pixelate")]
    Pixelate,
    #[enum_value(name = "Cover the image with one colour", nick = "fill")]
    Fill,
    #[enum_value(
        name = "Motion blur: the mean along a line at any angle",
        nick = "motion"
    )]
    Motion,
    #[enum_value(name = "Zoom blur: the mean along the line to a centre", nick = "zoom")]
    Zoom,
    #[enum_value(name = "Lens blur: the mean over a disc", nick = "disc")]
    Disc,
    #[enum_value(name = "Remove specks: the median of a square", nick = "median")]
    Median,
    #[enum_value(name = "Smooth surfaces, and keep edges sharp", nick = "bilateral")]
    Bilateral,
    #[enum_value(name = "Edge map: connected lines, one pixel wide", nick = "canny")]
    Canny,
}

impl Mode {
    /// The modes whose result is a weighted mean of their source.
    pub(crate) const LINEAR: &[Self] = &[
        Self::Gaussian,
        Self::Box,
        Self::Mean2,
        Self::Cross,
        Self::Mean3,
        Self::Gaussian3,
        Self::Gaussian5,
        Self::Gaussian7,
        Self::Dual,
        Self::Pixelate,
        Self::Motion,
        Self::Zoom,
        Self::Disc,
    ];
}

/// The name by which users choose this value of an enum.
pub fn nick(choice: impl ToValue) -> String {
    let value = choice.to_value();
    let (_, entry) = glib::EnumValue::from_value(&value).expect("it is a GEnum");
    entry.nick().to_owned()
}

/// The property that makes a mode stronger or weaker.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Strength {
    /// The property's name.
    pub property: &'static str,
    /// The most that the mode takes, if that is less than the property's maximum. A larger value
    /// stops the stream.
    pub limit: Option<f64>,
    /// Whether the element raises it, unless it has been set, to hide what boxes or a mask select.
    pub is_automatic: bool,
}

/// The strength of each mode that has one, by the mode's nick.
pub fn strengths() -> BTreeMap<String, Strength> {
    let class = glib::EnumClass::new::<Mode>();
    let entry = |value: &glib::EnumValue| {
        let settings = Settings {
            mode: value.to_value(&class).get().ok()?,
            ..Settings::default()
        };
        let (strength, _) = settings.strength()?;
        Some((value.nick().to_owned(), strength))
    };
    class.values().iter().filter_map(entry).collect()
}

/// An effect and its parameters.
///
/// Each field is the element's property of the same name, with the same default and range. A mode
/// ignores the fields that it does not use. Distances are in pixels, and colours are `0xAARRGGBB`.
///
/// ```
/// use gstrustpostfx::{Mode, Settings};
///
/// let mut sketch = Settings::default();
/// sketch.mode = Mode::Sobel;
/// sketch.edge_color = 0xff30_3030;
/// sketch.background_color = 0xffff_ffff;
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The effect to apply.
    pub mode: Mode,
    /// The standard deviation of a Gaussian.
    pub sigma: f64,
    /// How far a mean or a median reaches on each side of its centre.
    pub radius: f64,
    /// The distance between the taps of a fixed kernel.
    pub spacing: f64,
    /// How often a box blur or a fixed kernel is repeated, or how often `Dual` halves the image.
    pub iterations: u32,
    /// How often the image is halved before a fixed kernel, and doubled after it.
    pub downsample: u32,
    /// Multiplies `sigma`, `radius` and `spacing`, horizontally and vertically.
    pub spread: [f64; 2],
    /// How much of the detail `Sharpen` adds again.
    pub amount: f64,
    /// The side of each block of `Pixelate`.
    pub block_size: u32,
    /// Multiplies the edges of `Sobel`.
    pub gain: f64,
    /// The weakest gradient that `Outline` and `Canny` draw. A step from black to white is 4.
    pub threshold: f64,
    /// The sigma of a Gaussian that removes noise before edges are detected.
    pub pre_blur: f64,
    /// The colour of edges.
    pub edge_color: u32,
    /// The colour that is laid over the image behind the edges.
    pub background_color: u32,
    /// The colour that `Fill` lays over the image.
    pub fill_color: u32,
    /// Whether a blur reads only selected pixels, so that what stays sharp leaves no halo.
    pub isolate: bool,
    /// Whether a feather or a grey mask makes `Gaussian` weaker, instead of fading it out.
    pub graded: bool,
    /// The direction of `Motion`, in degrees anticlockwise from the horizontal.
    pub angle: f64,
    /// Where the lines of `Zoom` meet, as fractions of the width and the height.
    pub center: [f64; 2],
    /// `Bilateral` smooths differences under about this fraction of the range.
    pub range_sigma: f64,
    /// The weakest gradient that continues an edge of `Canny`.
    pub low_threshold: f64,
}

impl Settings {
    /// The mode's strength, and its value.
    pub(crate) fn strength(&self) -> Option<(Strength, f64)> {
        use Mode::*;
        let (property, value) = match self.mode {
            None | Fill => return Option::None,
            Gaussian | Bilateral => ("sigma", self.sigma),
            Box | Motion | Zoom | Disc | Median => ("radius", self.radius),
            Mean2 | Cross | Mean3 | Gaussian3 | Gaussian5 | Gaussian7 => ("spacing", self.spacing),
            Dual => ("iterations", self.iterations.into()),
            Sobel => ("gain", self.gain),
            Outline | Canny => ("threshold", self.threshold),
            Sharpen => ("amount", self.amount),
            Pixelate => ("block-size", self.block_size.into()),
        };
        let strength = Strength {
            property,
            // The time of these grows with the square of their strength.
            limit: matches!(self.mode, Median | Bilateral).then_some(16.0),
            is_automatic: matches!(self.mode, Gaussian | Box | Pixelate),
        };
        Some((strength, value))
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mode: Mode::Gaussian,
            sigma: 3.0,
            radius: 3.0,
            spacing: 1.0,
            iterations: 1,
            downsample: 0,
            spread: [1.0; 2],
            amount: 1.0,
            block_size: 16,
            gain: 1.0,
            threshold: 0.5,
            pre_blur: 0.0,
            edge_color: 0xffff_ffff,
            background_color: 0xff00_0000,
            fill_color: 0xff00_0000,
            isolate: false,
            graded: false,
            angle: 0.0,
            center: [0.5; 2],
            range_sigma: 0.1,
            low_threshold: 0.2,
        }
    }
}
