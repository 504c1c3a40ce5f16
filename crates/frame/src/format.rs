//! The native formats: those that the back ends read and write without a conversion.

use ColorModel::{Gray, Rgb, Yuv};

use super::PerAxis;

/// The index of the alpha component, in formats that have one.
pub const ALPHA: usize = 3;

/// What the components stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorModel {
    Rgb,
    Yuv,
    Gray,
}

/// Where the samples of one component lie.
#[derive(Clone, Copy, Debug)]
pub struct Component {
    pub plane: usize,
    /// Bytes from the start of a row to the first sample.
    pub offset: u32,
    /// Bytes from one sample to the next.
    pub step: u32,
    /// Pixels that share a sample.
    pub subsampling: PerAxis<u32>,
}

/// How a sample is stored: in one byte, or in two with the low byte first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sample {
    pub bits: u32,
    /// Unused bits below the value.
    pub shift: u32,
}

impl Sample {
    pub fn bytes(self) -> u32 {
        (self.bits + self.shift).div_ceil(8)
    }

    pub fn max_code(self) -> u32 {
        (1 << self.bits) - 1
    }

    /// The same sample with only its highest `bits` in use.
    pub fn narrowed(self, bits: u32) -> Self {
        let spare = self.bits.saturating_sub(bits);
        Self {
            bits: self.bits - spare,
            shift: self.shift + spare,
        }
    }
}

/// A pixel format, of which [`FORMATS`] has all.
#[derive(Debug)]
pub struct Format {
    /// The name in caps.
    pub name: &'static str,
    pub model: ColorModel,
    pub sample: Sample,
    /// R, G, B or Y, U, V or Y alone; then alpha, which must share their plane.
    pub components: &'static [Component],
}

impl Format {
    pub fn has_alpha(&self) -> bool {
        self.components.len() > ALPHA
    }

    pub fn chroma_subsampling(&self) -> PerAxis<u32> {
        self.components.get(1).map_or(FULL, |u| u.subsampling)
    }

    /// The offset of the x in formats such as RGBx.
    pub fn padding_byte(&self) -> Option<u32> {
        let holds = |c: &Component, byte| (byte + c.step - c.offset) % c.step < self.sample.bytes();
        (0..self.components[0].step).find(|&byte| !self.components_in(0).any(|c| holds(c, byte)))
    }

    pub(crate) fn components_in(&self, plane: usize) -> impl Iterator<Item = &Component> {
        self.components.iter().filter(move |c| c.plane == plane)
    }
}

const U8: Sample = Sample { bits: 8, shift: 0 };
const U10: Sample = Sample { bits: 10, shift: 0 };
const U10_HIGH: Sample = Sample { bits: 10, shift: 6 };
const U12: Sample = Sample { bits: 12, shift: 0 };
const U12_HIGH: Sample = Sample { bits: 12, shift: 4 };
const U16: Sample = Sample { bits: 16, shift: 0 };

const FULL: PerAxis<u32> = [1, 1];
const S422: PerAxis<u32> = [2, 1];
const S420: PerAxis<u32> = [2, 2];

