//! A shader with values for its `override` constants.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Shader {
    #[default]
    Tile,
    Reduce,
    RunningMean,
    ShapeMean,
    Hysteresis,
    Mask,
    Convert,
}

/// The step with which a tile pass starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Neighbourhood {
    #[default]
    Pointwise,
    Separable,
    Taps,
    Gradient,
    Subsample,
    Scaled,
    Median,
    Bilateral,
}

/// The shaders describe each constant. They hold what selects code, and never a strength, so a
/// new strength needs a new pipeline only where the effect changes its method.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Variant {
    pub shader: Shader,
    /// Which of its step's dispatches it is, in a shader that does something else in each.
    pub phase: u32,
    pub reads_frame: bool,
    pub sample_bytes: u32,
    pub is_aligned: bool,
    pub premultiplies: bool,
    pub is_narrow: bool,
    pub has_narrow_mask: bool,
    pub only_convolves: bool,
    pub is_weighted: bool,
    pub divides: bool,
    pub neighbourhood: Neighbourhood,
    pub has_formulas: bool,
    pub writes_frame: bool,
    pub is_masked: bool,
    pub unpremultiplies: bool,
}

impl Variant {
    /// Whether a filter loads all channels of a plane of the frame together.
    pub fn is_interleaved(&self) -> bool {
        self.reads_frame && !self.is_weighted
    }

    /// For an input whose rows start at whole words, or do not. Loads of single bytes work alike on both.
    pub fn with_alignment(self, is_aligned: bool) -> Self {
        let loads_quads =
            self.shader == Shader::Reduce || self.neighbourhood == Neighbourhood::Separable;
        let matters = self.sample_bytes > 1 || self.is_interleaved() && loads_quads;
        Self {
            is_aligned: is_aligned || !matters,
            ..self
        }
    }

    pub fn constants(&self) -> Vec<(&'static str, f64)> {
        let all = [
            ("PHASE", self.phase.into()),
            ("READS_FRAME", self.reads_frame.into()),
            ("SAMPLE_BYTES", self.sample_bytes.into()),
            ("IS_ALIGNED", self.is_aligned.into()),
            ("PREMULTIPLIES", self.premultiplies.into()),
            ("IS_NARROW", self.is_narrow.into()),
            ("HAS_NARROW_MASK", self.has_narrow_mask.into()),
            ("ONLY_CONVOLVES", self.only_convolves.into()),
            ("IS_WEIGHTED", self.is_weighted.into()),
            ("DIVIDES", self.divides.into()),
            (
                "IS_SEPARABLE",
                (self.neighbourhood == Neighbourhood::Separable).into(),
            ),
            (
                "IS_MEDIAN",
                (self.neighbourhood == Neighbourhood::Median).into(),
            ),
            ("HAS_FORMULAS", self.has_formulas.into()),
            ("WRITES_FRAME", self.writes_frame.into()),
            ("IS_MASKED", self.is_masked.into()),
            ("UNPREMULTIPLIES", self.unpremultiplies.into()),
        ];
        // wgpu refuses a value for a constant that the shader lacks.
        let is_declared =
            |(name, _): &(&str, f64)| self.shader.files().contains(&format!("override {name}:"));
        all.into_iter().filter(is_declared).collect()
    }

    /// A driver inlines every function that a shader could call before it drops the unused ones,
    /// which is slow. So a tile pass calls its own step alone.
    pub fn source(&self) -> String {
        let files = self.shader.files();
        let call = match self.neighbourhood {
            _ if self.shader != Shader::Tile => return files.into(),
            Neighbourhood::Pointwise => "Block()",
            Neighbourhood::Separable => "filter_across(index, tile, corner)",
            Neighbourhood::Taps => "sum_taps(index, corner)",
            Neighbourhood::Gradient => "mean_response(index, corner)",
            Neighbourhood::Subsample => "subsample(corner)",
            Neighbourhood::Scaled => "sum_scaled(index, corner)",
            Neighbourhood::Median => "median(index, corner)",
            Neighbourhood::Bilateral => "bilateral(index, corner)",
        };
        format!(
            "{files}fn filter_block(index: u32, tile: vec2i, corner: vec2i) -> Block {{ return {call}; }}"
        )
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
    fn files(self) -> &'static str {
        match self {
            Self::Tile => wgsl!(
                "filter",
                "weighted",
                "separable",
                "taps",
                "gradient",
                "subsample",
                "scaled",
                "window",
                "pointwise",
                "write",
                "tile"
            ),
            Self::Reduce => wgsl!("filter", "subsample", "weighted", "reduce"),
            Self::RunningMean => wgsl!("running_mean"),
            Self::ShapeMean => wgsl!("shape_mean"),
            Self::Hysteresis => wgsl!("hysteresis"),
            Self::Mask => wgsl!("mask"),
            Self::Convert => wgsl!("convert"),
        }
    }
}
