//! A shader with values for its `override` constants.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Shader {
    #[default]
    Tile,
    Reduce,
    RunningMean,
    Mask,
    Convert,
}

/// The step with which a tile pass starts. `tile.wgsl` has the same numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Neighbourhood {
    #[default]
    Pointwise,
    Separable,
    Taps,
    Gradient,
    Subsample,
}

/// The shaders describe each constant. They hold what selects code, and never a strength, so a
/// new strength needs a new pipeline only where the effect changes its method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    pub shader: Shader,
    pub reads_frame: bool,
    pub sample_bytes: u32,
    pub is_aligned: bool,
    pub premultiplies: bool,
    pub is_narrow: bool,
    pub only_convolves: bool,
    pub neighbourhood: Neighbourhood,
    pub has_formulas: bool,
    pub writes_frame: bool,
    pub is_masked: bool,
    pub unpremultiplies: bool,
}

impl Variant {
    /// For an input whose rows start at whole words, or do not. Loads of single bytes work alike on both.
    pub fn with_alignment(self, is_aligned: bool) -> Self {
        let loads_quads =
            self.shader == Shader::Reduce || self.neighbourhood == Neighbourhood::Separable;
        let matters = self.sample_bytes > 1 || self.reads_frame && loads_quads;
        Self {
            is_aligned: is_aligned || !matters,
            ..self
        }
    }

    pub fn constants(&self) -> Vec<(&'static str, f64)> {
        let all = [
            ("READS_FRAME", self.reads_frame.into()),
            ("SAMPLE_BYTES", self.sample_bytes.into()),
            ("IS_ALIGNED", self.is_aligned.into()),
            ("PREMULTIPLIES", self.premultiplies.into()),
            ("IS_NARROW", self.is_narrow.into()),
            ("ONLY_CONVOLVES", self.only_convolves.into()),
            ("NEIGHBOURHOOD", (self.neighbourhood as u32).into()),
            ("HAS_FORMULAS", self.has_formulas.into()),
            ("WRITES_FRAME", self.writes_frame.into()),
            ("IS_MASKED", self.is_masked.into()),
            ("UNPREMULTIPLIES", self.unpremultiplies.into()),
        ];
        // wgpu refuses a value for a constant that the shader lacks.
        let is_declared =
            |(name, _): &(&str, f64)| self.shader.source().contains(&format!("override {name}:"));
        all.into_iter().filter(is_declared).collect()
    }

    /// What the pass does, such as `Separable+Write`.
    pub fn name(&self) -> String {
        let step = self.neighbourhood;
        match self.shader {
            Shader::Tile if self.writes_frame => format!("{step:?}+Write"),
            Shader::Tile => format!("{step:?}"),
            other => format!("{other:?}"),
        }
    }
}

macro_rules! wgsl {
    ($($file:literal),+) => {
        concat!(
            include_str!("../../../shaders/params.wgsl"),
            include_str!("../../../shaders/image.wgsl"),
            include_str!("../../../shaders/frame.wgsl"),
            $(include_str!(concat!("../../../shaders/", $file, ".wgsl"))),+
        )
    };
}

impl Shader {
    pub fn source(self) -> &'static str {
        match self {
            Self::Tile => wgsl!(
                "filter",
                "separable",
                "taps",
                "gradient",
                "subsample",
                "pointwise",
                "write",
                "tile"
            ),
            Self::Reduce => wgsl!("filter", "reduce"),
            Self::RunningMean => wgsl!("running_mean"),
            Self::Mask => wgsl!("mask"),
            Self::Convert => wgsl!("convert"),
        }
    }
}