/// In order of preference. Components are `at(plane, offset, step, subsampling)`.
#[rustfmt::skip]
pub static FORMATS: &[Format] = &[
    format("I420",      Yuv,  U8,       &planar([0, 1, 2], 1, S420)),
    format("YV12",      Yuv,  U8,       &planar([0, 2, 1], 1, S420)),
    format("Y42B",      Yuv,  U8,       &planar([0, 1, 2], 1, S422)),
    format("Y444",      Yuv,  U8,       &planar([0, 1, 2], 1, FULL)),
    format("NV12",      Yuv,  U8,       &[at(0, 0, 1, FULL), at(1, 0, 2, S420), at(1, 1, 2, S420)]),
    format("NV21",      Yuv,  U8,       &[at(0, 0, 1, FULL), at(1, 1, 2, S420), at(1, 0, 2, S420)]),
    format("NV16",      Yuv,  U8,       &[at(0, 0, 1, FULL), at(1, 0, 2, S422), at(1, 1, 2, S422)]),
    format("YUY2",      Yuv,  U8,       &[at(0, 0, 2, FULL), at(0, 1, 4, S422), at(0, 3, 4, S422)]),
    format("UYVY",      Yuv,  U8,       &[at(0, 1, 2, FULL), at(0, 0, 4, S422), at(0, 2, 4, S422)]),
    format("YVYU",      Yuv,  U8,       &[at(0, 0, 2, FULL), at(0, 3, 4, S422), at(0, 1, 4, S422)]),
    format("AYUV",      Yuv,  U8,       &packed([1, 2, 3, 0], 4)),
    format("RGBA",      Rgb,  U8,       &packed([0, 1, 2, 3], 4)),
    format("BGRA",      Rgb,  U8,       &packed([2, 1, 0, 3], 4)),
    format("ARGB",      Rgb,  U8,       &packed([1, 2, 3, 0], 4)),
    format("ABGR",      Rgb,  U8,       &packed([3, 2, 1, 0], 4)),
    format("RGBx",      Rgb,  U8,       &packed([0, 1, 2], 4)),
    format("BGRx",      Rgb,  U8,       &packed([2, 1, 0], 4)),
    format("xRGB",      Rgb,  U8,       &packed([1, 2, 3], 4)),
    format("xBGR",      Rgb,  U8,       &packed([3, 2, 1], 4)),
    format("RGB",       Rgb,  U8,       &packed([0, 1, 2], 3)),
    format("BGR",       Rgb,  U8,       &packed([2, 1, 0], 3)),
    format("GRAY8",     Gray, U8,       &packed([0], 1)),
    format("I420_10LE", Yuv,  U10,      &planar([0, 1, 2], 2, S420)),
    format("I422_10LE", Yuv,  U10,      &planar([0, 1, 2], 2, S422)),
    format("Y444_10LE", Yuv,  U10,      &planar([0, 1, 2], 2, FULL)),
    format("P010_10LE", Yuv,  U10_HIGH, &[at(0, 0, 2, FULL), at(1, 0, 4, S420), at(1, 2, 4, S420)]),
    // These let every other format convert to a native one without losing bits or chroma.
    format("I420_12LE", Yuv,  U12,      &planar([0, 1, 2], 2, S420)),
    format("I422_12LE", Yuv,  U12,      &planar([0, 1, 2], 2, S422)),
    format("P012_LE",   Yuv,  U12_HIGH, &[at(0, 0, 2, FULL), at(1, 0, 4, S420), at(1, 2, 4, S420)]),
    format("P016_LE",   Yuv,  U16,      &[at(0, 0, 2, FULL), at(1, 0, 4, S420), at(1, 2, 4, S420)]),
    format("AYUV64",    Yuv,  U16,      &packed([2, 4, 6, 0], 8)),
    format("ARGB64",    Rgb,  U16,      &packed([2, 4, 6, 0], 8)),
    format("GRAY16_LE", Gray, U16,      &packed([0], 2)),
    // GStreamer's converter gets the last column of these wrong at odd widths.
    format("NV61",      Yuv,  U8,       &[at(0, 0, 1, FULL), at(1, 1, 2, S422), at(1, 0, 2, S422)]),
    format("VYUY",      Yuv,  U8,       &[at(0, 1, 2, FULL), at(0, 2, 4, S422), at(0, 0, 4, S422)]),
    format("Y210",      Yuv,  U10_HIGH, &[at(0, 0, 4, FULL), at(0, 2, 8, S422), at(0, 6, 8, S422)]),
    format("Y212_LE",   Yuv,  U12_HIGH, &[at(0, 0, 4, FULL), at(0, 2, 8, S422), at(0, 6, 8, S422)]),
    format("v216",      Yuv,  U16,      &[at(0, 2, 4, FULL), at(0, 0, 8, S422), at(0, 4, 8, S422)]),
];

const fn format(
    name: &'static str,
    model: ColorModel,
    sample: Sample,
    components: &'static [Component],
) -> Format {
    Format {
        name,
        model,
        sample,
        components,
    }
}

const fn at(plane: usize, offset: u32, step: u32, subsampling: PerAxis<u32>) -> Component {
    Component {
        plane,
        offset,
        step,
        subsampling,
    }
}

/// Y, U and V, each alone in one of `planes`.
const fn planar(planes: [usize; 3], step: u32, chroma: PerAxis<u32>) -> [Component; 3] {
    let [y, u, v] = planes;
    [
        at(y, 0, step, FULL),
        at(u, 0, step, chroma),
        at(v, 0, step, chroma),
    ]
}

/// Components that lie at `offsets` within each pixel of `step` bytes.
const fn packed<const N: usize>(offsets: [u32; N], step: u32) -> [Component; N] {
    let mut components = [at(0, 0, step, FULL); N];
    let mut index = 0;
    while index < N {
        components[index].offset = offsets[index];
        index += 1;
    }
    components
}
