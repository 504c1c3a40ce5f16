//! A plan: the graph of steps that turns one frame into another, as plain data.
//!
//! Each step except `Write` makes an image from the inputs or from earlier images.

mod borders;
mod filter;
mod formula;
mod image;
mod mask;
mod step;

use std::collections::HashSet;
use std::ops::Index;

pub use borders::{grow, hull, mirror, mirrored};
pub use filter::{Filter, Kernel, Resampling, Scaling, Tap, Window, gaussian_exponent};
pub use formula::{Formula, Image, MIN_DIVISOR, Operand, Operator};
use frame::{Field, Layout, PerAxis};
pub use image::{Coverage, ImageType, ValueRange};
pub use mask::{Bounds, MAX_SHAPES, Mask, MaskImage};
pub use step::{DIRECTIONS, MIN_ALPHA, Reduction, Response, Step, bilateral_reach};

#[derive(Debug)]
pub struct Plan {
    pub layout: Layout,
    /// Any back end can run it, but effects choose the steps that suit this one.
    pub is_for_cpu: bool,
    /// Each with the type of its result.
    steps: Vec<(Step, ImageType)>,
}

impl Index<Image> for Plan {
    type Output = ImageType;

    fn index(&self, image: Image) -> &ImageType {
        &self.steps[image.0].1
    }
}

impl Plan {
    pub fn new(layout: &Layout) -> Self {
        Self {
            layout: layout.clone(),
            is_for_cpu: false,
            steps: Vec::new(),
        }
    }

    /// The steps that the output depends on, in order, each with its result.
    pub fn steps(&self) -> Vec<(Image, &Step)> {
        let (mut steps, mut needed) = (Vec::new(), HashSet::new());
        for (index, (step, _)) in self.steps.iter().enumerate().rev() {
            if matches!(step, Step::Write { .. }) || needed.contains(&Image(index)) {
                needed.extend(step.sources());
                steps.insert(0, (Image(index), step));
            }
        }
        steps
    }

    /// The step that makes `image`.
    pub fn step(&self, image: Image) -> &Step {
        &self.steps[image.0].0
    }

    pub fn is_frame(&self, image: Image) -> bool {
        matches!(self.step(image), Step::Read(_))
    }

    /// The field that `image` was made from.
    pub fn field(&self, image: Image) -> Field {
        match *self.step(image) {
            Step::Read(field) | Step::Mask(field) | Step::Write { field, .. } => field,
            ref step => {
                (step.sources().pop()).map_or(Field::PROGRESSIVE, |source| self.field(source))
            }
        }
    }

    /// Whether the output depends on no component of the frame but the first.
    pub fn needs_only_luma(&self) -> bool {
        let is_frame = |image| self.is_frame(image);
        let reads_others = |(_, step): &(Image, &Step)| match step {
            Step::Gradient(..) => false,
            Step::Pointwise(formulas) => (formulas.iter().flat_map(Formula::channels))
                .any(|(image, channel)| is_frame(image) && channel > 0),
            Step::Write { mask: Some(_), .. } => true,
            _ => step.sources().into_iter().any(is_frame),
        };
        !self.layout.format.has_alpha() && !self.steps().iter().any(reads_others)
    }

    /// `premultiply` has no effect on a format without alpha.
    pub fn read(&mut self, field: Field, premultiply: bool) -> Image {
        self.push(Step::Read(field), self.field_type(field, premultiply))
    }

    pub fn mask(&mut self, field: Field) -> Image {
        let result = self.field_type(field, false).single(0, ValueRange::UNIT);
        self.push(Step::Mask(field), result)
    }

    pub fn separable(&mut self, source: Image, filters: Vec<PerAxis<Filter>>) -> Image {
        let mut result = self[source].clone();
        for (size, filters) in result.sizes.iter_mut().zip(&filters) {
            *size = [0, 1].map(|axis| filters[axis].result_length(size[axis]));
        }
        self.push(Step::Separable(source, filters), result)
    }

    /// Adds a step that reads one image, and whose result has the same type.
    pub fn filter(&mut self, step: Step) -> Image {
        let result = self[step.sources()[0]].clone();
        self.push(step, result)
    }

    pub fn gradient(&mut self, source: Image, response: Response) -> Image {
        let range = match response {
            Response::Directed => ValueRange {
                min: 0.0,
                max: f32::MAX,
            },
            _ => ValueRange::UNIT,
        };
        self.push(
            Step::Gradient(source, response),
            self[source].single(0, range),
        )
    }

    /// `levels` are magnitudes of the first channel's gradient, the lower one first.
    pub fn thin_edges(&mut self, source: Image, levels: [f64; 2]) -> Image {
        let gradient = self.gradient(source, Response::Directed);
        let step = Step::Hysteresis(gradient, levels.map(|level| level.powi(2) as f32));
        self.push(step, self[source].single(0, ValueRange::UNIT))
    }

    /// Extends `pixels` to the chroma of `frame`. A maximum spans the same pixels as in [`Step::Write`].
    pub fn coverage(&mut self, pixels: Image, frame: Image, reduction: Reduction) -> Coverage {
        let footprint = match reduction {
            Reduction::Mean => self.layout.format.chroma_subsampling(),
            Reduction::Max => self.layout.stream_chroma,
        };
        let chroma = match footprint {
            [1, 1] => pixels,
            _ => {
                let step = Step::Subsample(pixels, reduction, footprint);
                self.push(step, self[frame].single(1, ValueRange::UNIT))
            }
        };
        Coverage { pixels, chroma }
    }

    /// `formula` gives the formula of each channel of `result`.
    pub fn pointwise(&mut self, result: ImageType, formula: impl Fn(usize) -> Formula) -> Image {
        let formulas = (0..result.sizes.len()).map(formula).collect();
        self.push(Step::Pointwise(formulas), result)
    }

    pub fn write(&mut self, field: Field, source: Image, mask: Option<Image>) {
        let step = Step::Write {
            field,
            source,
            mask,
        };
        self.push(step, ImageType::default());
    }

    fn field_type(&self, field: Field, premultiply: bool) -> ImageType {
        let format = self.layout.format;
        let in_frame = |[x, y]: PerAxis<u32>| [x, y * field.row_step];
        ImageType {
            sizes: self.layout.component_sizes(field),
            subsampling: (format.components.iter().map(|c| in_frame(c.subsampling))).collect(),
            range: ValueRange::codes(format.sample),
            is_premultiplied: premultiply && format.has_alpha(),
        }
    }

    fn push(&mut self, step: Step, result: ImageType) -> Image {
        self.steps.push((step, result));
        Image(self.steps.len() - 1)
    }
}
