//! The one table of properties. Their defaults are those of [`Settings`](super::Settings).

use super::{Field, Property};
use crate::effects::Mode::{
    self, Cross, Dual, Gaussian, Gaussian3, Gaussian5, Gaussian7, Mean2, Mean3, Outline, Pixelate,
    Sharpen, Sobel,
};

const ANY_MODE: &[Mode] = &[];
const SPREADING: &[Mode] = &[
    Gaussian,
    Mode::Box,
    Mean2,
    Cross,
    Mean3,
    Gaussian3,
    Gaussian5,
    Gaussian7,
    Dual,
    Sharpen,
];

pub static PROPERTIES: &[Property] = &[
    Property {
        name: "mode",
        nick: "Mode",
        blurb: "The effect to apply",
        modes: ANY_MODE,
        field: Field::Mode(|s| &mut s.effect.mode),
    },
    Property {
        name: "sigma",
        nick: "Sigma",
        blurb: "Standard deviation of the Gaussian, in pixels",
        modes: &[Gaussian, Sharpen],
        field: Field::Real(0.0..=1024.0, |s| &mut s.effect.sigma),
    },
    Property {
        name: "radius",
        nick: "Radius",
        blurb: "Pixels that the box reaches on each side of its centre",
        modes: &[Mode::Box],
        field: Field::Real(0.0..=1024.0, |s| &mut s.effect.radius),
    },
    Property {
        name: "spacing",
        nick: "Spacing",
        blurb: "Pixels between the taps of a fixed kernel",
        modes: &[Mean2, Cross, Mean3, Gaussian3, Gaussian5, Gaussian7, Dual],
        field: Field::Real(0.0..=256.0, |s| &mut s.effect.spacing),
    },
    Property {
        name: "iterations",
        nick: "Iterations",
        blurb: "How often the blur is repeated; for dual, how often the picture is halved",
        modes: &[
            Mode::Box,
            Mean2,
            Cross,
            Mean3,
            Gaussian3,
            Gaussian5,
            Gaussian7,
            Dual,
        ],
        field: Field::Whole(1..=16, |s| &mut s.effect.iterations),
    },
    Property {
        name: "downsample",
        nick: "Downsample",
        blurb: "How often the picture is halved before the blur, and doubled after it",
        modes: &[Mean2, Cross, Mean3, Gaussian3, Gaussian5, Gaussian7],
        field: Field::Whole(0..=8, |s| &mut s.effect.downsample),
    },
    Property {
        name: "spread-x",
        nick: "Horizontal spread",
        blurb: "Multiplies sigma, radius and spacing horizontally",
        modes: SPREADING,
        field: Field::Real(0.0..=1.0, |s| &mut s.effect.spread[0]),
    },
    Property {
        name: "spread-y",
        nick: "Vertical spread",
        blurb: "Multiplies sigma, radius and spacing vertically",
        modes: SPREADING,
        field: Field::Real(0.0..=1.0, |s| &mut s.effect.spread[1]),
    },
    Property {
        name: "amount",
        nick: "Amount",
        blurb: "How much of the detail is added again",
        modes: &[Sharpen],
        field: Field::Real(0.0..=5.0, |s| &mut s.effect.amount),
    },
    Property {
        name: "block-size",
        nick: "Block size",
        blurb: "Side of each block, in pixels",
        modes: &[Pixelate],
        field: Field::Whole(1..=1024, |s| &mut s.effect.block_size),
    },
    Property {
        name: "gain",
        nick: "Gain",
        blurb: "Multiplies the strength of edges",
        modes: &[Sobel],
        field: Field::Real(0.0..=64.0, |s| &mut s.effect.gain),
    },
    Property {
        name: "threshold",
        nick: "Threshold",
        blurb: "The weakest gradient that is drawn; a step from black to white is 4",
        modes: &[Outline],
        field: Field::Real(0.0..=8.0, |s| &mut s.effect.threshold),
    },
    Property {
        name: "pre-blur",
        nick: "Pre-blur",
        blurb: "Sigma of a Gaussian that removes noise before edges are sought",
        modes: &[Sobel, Outline],
        field: Field::Real(0.0..=64.0, |s| &mut s.effect.pre_blur),
    },
    Property {
        name: "edge-color",
        nick: "Edge colour",
        blurb: "Colour and opacity of edges, as 0xAARRGGBB",
        modes: &[Sobel, Outline],
        field: Field::Whole(0..=u32::MAX, |s| &mut s.effect.edge_color),
    },
    Property {
        name: "background-color",
        nick: "Background colour",
        blurb: "Colour and opacity laid over the picture behind the edges, as 0xAARRGGBB",
        modes: &[Sobel],
        field: Field::Whole(0..=u32::MAX, |s| &mut s.effect.background_color),
    },
    Property {
        name: "adapter",
        nick: "Adapter",
        blurb: "Part of the name of the GPU to use, in any letter case; unset takes the best",
        modes: ANY_MODE,
        field: Field::StartupText(|s| &mut s.adapter),
    },
    Property {
        name: "zero-copy",
        nick: "Zero copy",
        blurb: "Let the GPU read and write frames where they are, if it can",
        modes: ANY_MODE,
        field: Field::Switch(|s| &mut s.zero_copy),
    },
    Property {
        name: "stats",
        nick: "Statistics",
        blurb: "The adapter in use, the frames filtered, and how many needed no copy in and out",
        modes: ANY_MODE,
        field: Field::Stats,
    },
];
