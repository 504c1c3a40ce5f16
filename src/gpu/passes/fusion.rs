//! Joins the steps that one pass can do, so that the images between them are never stored.
//!
//! Every pass reads the frame directly. Formulas take in one step before them that reads
//! neighbouring samples, and the pass that writes the frame takes in both.

use std::collections::{HashMap, HashSet};

use frame::{ALPHA, Field};

use super::weighted::{self, WeightedStep, Weighting};
use super::{filter, mean};
use crate::plan::{Formula, Image, Operator, Plan, Reduction, Step};

/// The steps of one pass, or one step that takes several.
pub struct Fused<'a> {
    /// The image that it stores, or writes to the frame.
    pub result: Image,
    /// Its first step, unless that is its formulas.
    pub step: Option<&'a Step>,
    /// What that step reads. Of a gradient's source, it reads this weighted sum of channels.
    pub source: Option<Image>,
    pub terms: Vec<(usize, f32)>,
    pub weighting: Option<Weighting>,
    /// The images that the formulas take from that step.
    pub filtered: Vec<Image>,
    pub formulas: Vec<Formula>,
    pub output: Option<Output>,
}

/// The field that a pass writes, and the mask for that.
#[derive(Clone, Copy)]
pub struct Output {
    pub field: Field,
    pub mask: Option<Image>,
}

pub fn fuse(plan: &Plan) -> Vec<Fused<'_>> {
    let fuser = Fuser {
        plan,
        weighted: weighted::steps(plan),
    };
    let mut passes = Vec::new();
    let mut needed = HashSet::new();
    for (image, step) in plan.steps().into_iter().rev() {
        let pass = match *step {
            Step::Write {
                field,
                source,
                mask,
            } => fuser.ending_in(source, Some(Output { field, mask })),
            _ if !needed.contains(&image) => continue,
            Step::Pointwise(_) => fuser.ending_in(image, None),
            _ => fuser.single(image),
        };
        needed.extend(pass.stored_sources(plan).into_iter().chain(pass.mask()));
        passes.insert(0, pass);
    }
    passes
}

struct Fuser<'a> {
    plan: &'a Plan,
    weighted: HashMap<Image, WeightedStep<'a>>,
}

impl<'a> Fuser<'a> {
    fn single(&self, result: Image) -> Fused<'a> {
        let plan = self.plan;
        let weighted = self.weighted.get(&result);
        let (step, formulas) = match weighted.map_or(plan.step(result), |weighted| weighted.step) {
            Step::Pointwise(formulas) => (None, formulas.clone()),
            step => (Some(step), Vec::new()),
        };
        let mut source =
            (weighted.map(|weighted| weighted.source)).or_else(|| step?.sources().pop());
        let mut terms = vec![(0, 1.0)];
        if let Some(&Step::Gradient(luma, _)) = step
            && let Some((image, sum)) = as_weighted_sum(plan.step(luma))
        {
            (source, terms) = (Some(image), sum);
        }
        Fused {
            result,
            step,
            source,
            terms,
            weighting: weighted.map(|weighted| weighted.weighting),
            filtered: vec![result],
            formulas,
            output: None,
        }
    }

    /// As many steps as a tile pass can do, of which the last makes `result`.
    fn ending_in(&self, result: Image, output: Option<Output>) -> Fused<'a> {
        let plan = self.plan;
        if self.is_tile_filter(result) {
            return Fused {
                output,
                ..self.single(result)
            };
        }
        let channels = 0..plan[result].sizes.len();
        let formulas = match plan.step(result) {
            Step::Pointwise(formulas) => formulas.clone(),
            _ => channels
                .map(|index| Formula::new(result.channel(index)))
                .collect(),
        };
        let reads = (formulas.iter().enumerate())
            .flat_map(|(own, formula)| formula.channels().map(move |read| (own, read)));
        let reads = Vec::from_iter(reads);
        // An invocation has its own channel's block, and alpha's if it needs that to write colour.
        let has_alpha = output.is_some() && plan[result].is_premultiplied;
        let is_at_hand = |&(own, (_, channel)): &(usize, (Image, usize))| {
            channel == own || channel == ALPHA && has_alpha
        };
        let fuse_with =
            |&(_, (image, _)): &(usize, (Image, usize))| match gradient_under(plan, image) {
                Some(gradient) => {
                    let images = reads.iter().map(|&(_, (image, _))| image);
                    let filtered = images
                        .filter(|&image| gradient_under(plan, image) == Some(gradient))
                        .collect();
                    Some(Fused {
                        filtered,
                        ..self.single(gradient)
                    })
                }
                None => {
                    let is_usable = plan[image].sizes == plan[result].sizes
                        && (reads.iter().filter(|(_, read)| read.0 == image)).all(is_at_hand);
                    (is_usable && self.is_tile_filter(image)).then(|| self.single(image))
                }
            };
        let first = reads.iter().find_map(fuse_with).unwrap_or(Fused {
            step: None,
            source: None,
            filtered: Vec::new(),
            ..self.single(result)
        });
        Fused {
            result,
            formulas,
            output,
            ..first
        }
    }

    /// Whether one tile pass can make all channels of `image` from its step's source.
    fn is_tile_filter(&self, image: Image) -> bool {
        if let Some(weighted) = self.weighted.get(&image) {
            return weighted.weighting.divides;
        }
        match self.plan.step(image) {
            Step::Separable(source, filters) => {
                filter::fits_tile(filters, self.plan.is_frame(*source))
            }
            step @ Step::Mean(..) => step.as_separable(mean::MAX_DIRECT_WIDTH).is_some(),
            step => matches!(
                step,
                Step::Taps(..) | Step::Scaled(..) | Step::Median(..) | Step::Bilateral(..)
            ),
        }
    }
}

impl Fused<'_> {
    /// The step's source comes first. The mask is not among them.
    fn sources(&self) -> impl Iterator<Item = Image> {
        let operands = (self.formulas.iter().flat_map(Formula::channels)).map(|(image, _)| image);
        (self.source.into_iter()).chain(operands.filter(|image| !self.filtered.contains(image)))
    }

    /// In the order of their bindings.
    pub fn stored_sources(&self, plan: &Plan) -> Vec<Image> {
        let mut seen = HashSet::new();
        self.sources()
            .filter(|&image| !plan.is_frame(image) && seen.insert(image))
            .collect()
    }

    /// Whether the step's source is the input frame.
    pub fn reads_frame(&self, plan: &Plan) -> bool {
        self.source.is_some_and(|source| plan.is_frame(source))
    }

    /// The layers that its result takes in a texture: the channels, and then any weights of those.
    pub fn layers(&self, plan: &Plan) -> usize {
        let has_weights = self.weighting.is_some_and(|weighting| !weighting.divides);
        plan[self.result].sizes.len() * if has_weights { 2 } else { 1 }
    }

    /// The image that stands for the input frame, if the pass reads that.
    pub fn frame(&self, plan: &Plan) -> Option<Image> {
        self.sources().find(|&image| plan.is_frame(image))
    }

    /// What it blends its output by, or weights the frame by.
    pub fn mask(&self) -> Option<Image> {
        match self.output {
            Some(output) => output.mask,
            None => self.weighting?.mask,
        }
    }
}

/// The gradient that `image` is, or is the mean of.
fn gradient_under(plan: &Plan, image: Image) -> Option<Image> {
    let pixels = match *plan.step(image) {
        Step::Subsample(pixels, Reduction::Mean, _) => pixels,
        _ => image,
    };
    matches!(plan.step(pixels), Step::Gradient(..)).then_some(pixels)
}

/// The image and the weighted channels of it that a step adds up in its first channel.
fn as_weighted_sum(step: &Step) -> Option<(Image, Vec<(usize, f32)>)> {
    let (Step::Pointwise(formulas), &[image]) = (step, &step.sources()[..]) else {
        return None;
    };
    let added = (formulas[0].operations.iter())
        .map(|&(operator, [a, _])| (operator == Operator::Add).then_some(a));
    let operands = [Some(formulas[0].first)].into_iter().chain(added);
    let terms = operands.map(|operand| Some((operand?.channel?.1, operand?.scale)));
    Some((image, terms.collect::<Option<_>>()?))
}
